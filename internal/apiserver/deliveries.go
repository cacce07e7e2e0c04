package apiserver

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) GetDelivery(ctx context.Context, request *v1.GetDeliveryRequest) (*v1.GetDeliveryResponse, error) {
	id, err := engine.ParseDeliveryID("id", request.GetId())
	if err != nil {
		return nil, err
	}
	delivery, err := s.readDelivery(ctx, id)
	if err != nil {
		return nil, err
	}
	response := &v1.GetDeliveryResponse{Delivery: delivery}
	if !request.GetIncludePayload() && !request.GetIncludeRequest() {
		return response, s.noteAnswersRead(ctx, delivery)
	}
	if err := checkPayload(callerOf(ctx), delivery); err != nil {
		return nil, err
	}
	if err := s.noteRead(ctx, callerOf(ctx), payloadOf(delivery), "read the payload and answers of delivery "+string(id)); err != nil {
		return nil, err
	}
	payload, err := s.Engine.Payload(ctx, callerOf(ctx), id)
	response.PayloadGone = len(payload) == 0
	if request.GetIncludePayload() {
		response.Payload = string(payload)
	}
	if err == nil && request.GetIncludeRequest() {
		response.Request, err = s.requestOf(ctx, delivery, int(request.GetAttempt()), payload)
	}
	return response, err
}

func (s *server) ListDeliveries(ctx context.Context, request *v1.ListDeliveriesRequest) (*v1.ListDeliveriesResponse, error) {
	caller := callerOf(ctx)
	filter, err := s.readFilter(ctx, request.GetFilter())
	if err != nil {
		return nil, err
	}
	page, next, err := readPage(request, checkUUID, func(d webhook.Delivery) string { return string(d.ID) },
		func(after string, limit int) ([]webhook.Delivery, error) {
			return s.Engine.Deliveries(ctx, filter, webhook.DeliveryID(after), limit)
		})
	if err == nil && request.GetPageToken() == "" {
		err = explainNoMatch(filter, len(page))
	}
	return &v1.ListDeliveriesResponse{
		Deliveries:    convertAll(page, func(d webhook.Delivery) *v1.Delivery { return s.deliveryMessage(caller, d, nil) }),
		NextPageToken: next,
	}, err
}

func (s *server) CancelDelivery(ctx context.Context, request *v1.CancelDeliveryRequest) (*v1.CancelDeliveryResponse, error) {
	switch {
	case request.GetFilter() != nil && request.GetId() != "":
		return nil, webhook.Reject(webhook.Invalid, "filter", "cannot go with an id; give one of the two")
	case request.GetFilter() != nil:
		return s.cancelMatching(ctx, request)
	case request.GetDryRun():
		return nil, webhook.Reject(webhook.Invalid, "dry_run", "counts what a filter matches; give one, or leave this out")
	}
	id, err := engine.ParseDeliveryID("id", request.GetId())
	if err != nil {
		return nil, err
	}
	if err := s.Engine.Cancel(ctx, callerOf(ctx), id); err != nil {
		return nil, err
	}
	delivery, err := s.readDelivery(ctx, id)
	if err != nil {
		return nil, err
	}
	return &v1.CancelDeliveryResponse{Delivery: delivery}, s.noteAnswersRead(ctx, delivery)
}

func (s *server) cancelMatching(ctx context.Context, request *v1.CancelDeliveryRequest) (*v1.CancelDeliveryResponse, error) {
	// Judged as it was given, since a tenant's token adds its tenant.
	if proto.Size(request.GetFilter()) == 0 {
		return nil, webhook.Reject(webhook.Invalid, "filter", "is empty; name an endpoint or a tenant or, to cancel everything, the status pending")
	}
	filter, err := s.readFilter(ctx, request.GetFilter())
	if err != nil {
		return nil, err
	}
	canceled, left, err := s.Engine.CancelMatching(ctx, callerOf(ctx), filter, request.GetDryRun())
	return &v1.CancelDeliveryResponse{Canceled: int32(canceled), Remaining: int32(left)}, cmp.Or(err, explainNoMatch(filter, canceled+left))
}

// explainNoMatch refuses a * that is no wildcard only once it has matched nothing, since an event's name may hold one.
func explainNoMatch(filter webhook.Filter, matched int) error {
	if matched > 0 {
		return nil
	}
	return webhook.Within("filter", webhook.CheckEventFilter("event", filter.Event))
}

// readFilter confines the filter to the caller's tenant.
func (s *server) readFilter(ctx context.Context, given *v1.DeliveryFilter) (webhook.Filter, error) {
	caller := callerOf(ctx)
	if caller.Tenant != "" && given.GetIncidentId() != 0 {
		return webhook.Filter{}, webhook.Reject(webhook.NotPermitted, "filter.incident_id", "a token that is bound to a tenant cannot see incidents; filter by endpoint and time")
	}
	tenant, tenantErr := caller.Scope(given.GetTenant())
	status, statusErr := statuses.read("status", given.GetStatus())
	priority, priorityErr := priorities.read("priority", given.GetPriority())
	since, until, periodErr := readPeriod(given.GetSince(), given.GetUntil())
	refs, refsErr := webhook.ParseRefSearch(given.GetRefs())
	err := cmp.Or(refsErr, tenantErr, statusErr, priorityErr, periodErr, s.checkTeam(ctx, given.GetTeam()),
		webhook.CheckOptionalLine("endpoint", given.GetEndpoint(), webhook.MaxEndpointNameBytes),
		webhook.CheckOptionalLine("event", given.GetEvent(), webhook.MaxEventNameBytes))
	return webhook.Filter{
		Endpoint: given.GetEndpoint(), Tenant: tenant, Team: given.GetTeam(), Event: given.GetEvent(), Status: status, Priority: priority,
		Breached: given.GetBreached(), Incident: webhook.IncidentID(given.GetIncidentId()), Refs: refs, Since: since, Until: until,
		Retrying: given.GetRetrying(), Redelivery: webhook.RedeliveryID(given.GetRedeliveryId()), TransformFailed: given.GetTransformFailed(),
	}, webhook.Within("filter", err)
}

func (s *server) readDelivery(ctx context.Context, id webhook.DeliveryID) (*v1.Delivery, error) {
	caller := callerOf(ctx)
	delivery, attempts, err := s.Engine.Delivery(ctx, caller, id)
	for n := range attempts {
		attempts[n].Result = withheldFrom(caller, attempts[n].Result)
	}
	hasDetail := slices.ContainsFunc(attempts, func(a webhook.Attempt) bool { return a.Detail != "" })
	if err != nil || caller.Tenant == "" || !hasDetail {
		return s.deliveryMessage(caller, delivery, attempts), err
	}
	sentTo := map[webhook.ShapeID]engine.Endpoint{}
	for n, attempt := range attempts {
		if _, known := sentTo[attempt.Shape]; !known {
			sentTo[attempt.Shape], err = s.endpointThen(ctx, delivery, attempt)
			if err != nil {
				return nil, err
			}
		}
		attempts[n].Result = resultFor(caller, sentTo[attempt.Shape], attempt.Result)
	}
	return s.deliveryMessage(caller, delivery, attempts), nil
}

// endpointThen is the endpoint as it was for an attempt or, without a record of that, as it is. Of one that is gone, nothing is known.
func (s *server) endpointThen(ctx context.Context, d webhook.Delivery, attempt webhook.Attempt) (engine.Endpoint, error) {
	switch {
	case attempt.Shape != 0:
		shape, err := s.Engine.ShapeOf(ctx, attempt)
		return shape.AsEndpoint(), err
	case d.EndpointGone:
		return engine.Endpoint{}, nil
	}
	return s.Engine.Endpoint(ctx, callerOf(ctx), d.Endpoint)
}

// resultFor keeps from a tenant the addresses of our own network.
func resultFor(caller webhook.Caller, of engine.Endpoint, result webhook.Result) webhook.Result {
	switch {
	case caller.Tenant == "", of.ShowsDetail(result):
	case result.Kind == webhook.EgressRefused:
		result.Detail = "it leads to an address that is not public; use a public one, or ask the operator"
	default:
		result.Detail = ""
	}
	return withheldFrom(caller, result)
}

func (s *server) deliveryMessage(caller webhook.Caller, d webhook.Delivery, attempts []webhook.Attempt) *v1.Delivery {
	message := &v1.Delivery{
		Id: string(d.ID), Endpoint: d.Endpoint, Tenant: d.Tenant, Event: d.Event, Priority: priorities[d.Priority],
		Status: statuses[d.Status], Reason: d.Reason, SlaBreached: d.Breached, OrderingKey: d.OrderingKey, Refs: d.Refs,
		Round: int32(d.Round), AttemptsSpent: int32(d.Spent), Attempts: convertAll(attempts, attemptMessage),
		AcceptedAt: stamp(d.AcceptedAt), Deadline: stamp(d.Deadline), FinishedAt: stamp(d.FinishedAt), NextAttemptAt: stamp(d.NextAttemptAt),
		LastResult: string(d.LastResult), LastStatusCode: int32(d.LastStatusCode), EndpointGone: d.EndpointGone, MayBeResent: d.MayBeResent,
	}
	message.MoreAttempts = len(attempts) == engine.MaxAttemptsListed
	if caller.Tenant == "" && !caller.NoPayloads { // the Temporal UI shows every tenant's workflows
		message.WorkflowUrl, message.HistoryExpired = s.Links.Delivery(d), s.Links.HistoryIsGone(d)
	}
	return message
}

func attemptMessage(a webhook.Attempt) *v1.Attempt {
	return &v1.Attempt{
		Round: int32(a.Round), Number: int32(a.Number), Probe: a.Probe, StartedAt: stamp(a.StartedAt), Duration: durationpb.New(a.Duration),
		Result: string(a.Kind), StatusCode: int32(a.StatusCode), Detail: a.Detail, Response: a.Response, Truncated: a.Truncated,
		Sequence: int32(a.Sequence),
	}
}
