package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

type endpointCmds struct {
	Create         endpointCreateCmd `cmd:"" help:"Register an endpoint."`
	Show           endpointShowCmd   `cmd:"" help:"Show an endpoint, with its credentials masked."`
	List           endpointListCmd   `cmd:"" help:"List the endpoints."`
	Update         endpointUpdateCmd `cmd:"" help:"Change the settings that are given, and keep the rest."`
	Delete         endpointDeleteCmd `cmd:"" help:"Remove an endpoint and cancel its pending deliveries. Its log stays."`
	Import         endpointImportCmd `cmd:"" help:"Register a file of endpoints with their secrets: all of them, or none."`
	Export         endpointExportCmd `cmd:"" help:"Write the endpoints with their secrets, as import takes them."`
	Pause          pauseCmd          `cmd:"" help:"Hold an endpoint's deliveries, and go on accepting its events."`
	Resume         resumeCmd         `cmd:"" help:"Send what a pause held."`
	Maintain       maintainCmd       `cmd:"" help:"Hold an endpoint's deliveries for a time, and alert nobody."`
	Enable         enableCmd         `cmd:"" help:"Send to a disabled endpoint again."`
	Test           endpointTestCmd   `cmd:"" help:"Send one signed test event now, with the header X-Webhook-Test: true, and show the answer."`
	RotateSecret   rotateSecretCmd   `cmd:"" help:"Make a new signing secret. The old one signs too for a while."`
	FinishRotation finishRotationCmd `cmd:"" help:"Stop signing with the old secret now."`
	remote
}

// named is the argument of a command on one endpoint.
type named struct {
	Name string `arg:"" help:"The endpoint's name."`
}

type endpointShowCmd struct{ named }

func (cmd *endpointShowCmd) Run(ctx context.Context, c *client) error {
	response, err := c.endpoints.GetEndpoint(ctx, &v1.GetEndpointRequest{Name: cmd.Name, IncludeHealth: true})
	return c.answer(response, err, func() {
		printEndpoint(c.console, response.GetEndpoint())
		printSignsOfTrouble(c.console, response.GetHealth())
	})
}

type endpointListCmd struct {
	Tenant string `placeholder:"NAME" help:"Only this tenant's."`
	paging
}

var endpointListing = listing[*v1.Endpoint]{
	columns: "NAME STATE OWNER TENANT EVENTS URL",
	none:    "No endpoint matches. Add one to the policy file, or with `hookgov endpoint create`.",
	row: func(e *v1.Endpoint) []string {
		events := webhook.Shorten(strings.Join(e.GetEvents(), ","), 40)
		return []string{e.GetName(), word(e.GetState()), word(e.GetOwner()), e.GetTenant(), events, e.GetUrl()}
	},
}

func (cmd *endpointListCmd) Run(ctx context.Context, c *client) error {
	return endpointListing.printPages(c, cmd.paging, func(size int32, token string) (page, []*v1.Endpoint, error) {
		response, err := c.endpoints.ListEndpoints(ctx, &v1.ListEndpointsRequest{Tenant: cmd.Tenant, PageSize: size, PageToken: token})
		return response, response.GetEndpoints(), err
	})
}

type endpointDeleteCmd struct{ named }

func (cmd *endpointDeleteCmd) Run(ctx context.Context, c *client) error {
	response, err := c.endpoints.DeleteEndpoint(ctx, &v1.DeleteEndpointRequest{Name: cmd.Name})
	return c.tell(response, err, "Deleted %s. Its pending deliveries are canceled, and its log stays.", cmd.Name)
}

type endpointTestCmd struct {
	named
	Event string `placeholder:"NAME" help:"Send the example of this declared event type."`
}

func (cmd *endpointTestCmd) Run(ctx context.Context, c *client) error {
	// The receiver may take as long as the policy allows it.
	ctx, cancel := context.WithTimeout(ctx, policy.MaxOverallTimeout+callTimeout)
	defer cancel()
	response, err := c.endpoints.TestEndpoint(ctx, &v1.TestEndpointRequest{Name: cmd.Name, Event: cmd.Event})
	if err != nil {
		return err
	}
	attempt := response.GetAttempt()
	c.show(response, func() {
		c.printf("%s: %s", cmd.Name, outcome(attempt))
		printAnswer(c.console, "  ", attempt)
	})
	if webhook.Kind(attempt.GetResult()) != webhook.Success {
		return fmt.Errorf("%s did not take the test event", cmd.Name)
	}
	return nil
}

// signingSecret is a secret that the user brings, in place of a generated one.
type signingSecret struct {
	Secret     webhook.Secret `xor:"secret" placeholder:"SECRET" help:"Sign with this secret, instead of a generated one. Other users of this machine can see a flag."`
	SecretFile string         `xor:"secret" placeholder:"FILE" predictor:"file" help:"Read the secret from a file."`
	SecretEnv  string         `xor:"secret" placeholder:"NAME" help:"Read the secret from this environment variable."`
}

func (s signingSecret) read() (webhook.Secret, error) {
	return readSecret("secret", s.Secret, s.SecretFile, s.SecretEnv)
}

// reveal prints a new secret, if there is one, as the whole of standard output,
// so that it can be sent straight to a file.
func (c *client) reveal(response proto.Message, err error, news, secret string) error {
	return c.answer(response, err, func() {
		c.notef("%s%s", news, when(secret != "", " Its secret is shown this once:"))
		if secret != "" {
			c.printf("%s", secret)
		}
	})
}

type rotateSecretCmd struct {
	named
	Overlap       time.Duration `default:"24h" help:"How long the old secret signs too; 0 drops it at once."`
	ReplaceUnused bool          `help:"The receiver still has the old secret: keep that, and replace the last rotation's new one."`
	signingSecret
}

func (cmd *rotateSecretCmd) Run(ctx context.Context, c *client) error {
	secret, err := cmd.read()
	if err != nil {
		return err
	}
	request := &v1.RotateSecretRequest{Name: cmd.Name, Overlap: durationpb.New(cmd.Overlap), Secret: secret.Reveal(), ReplaceUnused: cmd.ReplaceUnused}
	response, err := c.endpoints.RotateSecret(ctx, request)
	old := "no longer signs"
	if e := response.GetEndpoint(); e.GetRotating() {
		old = "signs too until " + stamp(e.GetOverlapEndsAt())
	}
	return c.reveal(response, err, fmt.Sprintf("Rotated %s; the old secret %s.", cmd.Name, old), response.GetSecret())
}

type finishRotationCmd struct{ named }

func (cmd *finishRotationCmd) Run(ctx context.Context, c *client) error {
	response, err := c.endpoints.FinishRotation(ctx, &v1.FinishRotationRequest{Name: cmd.Name})
	return c.tell(response, err, "Only the new secret signs for %s now.", cmd.Name)
}
