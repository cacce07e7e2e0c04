package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	lookTimeout = 10 * time.Second
	// maxUnknownTenants bounds those that a relay remembers having warned of.
	maxUnknownTenants = 10_000
)

// health is what only a running relay can know of its table.
type health struct {
	mutex sync.Mutex
	// failure is that of the latest batch.
	failure error
	// first has been the first row since firstSince.
	first      int64
	firstSince time.Time
}

func (h *health) noteBatch(failure error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.failure = failure
}

// look returns the latest batch's failure, and for how long a row has been the first.
func (h *health) look(first int64) (stayed time.Duration, failure error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if first != h.first || first == 0 {
		h.first, h.firstSince = first, time.Now()
	}
	return time.Since(h.firstSince), h.failure
}

// stallError is a first row that has not moved, for no reason that the relay could mend.
type stallError struct {
	row    int64
	stayed time.Duration
}

func (e stallError) Error() string {
	return fmt.Sprintf("row %d has not moved for %s: its tenant is at a limit, another transaction has it locked, "+
		"or it is behind a row that is set aside with its ordering key", e.row, webhook.FormatDuration(e.stayed.Round(time.Second)))
}

// Check is Standing, and also fails if rows are not moving, whatever the reason.
func (r *Relay) Check(ctx context.Context) (Standing, error) {
	standing, err := r.Table.Standing(ctx)
	if err != nil {
		return standing, err
	}
	stayed, err := r.health.look(standing.First)
	if err == nil && stayed >= r.AlertAfter {
		err = stallError{standing.First, stayed}
	}
	return standing, err
}

// watch tells of trouble that lasts, once for each stretch of it.
func (r *Relay) watch(ctx context.Context) error {
	lookCtx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	_, trouble := r.Check(lookCtx)
	if trouble == nil {
		r.troubleSince = time.Time{}
		r.toldOf = ""
		return nil
	}
	r.troubleSince = cmp.Or(r.troubleSince, time.Now())
	title := "The outbox in " + r.Table.Name + " is not being relayed"
	due := time.Since(r.troubleSince) >= r.AlertAfter
	if errors.As(trouble, new(stallError)) {
		title = "The outbox in " + r.Table.Name + " has rows that are not moving"
		due = true
	}
	if !due || r.toldOf == title {
		return trouble
	}
	alert := incident.Alert{Title: title, Paragraphs: []string{
		fmt.Sprintf("Since %s: %s", incident.Stamp(r.troubleSince), webhook.Printable(webhook.Shorten(trouble.Error(), 500))),
		"Its rows are safe, and go out by themselves once this is mended. To check: hookgov doctor",
	}}
	if err := r.engine.Alert(ctx, "cannot relay "+r.Table.Name, engine.AlertInterval, alert); err == nil {
		r.toldOf = title
	}
	return trouble
}

func (r *Relay) alertOf(ctx context.Context, refused []refusal) error {
	if len(refused) == 0 {
		return nil
	}
	for _, row := range refused {
		r.Log.Error("set aside a row of the outbox", "outbox", r.Table.Name, "row", row.id, "reason", row.reason)
	}
	before, _ := r.Table.Standing(ctx) // only for the count; watch tells of a failure
	latest := refused[len(refused)-1]
	return r.engine.Alert(ctx, "set aside in "+r.Table.Name, engine.AlertInterval, incident.Alert{
		Title: fmt.Sprintf("The outbox in %s has %s set aside, and not sent", r.Table.Name, webhook.Count(before.SetAside+len(refused), "row", "rows")),
		Paragraphs: []string{
			fmt.Sprintf("The latest is row %d: %s", latest.id, latest.reason),
			"The later rows with its ordering key wait for it, and the others go on.",
			"To see these: SELECT id, event, error FROM hookgov_outbox WHERE error IS NOT NULL\nMend a row and set its error to NULL, or delete it.",
		},
	})
}

// warnOf does for the outbox what Send's reply does for a caller.
func (r *Relay) warnOf(ctx context.Context, tenants []string) error {
	for _, tenant := range tenants {
		if r.unknown[tenant] {
			continue
		}
		r.Log.Warn("the outbox had a row for a tenant that has no endpoint", "outbox", r.Table.Name, "tenant", tenant)
		err := r.engine.Alert(ctx, "unknown tenant in "+r.Table.Name, webhook.Day, incident.Alert{
			Title: fmt.Sprintf("The outbox in %s had a row for the tenant %q, which has no endpoint", r.Table.Name, tenant),
			Paragraphs: []string{
				"Its event went nowhere, and is kept for as long as keep_unsubscribed says. If the name is mistyped, mend the service that wrote it.",
				"This is said at most once a day. hookgov's log names each such tenant.",
			},
		})
		if err != nil {
			return err
		}
		if len(r.unknown) >= maxUnknownTenants {
			clear(r.unknown)
		}
		r.unknown[tenant] = true
	}
	return nil
}
