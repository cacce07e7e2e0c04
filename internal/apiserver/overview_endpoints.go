package apiserver

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
)

const (
	worstInOverview = 10
	worstInList     = 100
	listedWarnings  = 10
	// scanPage is how many rows are read at once, where all of them are needed.
	scanPage = 2000
)

func (s *server) ListWorstEndpoints(ctx context.Context, request *v1.ListWorstEndpointsRequest) (*v1.ListWorstEndpointsResponse, error) {
	if err := s.checkTeam(ctx, request.GetTeam()); err != nil {
		return nil, err
	}
	ranking, err := s.rankEndpoints(ctx, engine.Scope{Team: request.GetTeam()}, request.GetNameContains(), worstInList)
	return &v1.ListWorstEndpointsResponse{Endpoints: ranking}, err
}

func (o *overview) readEndpoints(ctx context.Context) error {
	ranking, err := o.rankEndpoints(ctx, o.scope, "", worstInOverview)
	o.response.Endpoints = ranking
	return err
}

type rankedEndpoint struct {
	engine.EndpointCircuit
	urgency int
}

// group puts our own troubled endpoints first, then customers', then the rest.
func (e rankedEndpoint) group() int {
	switch {
	case e.urgency == 0:
		return 2
	case e.Customer:
		return 1
	default:
		return 0
	}
}

func worstFirst(a, b rankedEndpoint) int {
	return cmp.Or(cmp.Compare(a.group(), b.group()), cmp.Compare(b.urgency, a.urgency), strings.Compare(a.Endpoint, b.Endpoint))
}

// rankEndpoints keeps only the worst few in memory, however many there are.
func (s *server) rankEndpoints(ctx context.Context, scope engine.Scope, containing string, limit int) (*v1.EndpointRanking, error) {
	now := s.Now()
	ranking := &v1.EndpointRanking{}
	var worst []rankedEndpoint
	err := s.scanEndpoints(ctx, scope, containing, func(row engine.EndpointCircuit) {
		row.Customer = row.Customer && scope.Endpoint == ""
		next := rankedEndpoint{row, row.Urgency(now)}
		ranking.Total++
		if next.urgency > 0 {
			ranking.Troubled++
		}
		if next.urgency > 0 && next.Customer {
			ranking.TroubledCustomers++
		}
		warnings := warningMessages(row.Endpoint, row.Watch, now, func(w delivery.Warning) bool { return w.ForTeam || scope.Endpoint != "" })
		ranking.WarningsTotal += int32(len(warnings))
		ranking.Warnings = append(ranking.Warnings, warnings[:min(len(warnings), listedWarnings-len(ranking.GetWarnings()))]...)
		if at, _ := slices.BinarySearchFunc(worst, next, worstFirst); at < limit {
			worst = slices.Insert(worst[:min(len(worst), limit-1)], at, next)
		}
	})
	ranking.Worst = convertAll(worst, func(e rankedEndpoint) *v1.RankedEndpoint { return e.message(now) })
	return ranking, err
}

// scanEndpoints visits those in scope whose names contain a text.
func (s *server) scanEndpoints(ctx context.Context, scope engine.Scope, containing string, visit func(engine.EndpointCircuit)) error {
	containing = strings.ToLower(containing)
	after := ""
	for {
		rows, err := s.Engine.Circuits(ctx, "", after, scanPage)
		if err != nil {
			return err
		}
		for _, row := range rows {
			inScope := (scope.Endpoint == "" || row.Endpoint == scope.Endpoint) && (scope.Team == "" || row.Team == scope.Team)
			if inScope && strings.Contains(strings.ToLower(row.Endpoint), containing) {
				visit(row)
			}
			after = row.Endpoint
		}
		if len(rows) < scanPage || scope.Endpoint != "" && after >= scope.Endpoint {
			return nil
		}
	}
}

func (e rankedEndpoint) message(now time.Time) *v1.RankedEndpoint {
	condition := e.Condition(now)
	message := &v1.RankedEndpoint{
		Name: e.Endpoint, State: endpointStates[condition], Circuit: circuitMessage(e.Endpoint, e.EndpointState, now),
		Team: e.Team, Customer: e.Customer, IncidentId: int64(e.Incident), PauseReason: e.PauseReason,
	}
	if condition == delivery.ConditionMaintenance {
		message.MaintenanceUntil = stamp(e.Window.Until)
	}
	return message
}
