package apiserver

import (
	"cmp"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
)

// enum pairs the values of a proto enum with ours. Unspecified is our zero value.
type enum[Ours comparable, Wire ~int32] map[Ours]Wire

var (
	priorities = enum[webhook.Priority, v1.Priority]{
		webhook.Critical: v1.Priority_PRIORITY_CRITICAL,
		webhook.High:     v1.Priority_PRIORITY_HIGH,
		webhook.Normal:   v1.Priority_PRIORITY_NORMAL,
		webhook.Low:      v1.Priority_PRIORITY_LOW,
	}
	statuses = enum[webhook.Status, v1.DeliveryStatus]{
		webhook.Pending:   v1.DeliveryStatus_DELIVERY_STATUS_PENDING,
		webhook.Delivered: v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED,
		webhook.Failed:    v1.DeliveryStatus_DELIVERY_STATUS_FAILED,
		webhook.Canceled:  v1.DeliveryStatus_DELIVERY_STATUS_CANCELED,
	}
	roles = enum[webhook.Role, v1.Role]{
		webhook.Producer:  v1.Role_ROLE_PRODUCER,
		webhook.Viewer:    v1.Role_ROLE_VIEWER,
		webhook.Operator:  v1.Role_ROLE_OPERATOR,
		webhook.Responder: v1.Role_ROLE_RESPONDER,
		webhook.Portal:    v1.Role_ROLE_PORTAL,
	}
	redeliveryStates = enum[webhook.RedeliveryState, v1.RedeliveryState]{
		webhook.RedeliveryRunning:  v1.RedeliveryState_REDELIVERY_STATE_RUNNING,
		webhook.RedeliveryDone:     v1.RedeliveryState_REDELIVERY_STATE_DONE,
		webhook.RedeliveryCanceled: v1.RedeliveryState_REDELIVERY_STATE_CANCELED,
	}
	circuitStates = enum[breaker.State, v1.CircuitState]{
		breaker.Closed:   v1.CircuitState_CIRCUIT_STATE_CLOSED,
		breaker.Open:     v1.CircuitState_CIRCUIT_STATE_OPEN,
		breaker.HalfOpen: v1.CircuitState_CIRCUIT_STATE_HALF_OPEN,
	}
	endpointStates = enum[delivery.Condition, v1.EndpointState]{
		delivery.ConditionActive:          v1.EndpointState_ENDPOINT_STATE_ACTIVE,
		delivery.ConditionFailing:         v1.EndpointState_ENDPOINT_STATE_FAILING,
		delivery.ConditionCircuitHalfOpen: v1.EndpointState_ENDPOINT_STATE_CIRCUIT_HALF_OPEN,
		delivery.ConditionCircuitOpen:     v1.EndpointState_ENDPOINT_STATE_CIRCUIT_OPEN,
		delivery.ConditionMaintenance:     v1.EndpointState_ENDPOINT_STATE_MAINTENANCE,
		delivery.ConditionCircuitForced:   v1.EndpointState_ENDPOINT_STATE_CIRCUIT_FORCED,
		delivery.ConditionPaused:          v1.EndpointState_ENDPOINT_STATE_PAUSED,
		delivery.ConditionDisabled:        v1.EndpointState_ENDPOINT_STATE_DISABLED,
	}
	owners = enum[webhook.Owner, v1.EndpointOwner]{
		webhook.OwnedByFile: v1.EndpointOwner_ENDPOINT_OWNER_FILE,
		webhook.OwnedByAPI:  v1.EndpointOwner_ENDPOINT_OWNER_API,
	}
)

func (e enum[Ours, Wire]) read(field string, value Wire) (Ours, error) {
	var unset Ours
	if value == 0 {
		return unset, nil
	}
	for ours, wire := range e {
		if wire == value {
			return ours, nil
		}
	}
	return unset, webhook.Reject(webhook.Invalid, field, "%d is not one of its values; use a name from the API's definition, or 1 to %d", int32(value), len(e))
}

// readPeriod returns the zero time for an end that is not given.
func readPeriod(since, until *timestamppb.Timestamp) (from, to time.Time, err error) {
	from, sinceErr := readTime("since", since)
	to, untilErr := readTime("until", until)
	err = cmp.Or(sinceErr, untilErr)
	if err == nil && until != nil && from.After(to) {
		err = webhook.Reject(webhook.Invalid, "since", "is after until; swap them")
	}
	return from, to, err
}

func readTime(field string, stamp *timestamppb.Timestamp) (time.Time, error) {
	if stamp == nil {
		return time.Time{}, nil
	}
	if !stamp.IsValid() || stamp.GetSeconds() < 0 {
		return time.Time{}, webhook.Reject(webhook.Invalid, field, "is out of range; use a year from 1970 to 9999")
	}
	return stamp.AsTime(), nil
}

// durationRange is what a field takes, and its value where it is left out.
type durationRange struct{ least, unset, most time.Duration }

func (r durationRange) read(field string, given *durationpb.Duration) (time.Duration, error) {
	if given == nil {
		return r.unset, nil
	}
	length := given.AsDuration()
	if !given.IsValid() || length < r.least || length > r.most {
		return 0, webhook.Reject(webhook.Invalid, field, "is out of range; use %s to %s", webhook.FormatDuration(r.least), webhook.FormatDuration(r.most))
	}
	return length, nil
}

// stamp leaves the zero time unset.
func stamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func convertAll[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

type pageRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

// readPage fetches one row more than was asked for, so that the last page has no token. The
// token is the key of the page's last row, so one that is not a key, as parse reads them, is refused.
func readPage[Row any](request pageRequest, parse func(string) error, key func(Row) string, fetch func(after string, limit int) ([]Row, error)) (rows []Row, nextToken string, err error) {
	switch size, token := request.GetPageSize(), request.GetPageToken(); {
	case token != "" && parse(token) != nil:
		return nil, "", errPageToken
	case size < 0 || size > maxPageSize:
		return nil, "", webhook.Reject(webhook.Invalid, "page_size", "is %d; ask for 1 to %d, and page with page_token", size, maxPageSize)
	}
	wanted := cmp.Or(int(request.GetPageSize()), defaultPageSize)
	rows, err = fetch(request.GetPageToken(), wanted+1)
	if err != nil || len(rows) <= wanted {
		return rows, "", err
	}
	return rows[:wanted], key(rows[wanted-1]), nil
}

var errPageToken = webhook.Reject(webhook.Invalid, "page_token", "is not one that this call gave out; send its next_page_token, or none")

// checkUUID takes only the spelling that IDs are stored in.
func checkUUID(text string) error {
	if id, err := uuid.Parse(text); err != nil || id.String() != text {
		return errPageToken
	}
	return nil
}
