package sim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

// trace is all that the outside saw of a run, in the order of time.
func (o outcome) trace() []note {
	lines := slices.Clone(o.notes)
	add := func(at time.Time, format string, args ...any) {
		lines = append(lines, note{at, fmt.Sprintf(format, args...)})
	}
	for _, f := range o.record.Faults {
		add(f.From, "FAULT: %s, for %s", f.What, f.To.Sub(f.From))
	}
	for _, e := range o.record.Events {
		add(e.From, "%s", describeEvent(e))
	}
	for _, c := range o.record.Calls {
		if c.By != producer.Name || c.Outcome != promises.Done {
			add(c.From, "%s: %s → %s %s", c.By, describeRequest(c.Request), c.Outcome, c.Answer)
		}
	}
	for _, r := range o.record.Requests {
		add(r.From, "  %s gets %s, and answers %d", r.Endpoint, cmp.Or(r.DeliveryID, "a test"), r.Status)
	}
	for _, seen := range o.record.Deliveries {
		add(seen.At, "    %s %s", seen.ID, describeDelivery(seen))
	}
	for _, seen := range o.record.Incidents {
		add(seen.At, "    incident %d of %s: open %t, storm %d, %d failed",
			seen.GetId(), seen.GetEndpoint(), seen.GetOpen(), seen.GetStormId(), seen.GetFailed())
	}
	for _, m := range o.record.Messages {
		first, _, _ := strings.Cut(m.Text, "\n")
		add(m.At, "  %s gets %q: %.160s", m.To, m.Kind, first)
	}
	for _, v := range o.violations {
		add(v.At, "VIOLATION: %s: %s", v.Breach, v.Detail)
	}
	slices.SortStableFunc(lines, func(a, b note) int { return a.at.Compare(b.at) })
	return lines
}

func describeEvent(e promises.Event) string {
	text := fmt.Sprintf("a producer sends %s %s, %s, %s", e.Name, e.Payload, strings.ToLower(strings.TrimPrefix(e.Priority.String(), "PRIORITY_")), e.Ref)
	if e.OrderingKey != "" {
		text += ", with the key " + e.OrderingKey
	}
	var receipts []string
	for id, endpoint := range e.Deliveries {
		receipts = append(receipts, endpoint+" as "+id)
	}
	slices.Sort(receipts)
	return text + " → " + cmp.Or(strings.Join(receipts, ", "), "no delivery")
}

func describeRequest(request proto.Message) string {
	name := strings.TrimSuffix(string(proto.MessageName(request).Name()), "Request")
	if _, isFile := request.(*v1.ApplyConfigRequest); isFile {
		return name
	}
	return name + "{" + strings.Join(strings.Fields(prototext.Format(request)), " ") + "}"
}

func describeDelivery(seen promises.DeliverySighting) string {
	d := seen.Delivery
	if d == nil {
		return "is pruned"
	}
	text := fmt.Sprintf("is %s in round %d", strings.ToLower(strings.TrimPrefix(d.GetStatus().String(), "DELIVERY_STATUS_")), d.GetRound())
	if d.GetSlaBreached() {
		text += ", breached"
	}
	if seen.PayloadGone {
		text += ", with no payload"
	}
	if d.GetReason() != "" {
		text += ": " + d.GetReason()
	}
	return text
}

var deliveryID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// timeline is the trace for a person, up to the first violation of a kind: with short IDs, and long runs of failed requests cut.
func (o outcome) timeline(upTo promises.Breach) string {
	const shownOfARun = 8
	short := map[string]string{}
	shorten := func(id string) string {
		short[id] = cmp.Or(short[id], fmt.Sprint("d", len(short)+1))
		return short[id]
	}
	var out strings.Builder
	run := 0
	for _, line := range o.trace() {
		routine := strings.Contains(line.text, ", and answers ") && !strings.HasSuffix(line.text, "200") || strings.Contains(line.text, `"refresh alert"`)
		if routine {
			run++
		} else if run > shownOfARun {
			fmt.Fprintf(&out, "%21s… and %d more like those\n", "", run-shownOfARun)
		}
		if !routine {
			run = 0
		}
		if run <= shownOfARun {
			text := strings.ReplaceAll(strings.TrimRight(deliveryID.ReplaceAllStringFunc(line.text, shorten), " \n"), "\n", "\n"+strings.Repeat(" ", 23))
			fmt.Fprintf(&out, "%s  %s\n", line.at.UTC().Format("Jan _2 15:04:05.000"), text)
		}
		if strings.HasPrefix(line.text, "VIOLATION: "+string(upTo)) {
			break
		}
	}
	return out.String()
}
