package sim

import (
	"context"
	"errors"
	"path"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
)

var (
	background = context.Background()

	operator = webhook.Caller{Name: "an operator", Role: webhook.Operator}
	onCall   = webhook.Caller{Name: "on-call", Role: webhook.Responder}
	// teamsOnCall may act only for the team that is paged with keys of its own.
	teamsOnCall = webhook.Caller{Name: "payments' on-call", Role: webhook.Responder, Narrowing: webhook.Narrowing{Teams: []string{pagedTeam}}}
	producer    = webhook.Caller{Name: "a producer", Role: webhook.Producer}

	errUnanswered = errors.New("the call was not answered")
)

const customerName = "a customer"

func customer(tenant string) webhook.Caller {
	return webhook.Caller{Name: customerName, Role: webhook.Operator, Tenant: tenant}
}

// api is the generated clients.
type api struct {
	v1.AdminServiceClient
	v1.CircuitServiceClient
	v1.ConfigServiceClient
	v1.DeliveryServiceClient
	v1.EndpointServiceClient
	v1.IncidentServiceClient
}

func apiOver(conn grpc.ClientConnInterface) api {
	return api{
		v1.NewAdminServiceClient(conn), v1.NewCircuitServiceClient(conn), v1.NewConfigServiceClient(conn),
		v1.NewDeliveryServiceClient(conn), v1.NewEndpointServiceClient(conn), v1.NewIncidentServiceClient(conn),
	}
}

// reader is for the watcher, whose calls are not part of the story.
func (w *world) reader() api { return apiOver(w.front.api.As(operator)) }

// as is for a person. Each call is recorded with what came of it, so most operations need not look at that.
func (w *world) as(caller webhook.Caller) api { return apiOver(line{world: w, caller: caller}) }

// line takes each call to a worker, which has the API too, or to the front if none is fit.
type line struct {
	grpc.ClientConnInterface
	*world
	caller webhook.Caller
	// key, if set, is each call's Idempotency-Key.
	key webhook.Secret
	// done says that a call with the key was answered, so another asks for nothing, and is left out of the record.
	done bool
}

// invokeOnce is what the API does with an Idempotency-Key.
func (l line) invokeOnce(ctx context.Context, server *process, procedure string, request, response proto.Message) error {
	reply, _, err := server.engine.Once(ctx, l.key, []byte(procedure), func(ctx context.Context) ([]byte, error) {
		if err := server.api.As(l.caller).Invoke(ctx, procedure, request, response); err != nil {
			return nil, err
		}
		return proto.Marshal(response)
	})
	if errors.Is(err, engine.ErrUnderWay) { // where the API would wait, and then refuse
		return webhook.Reject(webhook.Conflict, "", "%v", err)
	}
	if err != nil {
		return err
	}
	return proto.Unmarshal(reply, response)
}

func (l line) Invoke(ctx context.Context, procedure string, request, response any, _ ...grpc.CallOption) error {
	server := l.front
	if fit := l.fitWorkers(); len(fit) > 0 {
		server = pick(l.chance, fit)
	}
	l.watch()
	defer l.watch()
	if l.done {
		return l.invokeOnce(ctx, server, procedure, request.(proto.Message), response.(proto.Message))
	}
	at := len(l.record.Calls)
	call := promises.Call{By: l.caller.Name, Tenant: l.caller.Tenant, Teams: l.caller.Teams, Request: proto.CloneOf(request.(proto.Message)), Outcome: promises.Done}
	call.From = time.Now()
	l.record.Calls = append(l.record.Calls, call)

	var err error
	if l.key != "" {
		err = l.invokeOnce(ctx, server, procedure, request.(proto.Message), response.(proto.Message))
	} else {
		err = server.api.As(l.caller).Invoke(ctx, procedure, request, response)
	}
	call.To = time.Now()
	switch {
	case err == nil && !server.dead:
		l.procedures[path.Base(procedure)]++
	case errors.As(err, new(*webhook.Rejection)) && !server.dead:
		call.Outcome = promises.Refused
		call.Answer = err.Error()
	default:
		call.Outcome = promises.Unanswered
		l.expectNoError(path.Base(procedure), err)
		err = errUnanswered
	}
	l.record.Calls[at] = call
	return err
}

// owner is whoever looks after the step's endpoint: mostly its customer if it has one, and now and then another customer.
func (d *doing) owner() webhook.Caller {
	tenant := d.tenantOf(d.endpoint)
	switch luck := d.dice.IntN(20); {
	case luck == 0:
		return customer("stranger")
	case tenant != "" && luck == 1:
		return webhook.Caller{Name: customerName + ", through the company's backend", Role: webhook.Portal, Tenant: tenant}
	case luck == 19:
		return teamsOnCall
	case tenant != "" && luck < 14:
		return customer(tenant)
	}
	return operator
}
