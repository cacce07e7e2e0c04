package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// intake gathers the rows of one transaction's events, to insert them in few statements.
type intake struct {
	*tx
	live  policy.Policy
	taken map[string]intakeOf
	// atOnce is nil without a courier.
	atOnce *atOnce

	events []store.NewEvent
	queued []*delivery.State
	// direct are the deliveries that need no workflow, and may be admitted before they are written.
	direct []*store.Sendable
	// ordered are those with an ordering key, whose places wait for their endpoints' locks.
	ordered []delivery.State
	unsent  []unsent
	refs    []referenced
	// keyed has the deliveries, yet to be written, of each event with an idempotency key.
	keyed map[string][]Accepted
	// byKey has the keys that have been looked up or taken. One that is free has the zero event.
	byKey map[tenantsKey]store.KeyedEvent
}

// unsent is a delivery that has failed before it began.
type unsent struct {
	delivery.State
	told delivery.Told
}

type referenced struct {
	refs webhook.Refs
	ids  []string
}

// intakeOf counts what one transaction takes of one tenant's.
type intakeOf struct{ events, deliveries int }

// newIntake reads at once what the events that are expected will need. courier may be nil.
func (t *tx) newIntake(expected []*arrival, courier Courier) (*intake, error) {
	in := &intake{tx: t, taken: map[string]intakeOf{}, keyed: map[string][]Accepted{}, byKey: map[tenantsKey]store.KeyedEvent{}}
	in.events = make([]store.NewEvent, 0, len(expected))
	topics := make([]store.Topic, len(expected))
	for n, a := range expected {
		topics[n] = store.TopicOf(a.Event)
	}
	reads := []func() error{
		func() (err error) {
			in.live, err = t.livePolicy()
			return err
		},
		func() error { return t.db.LoadSubscribers(topics) },
	}
	reads = append(reads, in.readsOfKeys(expected)...)
	if courier != nil {
		in.atOnce = &atOnce{intake: in, courier: courier, room: courier.Spare(), gates: map[string]*gate{}}
		reads = append(reads, in.atOnce.readsOfLikely(topics)...)
	}
	return in, t.db.Together(reads...)
}

// add takes the nth event. They are a microsecond apart, so that a batch keeps its order in the queue and the log.
func (in *intake) add(a *arrival, n int) (Receipt, error) {
	receipt, err := in.receiptFor(a, in.now.Add(time.Duration(n)*time.Microsecond))
	if err != nil || len(receipt.Deliveries) > 0 {
		return receipt, err
	}
	return in.explainNowhere(a.Event, receipt)
}

func (in *intake) receiptFor(a *arrival, at time.Time) (Receipt, error) {
	if a.IdempotencyKey != "" {
		if receipt, err := in.earlier(a.Event, a.fingerprint); !missing(err) {
			return receipt, err
		}
	}
	subscribers, err := in.db.Subscribers(store.TopicOf(a.Event))
	if err != nil {
		return Receipt{}, err
	}
	if a.Endpoint != "" && len(subscribers) == 0 {
		return Receipt{}, webhook.Reject(webhook.NotFound, "endpoint",
			"there is no endpoint %q %s; check the name and the tenant with: hookgov endpoint list", a.Endpoint, ofTenant(a.Tenant))
	}
	if err := a.conform(in.live); err != nil {
		return Receipt{}, err
	}
	receivers, err := a.sift(subscribers)
	if err != nil {
		return Receipt{}, err
	}
	if err := in.checkLimits(a.Event, sendable(receivers)); err != nil {
		return Receipt{}, err
	}
	in.hear(a.Name, in.live)
	in.observe(func(o Observer) { o.Accepted(a.Event, len(subscribers)) })
	return in.enqueue(a, receivers, at), nil
}

// enqueue gives an event a delivery for each receiver.
func (in *intake) enqueue(a *arrival, receivers []receiver, at time.Time) Receipt {
	event := a.Event
	ids := make([]string, max(1, len(receivers)))
	for n := range ids {
		ids[n] = store.NewID(at)
	}
	slices.Sort(ids)
	row := store.NewEvent{Event: event, ID: ids[0], LastDelivery: ids[len(ids)-1], Fingerprint: a.fingerprint, Stored: a.stored}
	in.addEvent(row, ids, len(receivers) > 0)
	var receipt Receipt
	directBefore := len(in.direct)
	for n, to := range receivers {
		rules := in.live.For(to.settings(event.Tenant))
		d := delivery.New(webhook.DeliveryID(ids[n]), row.ID, to.Name, event, rules, at)
		in.addDelivery(&d, to, event)
		receipt.Deliveries = append(receipt.Deliveries, Accepted{d.ID, d.Endpoint, d.Status})
	}
	if in.atOnce != nil {
		in.atOnce.remember(store.TopicOf(event), in.direct[directBefore:])
	}
	if event.IdempotencyKey != "" {
		in.keyed[row.ID] = receipt.Deliveries
		in.byKey[tenantsKey{event.Tenant, event.IdempotencyKey}] = store.KeyedEvent{ID: row.ID, LastDelivery: row.LastDelivery, Fingerprint: row.Fingerprint}
	}
	soFar := in.taken[event.Tenant]
	in.taken[event.Tenant] = intakeOf{soFar.events + 1, soFar.deliveries + sendable(receivers)}
	return receipt
}

func (in *intake) addEvent(row store.NewEvent, ids []string, wanted bool) {
	kept := wanted || in.live.KeepsUnsubscribed() != 0
	row.Unsubscribed = kept && !wanted
	if !kept { // a row then only remembers the key
		row.Stored = store.StoredPayload{}
	}
	if row.Endpoint != "" || webhook.IsOperational(row.Name) { // no backfill may give it to another endpoint
		row.Name = ""
	}
	if !kept && row.IdempotencyKey == "" {
		return
	}
	in.events = append(in.events, row)
	if len(row.Refs) > 0 { // by which an erasure finds even a bare key
		in.refs = append(in.refs, referenced{row.Refs, ids})
	}
}

func (in *intake) addDelivery(d *delivery.State, to receiver, event webhook.Event) {
	switch {
	case to.filterFailure != "":
		d.ByHandOnly = true
		d.FailUnsent(delivery.FilterFailed + to.filterFailure)
		in.unsent = append(in.unsent, unsent{*d, delivery.Told{Who: delivery.Owner, At: in.now}})
		in.tallies.Count(d)
		failed := d.Public()
		in.observe(func(o Observer) { o.FilterFailed(failed) })
	case to.Disabled:
		d.FailUnsent(delivery.Missed)
		in.tallies.Count(d)
		in.unsent = append(in.unsent, unsent{*d, delivery.Told{Who: delivery.OwnerAlready}})
	case d.OrderingKey != "":
		in.ordered = append(in.ordered, *d)
	case d.Direct:
		content := store.Content{Size: len(event.Payload), Payload: event.Payload, TraceParent: event.TraceParent, TraceState: event.TraceState}
		in.direct = append(in.direct, &store.Sendable{State: *d, Content: content})
	default:
		in.queued = append(in.queued, d)
	}
}

// finish charges the tenants, gives any courier what may go at once, and writes the rows.
func (in *intake) finish() error {
	if err := in.charge(); err != nil {
		return err
	}
	if in.atOnce != nil {
		if err := in.atOnce.admitAll(); err != nil {
			return err
		}
	}
	return in.flush()
}

// flush takes the endpoints' locks before the idempotency keys, and those in one order.
func (in *intake) flush() error {
	ends, err := in.lockLines(in.ordered)
	if err != nil {
		return err
	}
	if !in.oneWriter {
		slices.SortStableFunc(in.events, func(a, b store.NewEvent) int { return cmp.Compare(a.IdempotencyKey, b.IdempotencyKey) })
	}
	for n := range in.events {
		if err := in.db.InsertEvent(&in.events[n]); err != nil {
			return err
		}
	}
	if err := in.insertUnordered(); err != nil {
		return err
	}
	for n := range in.unsent {
		if err := in.end(&in.unsent[n].State, in.unsent[n].told); err != nil {
			return err
		}
	}
	for _, event := range in.refs {
		if err := in.db.InsertRefs(event.refs, event.ids...); err != nil {
			return err
		}
	}
	return in.insertInOrder(in.ordered, ends)
}

func (in *intake) insertUnordered() error {
	for _, d := range in.queued {
		if err := in.db.InsertDelivery(d); err != nil {
			return err
		}
	}
	if len(in.queued) > 0 {
		in.ring(delivery.ViaWorkflow)
	}
	var fed []string
	for _, d := range in.direct {
		if err := in.db.InsertDelivery(&d.State); err != nil {
			return err
		}
		if d.Stage == delivery.Queued {
			fed = append(fed, d.Endpoint)
		}
	}
	in.feed(fed...)
	return nil
}

func (in *intake) explainNowhere(event webhook.Event, receipt Receipt) (Receipt, error) {
	hasEndpoints, err := in.db.HasEndpoints(event.Tenant)
	if err != nil {
		return receipt, err
	}
	subscribers, err := in.db.Subscribers(store.TopicOf(event))
	if err != nil {
		return receipt, err
	}
	whose := ofTenant(event.Tenant)
	switch {
	case !hasEndpoints:
		receipt.Warning = fmt.Sprintf("there is no endpoint %s, so the event goes nowhere; check the tenant with: hookgov endpoint list", whose)
		receipt.UnknownTenant = event.Tenant != ""
	case receipt.Duplicate:
		receipt.Warning = "the event went nowhere when its idempotency key was first used; to send it now, use a new key"
	case len(subscribers) > 0:
		receipt.Warning = fmt.Sprintf("the filter of each endpoint that subscribes to %q turns it down, so it goes nowhere", event.Name)
	default:
		const unsubscribed = "no endpoint subscribes to %q among those %s, so it goes nowhere; see: hookgov endpoint list"
		receipt.Warning = fmt.Sprintf(unsubscribed, event.Name, whose)
	}
	return receipt, nil
}

func ofTenant(tenant string) string {
	if tenant == "" {
		return "without a tenant"
	}
	return fmt.Sprintf("of the tenant %q", tenant)
}

// publish sends an operational event to those of a tenant's endpoints that ask for it, but for the one
// that it is about. No limit refuses it, and no filter is asked, since this is inside a transaction.
// payload is called only if there is someone to send it to.
func publish[Payload any](t *tx, name, tenant, about string, payload func() (Payload, error)) error {
	event := webhook.Event{Name: name, Tenant: tenant, Priority: webhook.High}
	subscribers, err := t.db.Subscribers(store.TopicOf(event))
	if err != nil {
		return err
	}
	var receivers []receiver
	for _, subscriber := range subscribers {
		if subscriber.Name != about {
			receivers = append(receivers, receiver{Subscriber: subscriber})
		}
	}
	if len(receivers) == 0 {
		return nil
	}
	data, err := payload()
	if err != nil {
		return err
	}
	event.Payload, err = json.Marshal(data)
	if err != nil {
		return err
	}
	in, err := t.newIntake(nil, nil)
	if err != nil {
		return err
	}
	in.enqueue(newArrival(event), receivers, t.now)
	t.observe(func(o Observer) { o.Accepted(event, len(receivers)) })
	return in.flush()
}
