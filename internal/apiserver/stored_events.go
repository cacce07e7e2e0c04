package apiserver

import (
	"cmp"
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) Backfill(ctx context.Context, request *v1.BackfillRequest) (*v1.BackfillResponse, error) {
	since, until, err := readPeriod(request.GetSince(), request.GetUntil())
	if request.GetSince() == nil {
		err = webhook.Reject(webhook.Invalid, "since", "is missing; say how far back to go")
	}
	if err := cmp.Or(err, checkEventToken(request.GetPageToken())); err != nil {
		return nil, err
	}
	backfill := engine.Backfill{Endpoint: request.GetEndpoint(), Since: since, Until: until, DryRun: request.GetDryRun()}
	done, err := s.Engine.Backfill(ctx, callerOf(ctx), backfill, request.GetPageToken())
	return &v1.BackfillResponse{
		Queued: int32(done.Queued), AlreadyHad: int32(done.Had), PayloadGone: int32(done.Gone), FilterFailed: int32(done.FilterFailed), NextPageToken: done.Next,
	}, err
}

func (s *server) Erase(ctx context.Context, request *v1.EraseRequest) (*v1.EraseResponse, error) {
	what := engine.Erasure{Ref: request.GetRef(), Tenant: request.GetTenant(), DryRun: request.GetDryRun()}
	var err error
	if what.Ref != "" {
		_, err = webhook.ParseRefs([]string{what.Ref})
	} else if what.Tenant == "" {
		err = webhook.Reject(webhook.Invalid, "ref", "or else tenant must say whose events to erase; give one, or both")
	}
	if err := cmp.Or(err, webhook.CheckTenant(what.Tenant), checkEventToken(request.GetPageToken())); err != nil {
		return nil, err
	}
	ctx, stop := s.untilStop(ctx)
	defer stop()
	done, err := s.Engine.Erase(ctx, callerOf(ctx), what, request.GetPageToken())
	return &v1.EraseResponse{
		Events: int32(done.Events), Deliveries: int32(done.Deliveries), Canceled: int32(done.Canceled), AlreadyErased: int32(done.Earlier), NextPageToken: done.Next,
	}, err
}

func checkEventToken(token string) error {
	if token == "" {
		return nil
	}
	return checkUUID(token)
}
