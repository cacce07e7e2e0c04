package apiserver

import (
	"context"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) ListCircuits(ctx context.Context, request *v1.ListCircuitsRequest) (*v1.ListCircuitsResponse, error) {
	page, next, err := readPage(request, webhook.CheckEndpointName, func(c engine.EndpointCircuit) string { return c.Endpoint },
		func(after string, limit int) ([]engine.EndpointCircuit, error) {
			return s.Engine.Circuits(ctx, callerOf(ctx).Tenant, after, limit)
		})
	return &v1.ListCircuitsResponse{
		Circuits: convertAll(page, func(c engine.EndpointCircuit) *v1.Circuit {
			return circuitMessage(c.Endpoint, c.EndpointState, s.Now())
		}),
		NextPageToken: next,
	}, err
}

func (s *server) ForceOpenCircuit(ctx context.Context, request *v1.ForceOpenCircuitRequest) (*v1.ForceOpenCircuitResponse, error) {
	endpoint, err := s.Engine.ForceOpen(ctx, callerOf(ctx), request.GetEndpoint())
	return &v1.ForceOpenCircuitResponse{Circuit: circuitMessage(endpoint.Name, endpoint.EndpointState, s.Now())}, err
}

func (s *server) ReleaseCircuit(ctx context.Context, request *v1.ReleaseCircuitRequest) (*v1.ReleaseCircuitResponse, error) {
	endpoint, err := s.Engine.Release(ctx, callerOf(ctx), request.GetEndpoint())
	return &v1.ReleaseCircuitResponse{Circuit: circuitMessage(endpoint.Name, endpoint.EndpointState, s.Now())}, err
}

func circuitMessage(endpoint string, state delivery.EndpointState, now time.Time) *v1.Circuit {
	return &v1.Circuit{
		Endpoint: endpoint, State: circuitStates[state.Circuit.State(now)], Forced: state.Circuit.Forced,
		Failures: int32(state.Circuit.Failures), ProbeAt: stamp(state.Circuit.ProbeAt), LastSuccessAt: stamp(state.LastSuccessAt),
	}
}
