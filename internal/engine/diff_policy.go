package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Drift returns the live revision's number, and how a document differs from it.
func (eng *Engine) Drift(ctx context.Context, document policy.Document) (int64, string, error) {
	t := eng.read(ctx)
	current, err := t.liveRevision(t.db.Live())
	if err != nil {
		return 0, "", err
	}
	diff, _, err := t.diff(current.document, document)
	return current.Number, diff, err
}

// diff is config.Diff, and then what the change does to the API's endpoints, to pages and to pending deliveries.
func (t *tx) diff(before, after policy.Document) (diff string, silenced []string, err error) {
	ofAPI, err := t.endpointsOfAPI(before.Policy, after.Policy)
	if err != nil {
		return "", nil, err
	}
	diff = config.Diff(before, after)
	for _, stray := range strays(ofAPI, before.Policy, after.Policy) {
		diff += "\n" + stray.problem + ", so " + stray.outcome
	}
	silenced = silencedBy(ofAPI, before, after)
	diff += config.Silenced(silenced)
	failures, err := t.failedBy(before, after)
	return diff + failures, silenced, err
}

// failedBy has a line for each endpoint whose pending deliveries a change fails, since it goes or changes hands.
func (t *tx) failedBy(before, after policy.Document) (lines string, err error) {
	was, is := before.ByName(), after.ByName()
	var moved []string
	for _, endpoint := range slices.Concat(before.Endpoints, after.Endpoints) {
		earlier, existed := was[endpoint.Name]
		later, stays := is[endpoint.Name]
		if !existed || !stays || earlier.Tenant != later.Tenant {
			moved = append(moved, endpoint.Name)
		}
	}
	if len(moved) == 0 {
		return "", nil
	}
	held, err := t.db.PendingAt(moved)
	for _, pending := range held {
		const line = "\nendpoints.%s: %s %s will fail%s, and can be redelivered if this is undone"
		count := webhook.Count(pending.Count, "pending delivery", "pending deliveries")
		if heir, stays := is[pending.Endpoint]; !stays {
			lines += fmt.Sprintf(line, pending.Endpoint, count, ofTenant(pending.Tenant), "")
		} else if heir.Tenant != pending.Tenant {
			lines += fmt.Sprintf(line, pending.Endpoint, count, ofTenant(pending.Tenant), " rather than go to another tenant")
		}
	}
	return lines, err
}

// silencedBy lists the endpoints that page before a change, and are a customer's after it.
func silencedBy(ofAPI []webhook.Endpoint, before, after policy.Document) (names []string) {
	note := func(was, is webhook.Endpoint) {
		if !before.For(was).Escalation.DigestOnly && after.For(is).Escalation.DigestOnly {
			names = append(names, is.Name)
		}
	}
	earlier := before.ByName()
	for _, endpoint := range after.Endpoints {
		if was, existed := earlier[endpoint.Name]; existed {
			note(was, endpoint)
		}
	}
	for _, endpoint := range ofAPI {
		note(endpoint, endpoint)
	}
	slices.Sort(names)
	return names
}

// endpointsOfAPI has as much of each as a change of policy can bear on. To open them all takes long, so that is done only if need be.
func (t *tx) endpointsOfAPI(before, after policy.Policy) ([]webhook.Endpoint, error) {
	if before.ReshapesAndReadsKeysLike(after) {
		return t.db.EndpointsOfAPI()
	}
	return t.wholeEndpointsOfAPI()
}

func (t *tx) wholeEndpointsOfAPI() ([]webhook.Endpoint, error) {
	whole, err := t.db.Endpoints(store.EndpointQuery{Owner: webhook.OwnedByAPI, Limit: math.MaxInt32})
	settings := make([]webhook.Endpoint, len(whole))
	for n := range whole {
		settings[n] = whole[n].Endpoint
	}
	return settings, err
}

// strays has a line for each of the API's endpoints that a change of policy leaves unfit.
// An apply refuses those, but a rollback only warns, since nothing may stand in its way.
func strays(ofAPI []webhook.Endpoint, before, after policy.Policy) (lines []stray) {
	for _, e := range ofAPI {
		unfit, found := errors.AsType[*webhook.Rejection](config.CheckChange(before, e, after, e))
		if found && !strings.HasPrefix(unfit.Field, "headers.") { // a signature may take the place of a fixed header
			lines = append(lines, strayOf(e, unfit))
		}
	}
	return lines
}

// stray says what is wrong with one, and what would come of that.
type stray struct{ problem, outcome string }

func strayOf(e webhook.Endpoint, unfit *webhook.Rejection) stray {
	subject := "the endpoint " + e.Name + ", made through the API, has "
	removed := func(name string) string {
		return fmt.Sprintf("%sthe %s %q, which this removes", subject, unfit.Field, name)
	}
	switch unfit.Field {
	case "team":
		return stray{removed(e.Team), "the defaults would apply"}
	case "profile":
		return stray{removed(e.Profile), "the defaults would apply"}
	case "transform":
		return stray{removed(e.Transform), "its deliveries would fail"}
	}
	return stray{subject + "a secret that these signatures cannot read", "that would sign as its text"}
}
