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

// resumes reports whether a request shows deliveries flowing after a fault.
func resumes(got request, after fault) bool { return healthy(got.endpoint) && got.at.After(after.to) }

// figures words a run's totals, and a Markdown table of what each fault cost.
func figures(r records) string {
	var out strings.Builder
	log, acknowledged := slices.Collect(maps.Values(r.log)), len(r.acknowledged())
	failed := where(log, func(d *hookgovv1.Delivery) bool { return d.GetStatus() == rig.Failed })
	fmt.Fprintf(&out, "events: %d acknowledged; %d calls refused\n", acknowledged, len(r.calls)-acknowledged)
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

	out.WriteString("| Fault | Lasted | Sends acknowledged | Refused | Deliveries resumed after | Longest pause | Interrupted | Sent again within |\n|---|---|---|---|---|---|---|---|\n")
	var leadUp span
	for n, f := range r.faults {
		leadUp.to = f.to
		aftermath := span{f.from, f.to.Add(interruptionMargin)}
		if n+1 < len(r.faults) {
			aftermath.to = r.faults[n+1].from
		}
		calls := r.callsWithin(f.span)
		refused := count(calls, func(c call) bool { return c.refusal != nil })
		resumed := "nothing waited"
		if first := slices.IndexFunc(r.requests, func(got request) bool { return resumes(got, f) }); first >= 0 {
			resumed = seconds(r.requests[first].at.Sub(f.to))
		}
		cutOff, slowest := interruptions(log, leadUp)
		leadUp.from = f.to
		fmt.Fprintf(&out, "| %s | %s | %d | %d | %s | %s | %d | %s |\n", f.kind, seconds(f.to.Sub(f.from)), len(calls)-refused, refused,
			resumed, seconds(longestPause(r.requests, aftermath)), cutOff, seconds(slowest))
	}
	return out.String()
}

// longestPause is the longest gap, among those that end in a span, between requests to the healthy receivers.
func longestPause(requests []request, within span) (longest time.Duration) {
	last := within.from
	for _, got := range requests {
		if healthy(got.endpoint) && within.holds(got.at) {
			longest, last = max(longest, got.at.Sub(last)), got.at
		}
	}
	return longest
}

// interruptions counts the attempts begun in a span that were cut off, and finds
// the longest that one of them took to be followed by another.
func interruptions(log []*hookgovv1.Delivery, begun span) (n int, slowest time.Duration) {
	for _, delivery := range log {
		attempts := delivery.GetAttempts()
		for i := 1; i < len(attempts); i++ {
			if began := attempts[i-1].GetStartedAt().AsTime(); interrupted(attempts[i-1]) && begun.holds(began) {
				n, slowest = n+1, max(slowest, attempts[i].GetStartedAt().AsTime().Sub(began))
			}
		}
	}
	return n, slowest
}

func seconds(length time.Duration) string { return fmt.Sprintf("%.1fs", length.Seconds()) }
