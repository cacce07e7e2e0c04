package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Erasure selects events by a ref, as name=value, or by a tenant, or by both.
type Erasure struct {
	Ref, Tenant string
	// DryRun only counts.
	DryRun bool
}

func (e Erasure) String() string {
	switch {
	case e.Ref == "":
		return "the tenant " + e.Tenant
	case e.Tenant == "":
		return "the ref " + e.Ref
	}
	return "the ref " + e.Ref + " of the tenant " + e.Tenant
}

func (e Erasure) search(after string) store.EventSearch {
	return store.EventSearch{Ref: e.Ref, Tenant: e.Tenant, AnyTenant: e.Tenant == "", After: after}
}

// Erased is what one call of Erase came to.
type Erased struct {
	Events, Deliveries, Canceled int
	// Earlier counts the events with the ref that had been erased before. Only the first call has it.
	Earlier int
	// Next, unless it is empty, is where the next call goes on from.
	Next string
}

// Erase removes some of the selected events' payloads, refs, keys and their receivers' answers, and cancels what is
// pending. The last call also clears them from SQLite's files. To repeat it does no harm.
func (eng *Engine) Erase(ctx context.Context, by webhook.Caller, what Erasure, after string) (done Erased, err error) {
	if what.Ref != "" && after == "" {
		done.Earlier, err = eng.store.Read(ctx).CountEventsWithRef(eng.store.DigestRef(what.Ref), what.Tenant)
		if err != nil {
			return Erased{}, err
		}
	}
	if !what.DryRun { // first, so that nothing goes unrecorded
		if err := eng.Audit(ctx, by, audit.Subject{Kind: audit.Payload, Tenant: what.Tenant}, eng.erasureEntry(what)); err != nil {
			return Erased{}, err
		}
	}
	next, err := eng.walkEvents(ctx, what.search(after), func(events []store.Event) error {
		return eng.erase(ctx, idsOf(events), what.DryRun, &done)
	})
	done.Next = next
	if err != nil || next != "" || what.DryRun {
		return done, err
	}
	if err := eng.write(ctx, func(t *tx) error { return t.eraseSelections(what) }); err != nil {
		return done, err
	}
	return done, explainScrub(eng.store.ScrubErased(ctx))
}

func explainScrub(err error) error {
	if errors.Is(err, store.ErrLogInUse) {
		return webhook.Reject(webhook.NotNow, "",
			"a long read, such as a backup, keeps deleted bytes in SQLite's log; run this again when that has ended")
	}
	return err
}

const erasurePrefix = "erased the payloads and answers of "

// erasureEntry is for the audit log, which must not keep the ref either.
func (eng *Engine) erasureEntry(what Erasure) string {
	if what.Ref != "" {
		what.Ref = eng.store.DigestRef(what.Ref)
	}
	return erasurePrefix + what.String()
}

// eraseSelections is for the redeliveries that are still running, and select by what was erased. The rest have only digests.
func (t *tx) eraseSelections(what Erasure) error {
	running, err := t.db.RunningRedeliveries()
	if err != nil {
		return err
	}
	for _, r := range running {
		_, value, _ := strings.Cut(what.Ref, "=")
		byRef := what.Ref == "" || slices.Contains(r.Filter.Refs.Pairs(), what.Ref) || r.Filter.Refs[webhook.AnyName] == value
		byTenant := what.Tenant == "" || what.Tenant == r.Filter.Tenant
		if !byRef || !byTenant {
			continue
		}
		if err := t.db.DigestSelection(r); err != nil {
			return err
		}
	}
	return nil
}

// erase takes the payloads first: the gate then sends nothing more, and no answer that comes is kept.
func (eng *Engine) erase(ctx context.Context, events []string, dryRun bool, done *Erased) error {
	if !dryRun {
		if err := eng.write(ctx, func(t *tx) error { return t.erasePayloads(events) }); err != nil {
			return err
		}
	}
	found, err := eng.store.Read(ctx).DeliveriesOf(events)
	if err != nil {
		return err
	}
	done.Events += len(events)
	done.Deliveries += len(found)
	byEndpoint := map[string][]webhook.DeliveryID{}
	for _, d := range found {
		byEndpoint[d.Endpoint] = append(byEndpoint[d.Endpoint], d.ID)
		if d.Status == webhook.Pending {
			done.Canceled++
		}
	}
	if dryRun {
		return nil
	}
	for _, endpoint := range slices.Sorted(maps.Keys(byEndpoint)) {
		if err := eng.write(ctx, func(t *tx) error { return t.eraseAt(endpoint, byEndpoint[endpoint]) }); err != nil {
			return err
		}
	}
	// Last, since the refs are how an erasure that was cut short finds the events again.
	return eng.write(ctx, func(t *tx) error { return t.db.DigestEvents(events) })
}

func (t *tx) erasePayloads(events []string) error {
	if err := t.db.DropPayloads(events); err != nil {
		return err
	}
	return t.db.DropFingerprints(events)
}

func (t *tx) eraseAt(endpoint string, ids []webhook.DeliveryID) error {
	err := t.withBatch(endpoint, ids, oneByOne(func(e *lockedEndpoint, d *delivery.State) error {
		if d.Status != webhook.Pending {
			return nil
		}
		return e.impose(d, delivery.Cancel(delivery.Erased))
	}))
	if err != nil {
		return err
	}
	return t.db.DropAnswers(ids)
}
