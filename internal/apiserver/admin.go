package apiserver

import (
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) RotateKey(ctx context.Context, request *v1.RotateKeyRequest) (*v1.RotateKeyResponse, error) {
	finished, err := s.Keys.Rotate(ctx, callerOf(ctx), webhook.Secret(request.GetKey()))
	return &v1.RotateKeyResponse{Finished: finished}, err
}

func (s *server) FinishKeyRotation(ctx context.Context, _ *v1.FinishKeyRotationRequest) (*v1.FinishKeyRotationResponse, error) {
	return &v1.FinishKeyRotationResponse{}, s.Keys.FinishRotation(ctx, callerOf(ctx))
}

func (s *server) RunChecks(ctx context.Context, _ *v1.RunChecksRequest) (*v1.RunChecksResponse, error) {
	return &v1.RunChecksResponse{Checks: s.Checks(ctx)}, nil
}
