package apiserver

import (
	"context"
	"maps"
	"slices"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) PreviewRollBack(ctx context.Context, request *v1.PreviewRollBackRequest) (*v1.PreviewRollBackResponse, error) {
	preview, err := s.Engine.PreviewRollBack(ctx, callerOf(ctx), request.GetFrom(), request.GetTo(), webhook.IncidentID(request.GetIncidentId()))
	return &v1.PreviewRollBackResponse{
		LiveRevision: preview.Live, Restores: preview.Restores, Diff: preview.Diff,
		RemovedEndpoints: preview.Removes, Damage: damageMessage(preview.Damage),
	}, err
}

func (s *server) RollBackConfig(ctx context.Context, request *v1.RollBackConfigRequest) (*v1.RollBackConfigResponse, error) {
	revision, err := s.Engine.RollBack(ctx, callerOf(ctx), request.GetFrom(), request.GetTo())
	return &v1.RollBackConfigResponse{Revision: revisionMessage(revision)}, err
}

func (s *server) RedeliverRevision(ctx context.Context, request *v1.RedeliverRevisionRequest) (*v1.RedeliverRevisionResponse, error) {
	damage, begun, err := s.Engine.RedeliverRevision(ctx, callerOf(ctx), request.GetRevision(), request.GetDryRun())
	return &v1.RedeliverRevisionResponse{Damage: damageMessage(damage), RedeliveryId: int64(begun.ID)}, err
}

func damageMessage(d engine.Damage) *v1.Damage {
	return &v1.Damage{Failed: int32(d.Failed), Missed: int32(d.Missed), MoreMissed: d.More, Endpoints: slices.Sorted(maps.Keys(d.At))}
}
