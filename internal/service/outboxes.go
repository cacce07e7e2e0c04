package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/outbox"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Outbox is the group of commands on the transactional outbox.
type Outbox struct {
	Schema outboxSchema `cmd:"" help:"Print the SQL that makes the table, in a producer's PostgreSQL."`
}

// Help is the group's detailed help.
func (*Outbox) Help() string { return new(outboxSchema).Help() }

type outboxSchema struct{}

func (*outboxSchema) Help() string {
	return `A service inserts a row in its own transaction, and hookgov serve --outbox-url sends it once that commits.

Examples:

    hookgov outbox schema | psql postgres://db/shop`
}

func (*outboxSchema) Run() error {
	_, err := fmt.Print(outbox.Schema)
	return err
}

func (p *process) openOutboxes() error {
	for _, url := range outbox.SplitURLs(p.OutboxURL) {
		table, err := outbox.Open(url)
		if err != nil {
			return err
		}
		p.closers = append(p.closers, table.Close)
		if slices.ContainsFunc(p.outboxes, func(other *outbox.Relay) bool { return other.Table.Name == table.Name }) {
			return fmt.Errorf("--outbox-url names %s twice; give each database once", table.Name)
		}
		p.outboxes = append(p.outboxes, &outbox.Relay{Table: table, Log: p.log, AlertAfter: p.OutageAfter})
		p.metrics.WatchOutbox(table)
		p.note("Relaying the outbox in %s.", table.Name)
	}
	return nil
}

func outboxCheck(relay *outbox.Relay) notify.Check {
	const mend = "mend that, or check that its PostgreSQL is up; its rows wait there meanwhile"
	return notify.Check{Name: "outbox " + relay.Table.Name, Mend: mend, Run: func(ctx context.Context) (string, error) {
		standing, err := relay.Check(ctx)
		if standing.SetAside > 0 {
			cause := webhook.Count(standing.SetAside, "row is", "rows are") + " set aside"
			if err != nil {
				cause += ", and " + err.Error()
			}
			return "", &notify.Refusal{Cause: cause, Mend: "mend or delete what this finds: SELECT id, error FROM hookgov_outbox WHERE error IS NOT NULL"}
		}
		return "no row is set aside, and the first in line has waited " + webhook.FormatDuration(standing.OldestWait.Round(time.Second)), err
	}}
}
