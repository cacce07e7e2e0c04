// Command nexus is a team's own workflow, in a namespace of its own, that sends a webhook through hookgov's Nexus
// endpoint and waits for the outcome. It takes a token from HOOKGOV_TOKEN, if that is set: on the embedded
// server, a producer's whose name is the namespace's.
//
//	go run ./examples/nexus -addr 127.0.0.1:7233 -namespace billing
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/durationpb"
)

var (
	addr      = flag.String("addr", "127.0.0.1:7233", "Temporal, as host:port")
	namespace = flag.String("namespace", "billing", "the team's own namespace, which is made if there is none")
	tenant    = flag.String("tenant", "", "the customer whose invoice it is")
)

// Event has the fields of the Send RPC.
type Event struct {
	Event   string         `json:"event"`
	Tenant  string         `json:"tenant,omitempty"`
	Payload map[string]int `json:"payload"`
}

// Outcome is what SendAndWait gives. Send gives the deliveries at once, with no status.
type Outcome struct {
	Delivered  bool
	Deliveries []struct{ ID, Endpoint, Status, Reason string }
}

// CloseInvoice tells the customer of an invoice, and learns whether they have heard.
func CloseInvoice(ctx workflow.Context, tenant string, id int) (outcome Outcome, err error) {
	hookgov := workflow.NewNexusClient("hookgov", "hookgov") // the endpoint, and the service
	paid := Event{Event: "invoice.paid", Tenant: tenant, Payload: map[string]int{"id": id}}
	// A delivery may be retried for days. Past this time-out the wait ends, and the delivery goes on.
	patience := workflow.NexusOperationOptions{ScheduleToCloseTimeout: time.Hour}
	err = hookgov.ExecuteOperation(ctx, "SendAndWait", paid, patience).Get(ctx, &outcome)
	return outcome, err
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal("nexus: ", err)
	}
}

func run(ctx context.Context) error {
	temporal, err := client.Dial(client.Options{
		HostPort: *addr, Namespace: *namespace, HeadersProvider: bearer(os.Getenv("HOOKGOV_TOKEN")),
		Logger: temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	if err != nil {
		return err
	}
	defer temporal.Close()
	_, err = temporal.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: *namespace, WorkflowExecutionRetentionPeriod: durationpb.New(72 * time.Hour),
	})
	if err != nil && !errors.As(err, new(*serviceerror.NamespaceAlreadyExists)) {
		return err
	}

	w := worker.New(temporal, "invoices", worker.Options{})
	w.RegisterWorkflow(CloseInvoice)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	closing, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "invoices"}, CloseInvoice, *tenant, 7)
	if err != nil {
		return err
	}
	var outcome Outcome
	if err := closing.Get(ctx, &outcome); err != nil {
		return err
	}
	for _, d := range outcome.Deliveries {
		fmt.Println(d.ID, d.Endpoint, d.Status, d.Reason)
	}
	if !outcome.Delivered {
		return errors.New("not every receiver has it")
	}
	return nil
}

// bearer gives each call a token. The SDK's own way to do that turns TLS on, which the embedded server's port has not.
type bearer string

func (token bearer) GetHeaders(context.Context) (map[string]string, error) {
	if token == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(token)}, nil
}
