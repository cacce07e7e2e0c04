package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type configRollbackCmd struct {
	To        serial `placeholder:"REVISION" help:"Restore this revision instead."`
	Redeliver bool   `help:"Then send what failed, or was missed, under the revision that it undoes."`
	DryRun    bool   `help:"Only show what it would do."`
	Yes       bool   `short:"y" help:"Do not ask first. Only a terminal is asked."`
	remote
}

func (cmd *configRollbackCmd) Run(ctx context.Context, c *client) error {
	request := &v1.RollBackConfigRequest{To: int64(cmd.To)}
	if cmd.DryRun || !cmd.Yes && isTerminal(c.stdin) {
		preview, err := c.config.PreviewRollBack(ctx, &v1.PreviewRollBackRequest{To: request.GetTo()})
		if err != nil {
			return err
		}
		if cmd.DryRun {
			c.show(preview, func() { describeRollback(preview, c.printf) })
			return nil
		}
		describeRollback(preview, c.notef)
		c.notef("Roll back%s? [y/N]", when(cmd.Redeliver, ", and redeliver"))
		if !c.agrees(ctx) {
			return errors.New("nothing was rolled back; answer yes, or add --yes")
		}
		request.From = preview.GetLiveRevision() // so that nothing but what was shown is done
	}
	response, err := c.config.RollBackConfig(ctx, request)
	if err != nil {
		return err
	}
	revision := response.GetRevision()
	c.show(response, func() {
		c.printf("Revision %d is live, and restores revision %d.", revision.GetNumber(), revision.GetRestores())
		c.printLines("  ", revision.GetDiff())
	})
	undone := revision.GetNumber() - 1
	if cmd.Redeliver {
		return redeliverRevision(ctx, c, undone, false)
	}
	tellWhatIsLeft(ctx, c, undone)
	return nil
}

func describeRollback(preview *v1.PreviewRollBackResponse, line func(format string, args ...any)) {
	line("A rollback undoes revision %d, and restores revision %d:", preview.GetLiveRevision(), preview.GetRestores())
	for change := range strings.Lines(cmp.Or(preview.GetDiff(), "nothing changes")) {
		line("  %s", strings.TrimSuffix(change, "\n"))
	}
	if removed := preview.GetRemovedEndpoints(); len(removed) > 0 {
		line("These endpoints go, and get no more events: %s", strings.Join(removed, ", "))
	}
	if stands(preview.GetDamage()) {
		line("With --redeliver, it then sends %s.", describeDamage(preview.GetDamage()))
	}
}

// tellWhatIsLeft does not fail the command, since a script that ran it again would go one further back.
func tellWhatIsLeft(ctx context.Context, c *client, undone int64) {
	left, err := c.config.RedeliverRevision(ctx, &v1.RedeliverRevisionRequest{Revision: undone, DryRun: true})
	switch {
	case err != nil:
		c.notef("What revision %d broke could not be counted: %v. To send it: hookgov delivery redeliver --revision %[1]d", undone, err)
	case stands(left.GetDamage()):
		c.notef("Revision %d has left %s. To send them: hookgov delivery redeliver --revision %[1]d", undone, describeDamage(left.GetDamage()))
	}
}

func redeliverRevision(ctx context.Context, c *client, number int64, detach bool) error {
	response, err := c.config.RedeliverRevision(ctx, &v1.RedeliverRevisionRequest{Revision: number})
	if err != nil {
		return fmt.Errorf("%w\nNothing was redelivered; to try that again, run: hookgov delivery redeliver --revision %d", err, number)
	}
	id := response.GetRedeliveryId()
	if id == 0 {
		c.say(response, "Revision %d has left nothing to redeliver.", number)
		return nil
	}
	c.say(response, "Redelivery %d has started, of %s.", id, describeDamage(response.GetDamage()))
	if detach {
		return nil
	}
	begun, err := c.deliveries.GetRedelivery(ctx, &v1.GetRedeliveryRequest{Id: id})
	if err != nil {
		return err
	}
	return followRedelivery(ctx, c, begun.GetRedelivery())
}

func countRevision(ctx context.Context, c *client, number int64) error {
	response, err := c.config.RedeliverRevision(ctx, &v1.RedeliverRevisionRequest{Revision: number, DryRun: true})
	return c.tell(response, err, "Would redeliver %s.", describeDamage(response.GetDamage()))
}

func stands(d *v1.Damage) bool { return d.GetFailed()+d.GetMissed() > 0 || d.GetMoreMissed() }

func describeDamage(d *v1.Damage) string {
	return fmt.Sprintf("%s and %s%s, at %s",
		webhook.Count(int(d.GetFailed()), "failed delivery", "failed deliveries"), when(d.GetMoreMissed(), "at least "),
		webhook.Count(int(d.GetMissed()), "missed event", "missed events"), webhook.Count(len(d.GetEndpoints()), "endpoint", "endpoints"))
}
