package cli

import (
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type sessionCmds struct {
	End sessionEndCmd `cmd:"" help:"Sign a person out of every browser and terminal, now."`
	remote
}

type sessionEndCmd struct {
	Person string `arg:"" optional:"" help:"As the audit log names them or, with --tenant, the --user of their portal links."`
	Tenant string `placeholder:"NAME" help:"They are this tenant's. Without a person, it signs out all of its people."`
}

func (cmd *sessionEndCmd) Run(ctx context.Context, c *client) error {
	response, err := c.admin.EndSessions(ctx, &v1.EndSessionsRequest{Person: cmd.Person, Tenant: cmd.Tenant})
	hint := when(response.GetEnded() == 0, " A customer's need --tenant. To check the name: hookgov audit")
	return c.tell(response, err, "Ended %s.%s", webhook.Count(int(response.GetEnded()), "session or unused link", "sessions and unused links"), hint)
}
