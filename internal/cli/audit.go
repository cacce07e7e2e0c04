package cli

import (
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/audit"
)

type auditCmd struct {
	Endpoint string `placeholder:"NAME" help:"Only what was done to this endpoint, or to its deliveries and incidents."`
	Tenant   string `placeholder:"NAME" help:"Only what was done by this tenant, or to its things."`
	Actor    string `aliases:"person" placeholder:"NAME" help:"Only this person's or token's."`
	Since    moment `placeholder:"TIME" help:"At or after this: RFC 3339, a date in UTC, or how long ago (90m, 7d)."`
	Until    moment `placeholder:"TIME" help:"Before this."`
	paging
	remote
}

// shownChanges keeps a revision's thousands from hiding the entries. --json has them all.
const shownChanges = 20

var auditListing = listing[*v1.AuditEntry]{
	columns: "TIME ACTOR FROM ACTION",
	none:    "No action is recorded.",
	row: func(e *v1.AuditEntry) []string {
		return []string{stamp(e.GetAt()), e.GetActor(), e.GetFrom(), e.GetAction()}
	},
	below: func(e *v1.AuditEntry) (lines []string) {
		changes := e.GetChanges()
		for _, c := range changes[:min(len(changes), shownChanges)] {
			lines = append(lines, audit.Change{Field: c.GetField(), Old: c.GetOld(), New: c.GetNew()}.String())
		}
		if more := len(changes) - shownChanges; more > 0 {
			lines = append(lines, "and "+itoa(more)+" more, which --json shows")
		}
		return lines
	},
}

func (cmd *auditCmd) Run(ctx context.Context, c *client) error {
	return auditListing.printPages(c, cmd.paging, func(size int32, token string) (page, []*v1.AuditEntry, error) {
		response, err := c.admin.ListAuditEntries(ctx, &v1.ListAuditEntriesRequest{
			Endpoint: cmd.Endpoint, Tenant: cmd.Tenant, Actor: cmd.Actor, Since: cmd.Since.at, Until: cmd.Until.at, PageSize: size, PageToken: token,
		})
		return response, response.GetEntries(), err
	})
}
