// Command producer sends one event to hookgov over gRPC, and waits for its
// outcome. It takes a bearer token from HOOKGOV_TOKEN, if that is set.
//
//	go run ./examples/producer -addr 127.0.0.1:7400 -key invoice-7-paid
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

var (
	addr    = flag.String("addr", "127.0.0.1:7400", "hookgov's API, as host:port")
	useTLS  = flag.Bool("tls", false, "connect with TLS, trusting the system's roots")
	event   = flag.String("event", "invoice.paid", "the event's name")
	payload = flag.String("payload", `{"id":7}`, "the event's JSON")
	// A real producer derives the key from what happened, such as the invoice's
	// ID, so that a retry after a crash or a lost reply sends nothing twice.
	key     = flag.String("key", "", "the idempotency key (default: a random one)")
	timeout = flag.Duration("timeout", 30*time.Second, "the longest wait for the outcome")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *key == "" {
		*key = rand.Text()
	}
	if err := produce(); err != nil {
		log.Fatal("producer: ", err)
	}
}

func produce() error {
	security := insecure.NewCredentials()
	if *useTLS {
		security = credentials.NewTLS(nil)
	}
	conn, err := grpc.NewClient(*addr, grpc.WithTransportCredentials(security))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	// With Wait set, hookgov replies just before this deadline at the latest.
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	if token := os.Getenv("HOOKGOV_TOKEN"); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	reply, err := hookgovv1.NewDeliveryServiceClient(conn).Send(ctx, &hookgovv1.SendRequest{
		Event:          *event,
		Payload:        *payload,
		Priority:       hookgovv1.Priority_PRIORITY_HIGH,
		IdempotencyKey: *key,
		Wait:           true,
	})
	if err != nil {
		return fmt.Errorf("send (safe to repeat with -key %s): %w", *key, err)
	}
	if len(reply.GetDeliveries()) == 0 {
		return fmt.Errorf("no endpoint subscribes to %q", *event)
	}

	var missed []error
	for _, delivery := range reply.GetDeliveries() {
		if delivery.GetStatus() == hookgovv1.DeliveryStatus_DELIVERY_STATUS_DELIVERED {
			fmt.Printf("delivered %s to %s\n", delivery.GetId(), delivery.GetEndpoint())
		} else {
			missed = append(missed, fmt.Errorf("%s to %s is %s", delivery.GetId(), delivery.GetEndpoint(), delivery.GetStatus()))
		}
	}
	return errors.Join(missed...)
}
