package sim

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
)

const (
	pending   = v1.DeliveryStatus_DELIVERY_STATUS_PENDING
	delivered = v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED
	failed    = v1.DeliveryStatus_DELIVERY_STATUS_FAILED
)

// watcher asks the API about each thing as it changes, and has the latest answers. The store only tells it what to ask about.
type watcher struct {
	deliveries map[string]*v1.Delivery
	incidents  map[int64]*v1.Incident
	// endpoints and setups keep those that are gone.
	endpoints map[string]*v1.Endpoint
	setups    map[string]promises.Setup
	// files are by revision. applying is the last that was sent.
	files          map[int64]policyFile
	live, applying policyFile
}

// triggers note what has changed, in a table that only this connection has.
const triggers = `
CREATE TEMP TABLE changed (kind TEXT, id TEXT);
CREATE TEMP TRIGGER a AFTER INSERT ON deliveries BEGIN INSERT INTO changed VALUES ('delivery', new.id); END;
CREATE TEMP TRIGGER b AFTER DELETE ON deliveries BEGIN INSERT INTO changed VALUES ('delivery', old.id); END;
CREATE TEMP TRIGGER c AFTER UPDATE OF status, sla, priority, tenant ON deliveries BEGIN INSERT INTO changed VALUES ('delivery', new.id); END;
CREATE TEMP TRIGGER d AFTER UPDATE OF content ON events BEGIN
	INSERT INTO changed SELECT 'delivery', id FROM deliveries WHERE event_id = new.id; END;
CREATE TEMP TRIGGER e AFTER DELETE ON events BEGIN INSERT INTO changed SELECT 'delivery', id FROM deliveries WHERE event_id = old.id; END;
CREATE TEMP TRIGGER f AFTER INSERT ON incidents BEGIN INSERT INTO changed VALUES ('incident', new.id); END;
CREATE TEMP TRIGGER g AFTER UPDATE ON incidents WHEN (old.resolved_at, old.storm_id, old.failed) <> (new.resolved_at, new.storm_id, new.failed)
	BEGIN INSERT INTO changed VALUES ('incident', new.id); END;
CREATE TEMP TRIGGER h AFTER INSERT ON endpoints BEGIN INSERT INTO changed VALUES ('endpoint', ''); END;
CREATE TEMP TRIGGER i AFTER UPDATE OF removed ON endpoints BEGIN INSERT INTO changed VALUES ('endpoint', ''); END;
CREATE TEMP TRIGGER j AFTER UPDATE ON endpoints WHEN (old.pause_reason, old.forced, old.disabled_at, old.window_from, old.window_until)
	<> (new.pause_reason, new.forced, new.disabled_at, new.window_from, new.window_until) BEGIN INSERT INTO changed VALUES ('endpoint', ''); END;
CREATE TEMP TRIGGER k AFTER INSERT ON revisions BEGIN INSERT INTO changed VALUES ('a revision', ''), ('endpoint', ''); END`

func (w *world) startWatching() {
	w.watcher = watcher{
		deliveries: map[string]*v1.Delivery{}, incidents: map[int64]*v1.Incident{},
		endpoints: map[string]*v1.Endpoint{}, setups: map[string]promises.Setup{}, files: map[int64]policyFile{},
	}
	if w.scenario.studied {
		return
	}
	_, err := w.disk.exec(triggers)
	require.NoError(w.t, err)
}

func (w *world) watch() {
	if w.scenario.studied {
		return
	}
	changed, err := w.disk.query(`SELECT DISTINCT kind, id FROM changed ORDER BY kind, id`)
	require.NoError(w.t, err)
	if len(changed.rows) == 0 {
		return
	}
	_, err = w.disk.exec(`DELETE FROM changed`)
	require.NoError(w.t, err)
	for _, row := range changed.rows {
		switch id := row[1].(string); row[0] {
		case "a revision":
			w.seeRevision()
		case "delivery":
			w.seeDelivery(id)
		case "endpoint":
			w.seeEndpoints()
		case "incident":
			number, _ := strconv.ParseInt(id, 10, 64)
			w.seeIncident(number)
		}
	}
}

func (w *world) seeDelivery(id string) {
	found, err := w.reader().GetDelivery(background, &v1.GetDeliveryRequest{Id: id, IncludePayload: true})
	w.deliveries[id] = found.GetDelivery()
	if webhook.Rejected(err, webhook.NotFound) {
		delete(w.deliveries, id)
	} else {
		w.expectNoError("GetDelivery", err)
	}
	seen := promises.DeliverySighting{At: time.Now(), ID: id, Delivery: found.GetDelivery(), Payload: found.GetPayload(), PayloadGone: found.GetPayloadGone()}
	w.record.Deliveries = append(w.record.Deliveries, seen)
}

func (w *world) seeIncident(id int64) {
	found, err := w.reader().GetIncident(background, &v1.GetIncidentRequest{Id: id, WithoutMembers: true})
	if webhook.Rejected(err, webhook.NotFound) { // it has just been pruned
		return
	}
	w.expectNoError("GetIncident", err)
	filter := &v1.DeliveryFilter{IncidentId: id, Status: failed}
	listed, err := w.reader().ListDeliveries(background, &v1.ListDeliveriesRequest{Filter: filter, PageSize: 1000})
	w.expectNoError("ListDeliveries", err)
	w.incidents[id] = found.GetIncident()
	seen := promises.IncidentSighting{At: time.Now(), Incident: found.GetIncident(), ListedFailed: len(listed.GetDeliveries())}
	w.record.Incidents = append(w.record.Incidents, seen)
}

// seeReport asks for that of the last day.
func (w *world) seeReport() {
	report, err := w.reader().GetReport(background, &v1.GetReportRequest{Until: timestamppb.New(time.Now().Add(-time.Minute))})
	w.expectNoError("GetReport", err)
	w.record.Reports = append(w.record.Reports, report)
}

func (w *world) seeRevision() {
	found, err := w.reader().ListRevisions(background, &v1.ListRevisionsRequest{})
	require.NoError(w.t, err)
	live := found.GetRevisions()[0]
	w.live = w.applying
	if live.GetRestores() != 0 {
		w.live = w.files[live.GetRestores()]
	}
	w.files[live.GetNumber()] = w.live
	if known := w.record.Expectations; len(known) == 0 || known[len(known)-1].Every != w.live.expectEvery {
		w.record.Expectations = append(w.record.Expectations, promises.Expectation{From: time.Now(), Event: eventNames[1], Every: w.live.expectEvery})
	}
}

func (w *world) seeEndpoints() {
	found, err := w.reader().ListEndpoints(background, &v1.ListEndpointsRequest{})
	require.NoError(w.t, err)
	listed := map[string]bool{}
	for _, e := range found.GetEndpoints() {
		listed[e.GetName()] = true
		w.endpoints[e.GetName()] = e
	}
	for _, name := range slices.Sorted(maps.Keys(w.endpoints)) {
		setup := w.setupOf(w.endpoints[name])
		setup.Gone = !listed[name]
		setup.From = w.setups[name].From
		if !reflect.DeepEqual(setup, w.setups[name]) {
			setup.From = time.Now()
			w.setups[name] = setup
			w.record.Setups = append(w.record.Setups, setup)
		}
	}
}

func (w *world) setupOf(e *v1.Endpoint) promises.Setup {
	setup := promises.Setup{
		Endpoint: e.GetName(), Tenant: e.GetTenant(), Team: e.GetTeam(), URL: e.GetUrl(), Events: e.GetEvents(), Contacts: e.GetContacts(), Rules: w.live.rulesFor(e),
		Holds: promises.Holds{
			Paused: e.GetPaused(), Forced: e.GetCircuitForced(), Disabled: e.GetDisabledAt() != nil,
			Retired: strings.HasPrefix(e.GetPauseReason(), "retired"), PausedByTenant: strings.HasPrefix(e.GetPauseReason(), "paused by "+customerName),
		},
	}
	setup.Transform = transformOf(e)
	if e.GetFilter() != "" {
		setup.MinAmount = minAmount
	}
	if e.GetMaintenanceUntil() != nil {
		setup.Window = promises.Span{From: e.GetMaintenanceFrom().AsTime(), To: e.GetMaintenanceUntil().AsTime()}
	}
	return setup
}

// The rest is what people look up before they act.

func (w *world) existing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.setups)), func(name string) bool { return w.setups[name].Gone })
}

func (w *world) tenantOf(endpoint string) string {
	if setup, known := w.setups[endpoint]; known {
		return setup.Tenant
	}
	return firstTenant(endpoint)
}

// backsOff reports whether its probes come ever less often.
func (w *world) backsOff(endpoint string) bool { return profileOf(w.endpoints[endpoint]) != "default" }

// known lists the deliveries with a status, to one endpoint or, given none, to any.
func (w *world) known(status v1.DeliveryStatus, endpoint string) (ids []string) {
	for id, d := range w.deliveries {
		if d.GetStatus() == status && d.GetEndpoint() == cmp.Or(endpoint, d.GetEndpoint()) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (w *world) openIncidents() (open []*v1.Incident) {
	for _, id := range slices.Sorted(maps.Keys(w.incidents)) {
		if w.incidents[id].GetOpen() {
			open = append(open, w.incidents[id])
		}
	}
	return open
}

// lastRedelivery is its ID. The API does not list them.
func (w *world) lastRedelivery() int64 {
	found, err := w.disk.query(`SELECT last_redelivery FROM counters`)
	require.NoError(w.t, err)
	return found.rows[0][0].(int64)
}

// readAudit takes the whole log, which is kept for longer than any run.
func (w *world) readAudit() {
	request := &v1.ListAuditEntriesRequest{PageSize: 1000}
	for {
		listed, err := w.reader().ListAuditEntries(background, request)
		require.NoError(w.t, err)
		w.record.Audit = append(w.record.Audit, listed.GetEntries()...)
		request.PageToken = listed.GetNextPageToken()
		if request.GetPageToken() == "" {
			return
		}
	}
}
