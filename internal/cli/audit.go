package cli

import (
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type auditCmd struct {
	paging
	remote
}

var auditListing = listing[*v1.AuditEntry]{
	columns: "TIME ACTOR ACTION",
	none:    "No action is recorded.",
	row:     func(e *v1.AuditEntry) []string { return []string{stamp(e.GetAt()), e.GetActor(), e.GetAction()} },
}

func (cmd *auditCmd) Run(ctx context.Context, c *client) error {
	return auditListing.printPages(c, cmd.paging, func(size int32, token string) (page, []*v1.AuditEntry, error) {
		response, err := c.admin.ListAuditEntries(ctx, &v1.ListAuditEntriesRequest{PageSize: size, PageToken: token})
		return response, response.GetEntries(), err
	})
}
