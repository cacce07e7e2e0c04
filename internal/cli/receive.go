package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

type receiveCmd struct {
	Listen     string         `default:"127.0.0.1:9000" help:"The address to listen on."`
	Secret     webhook.Secret `env:"HOOKGOV_SECRET" placeholder:"SECRET" help:"The endpoint's signing secret."`
	SecretFile string         `placeholder:"FILE" predictor:"file" help:"Read the secret from this file instead."`
	whoseContract

	Status     int            `placeholder:"N" help:"Answer with this HTTP status, and not 200."`
	FailFirst  uint           `placeholder:"N" help:"Fail only the first N requests, with --status or else 503."`
	Delay      time.Duration  `placeholder:"DURATION" help:"Wait this long before each answer."`
	RetryAfter *time.Duration `placeholder:"DURATION" help:"Send Retry-After with each failure, which counts on 429 and 503."`
}

func (cmd *receiveCmd) Validate() error {
	switch {
	case cmd.Status != 0 && (cmd.Status < 200 || cmd.Status > 599):
		return fmt.Errorf("--status %d is not a final HTTP status; use one from 200 to 599", cmd.Status)
	case cmd.RetryAfter != nil && cmd.Status == 0 && cmd.FailFirst == 0:
		return errors.New("--retry-after goes with a failure; add --status 429 or --fail-first N")
	}
	return nil
}

func (cmd *receiveCmd) Run(ctx context.Context, con *console) error {
	secret, err := readSecret("secret", cmd.Secret, cmd.SecretFile, "")
	if err != nil {
		return err
	}
	if secret == "" {
		return errors.New("there is no secret to verify with; give the endpoint's with --secret-file, --secret or HOOKGOV_SECRET")
	}
	contract, err := cmd.contract()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmd.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another host:port with --listen", err)
	}
	con.notef("Receiving at http://%s/ until Ctrl-C.", listener.Addr())

	handler := &receiver{receiveCmd: cmd, secret: secret, signed: contract, con: con}
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	// What has been printed as answered gets a moment to leave.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}

type receiver struct {
	*receiveCmd
	secret webhook.Secret
	signed signing.Contract

	mu       sync.Mutex // guards the rest
	con      *console
	verified uint
}

func (rec *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(filter.MaxWrittenBytes(webhook.MaxPayloadBytes))))
	if err != nil {
		rec.refuse(w, r, http.StatusRequestEntityTooLarge, err)
		return
	}
	named, err := verifyByAny(rec.signed, r.Header, body, rec.secret)
	if err != nil {
		rec.refuse(w, r, http.StatusUnauthorized, err)
		return
	}
	received := unwrap(named, body)
	status := rec.admit(received)
	if !periodic.Sleep(r.Context(), rec.Delay) {
		panic(http.ErrAbortHandler) // to return would answer 200
	}

	var answer []byte
	if status != http.StatusNoContent && status != http.StatusNotModified {
		answer = []byte(http.StatusText(status))
	}
	if rec.RetryAfter != nil && status >= http.StatusMultipleChoices {
		w.Header().Set("Retry-After", itoa((*rec.RetryAfter+time.Second-1)/time.Second))
	}
	w.Header().Set(rec.signed.AnswerHeader(), signature.SignResponse(received.DeliveryID, answer, rec.secret.Reveal()))
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

type envelope struct {
	Event      string          `json:"event"`
	DeliveryID string          `json:"delivery_id"`
	Data       json.RawMessage `json:"data"`
}

// unwrap goes by the headers only if the body is not the usual envelope, since they may be unsigned.
func unwrap(named signing.Message, body []byte) (received envelope) {
	if json.Unmarshal(body, &received) != nil || received.DeliveryID == "" || received.Data == nil {
		return envelope{named.Event, named.ID, body}
	}
	return received
}

// admit prints a verified request, and returns the status that it is to get.
func (rec *receiver) admit(received envelope) int {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.verified++
	status := http.StatusOK
	if rec.FailFirst == 0 {
		status = cmp.Or(rec.Status, http.StatusOK)
	} else if rec.verified <= rec.FailFirst {
		status = cmp.Or(rec.Status, http.StatusServiceUnavailable)
	}
	rec.con.printf("%s  %d  verified  %s  %s  %s", clock(), status, cell(received.Event), cell(received.DeliveryID), received.Data)
	return status
}

func (rec *receiver) refuse(w http.ResponseWriter, r *http.Request, status int, cause error) {
	rec.mu.Lock()
	rec.con.printf("%s  %d  refused  %s %s: %v", clock(), status, r.Method, webhook.Shorten(r.URL.Path, 100), cause)
	rec.mu.Unlock()
	http.Error(w, cause.Error(), status)
}

func clock() string { return time.Now().UTC().Format("15:04:05.000Z") }
