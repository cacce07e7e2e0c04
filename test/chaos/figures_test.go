//go:build integration

package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// resumed is how long after a fault both kinds of healthy endpoint had had a request, or zero if they have not.
func resumed(requests []request, after fault) time.Duration {
	since, _ := slices.BinarySearchFunc(requests, after.to, func(got request, at time.Time) int { return got.at.Compare(at) })
	kinds := map[bool]bool{}
	for _, got := range requests[since:] {
		if healthy(got.endpoint) {
			if kinds[direct(got.endpoint)] = true; len(kinds) == 2 {
				return got.at.Sub(after.to)
			}
		}
	}
	return 0
}

// figures words a run's totals, and a Markdown table of what each fault cost.
func figures(r records) string {
	var out strings.Builder
	log, acknowledged := slices.Collect(maps.Values(r.log)), len(r.acknowledged())
	failed := where(log, func(d *hookgovv1.Delivery) bool { return d.GetStatus() == rig.Failed })
	fmt.Fprintf(&out, "events: %d acknowledged, %d of them to `always` endpoints; %d calls refused\n",
		acknowledged, count(log, func(d *hookgovv1.Delivery) bool { return !direct(d.GetEndpoint()) }), len(r.calls)+len(r.rows)-acknowledged)
	fmt.Fprintf(&out, "ordering keys: %d events; outbox: %d rows\n", len(r.ordered()), len(r.rows))
	unanswered := count(r.toggles, func(called toggle) bool { return !called.answered })
	fmt.Fprintf(&out, "pauses: %d, which held %d events; %d calls to pause or resume unanswered\n", len(r.pauses()), r.heldByPauses(), unanswered)
	fmt.Fprintf(&out, "deliveries: %d delivered; %d failed, %d of them to healthy receivers\n",
		count(log, func(d *hookgovv1.Delivery) bool { return d.GetStatus() == rig.Delivered }),
		len(failed), count(failed, func(d *hookgovv1.Delivery) bool { return healthy(d.GetEndpoint()) }))

	var repeats, duplicates, opened, spareAlerts int
	for _, requests := range r.requestsByDelivery() {
		repeats += len(requests) - 1
		duplicates += max(0, count(requests, taken)-1)
	}
	fmt.Fprintf(&out, "requests: %d; %d repeats, %d of them of a delivery that the receiver had taken\n", len(r.requests), repeats, duplicates)
	for _, incident := range r.incidents {
		opened += openings(incident)
		spareAlerts += max(0, len(r.alertsOf(incident.GetIncident().GetId()))-1)
	}
	fmt.Fprintf(&out, "incidents: %d, opened %d times; %d pages; %d alerts posted twice\n\n", len(r.incidents), opened, len(r.pages), spareAlerts)

	out.WriteString("| Fault | Lasted | Events acknowledged | Calls refused | Resumed after | Longest pause, `on_failure` | … `always` | Interrupted | Sent again within, `on_failure` | … `always` |\n")
	out.WriteString(strings.Repeat("|---", 10) + "|\n")
	for n, f := range r.faults {
		aftermath := span{f.from, f.to.Add(interruptionMargin)}
		if n+1 < len(r.faults) {
			aftermath.to = r.faults[n+1].from
		}
		calls, cut := r.callsWithin(f.span), r.cutOffBy(n)
		refused := count(calls, func(c call) bool { return c.refusal != nil })
		resent := func(isDirect bool) string {
			return seconds(r.slowestResend(n, where(cut, func(c cutOff) bool { return direct(c.endpoint) == isDirect })))
		}
		fmt.Fprintf(&out, "| %s | %s | %d | %d | %s | %s | %s | %d | %s | %s |\n", f.kind, seconds(f.to.Sub(f.from)), len(calls)-refused, refused, seconds(resumed(r.requests, f)),
			seconds(longestPause(r.requests, aftermath, true)), seconds(longestPause(r.requests, aftermath, false)), len(cut), resent(true), resent(false))
	}
	return out.String()
}

// longestPause is the longest gap, among those that end in a span, between requests to the healthy receivers of one kind.
func longestPause(requests []request, within span, isDirect bool) (longest time.Duration) {
	last := within.from
	for _, got := range requests {
		if within.holds(got.at) && healthy(got.endpoint) && direct(got.endpoint) == isDirect {
			longest, last = max(longest, got.at.Sub(last)), got.at
		}
	}
	return longest
}

func seconds(length time.Duration) string { return fmt.Sprintf("%.1fs", length.Seconds()) }
