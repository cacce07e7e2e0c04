package apiserver

import (
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/store"
)

func (s *server) ListAuditEntries(ctx context.Context, request *v1.ListAuditEntriesRequest) (*v1.ListAuditEntriesResponse, error) {
	if err := checkPageToken(request.GetPageToken(), checkUUID); err != nil {
		return nil, err
	}
	page, next, err := readPage(request.GetPageSize(),
		func(e store.AuditEntry) string { return e.ID },
		func(limit int) ([]store.AuditEntry, error) {
			return s.Store.AuditLog(ctx, request.GetPageToken(), limit)
		})
	return &v1.ListAuditEntriesResponse{
		Entries: convertAll(page, func(e store.AuditEntry) *v1.AuditEntry {
			return &v1.AuditEntry{At: stamp(e.At), Actor: e.Actor, Action: e.Action}
		}),
		NextPageToken: next,
	}, err
}

func (s *server) RunChecks(ctx context.Context, _ *v1.RunChecksRequest) (*v1.RunChecksResponse, error) {
	if s.Checks == nil {
		return &v1.RunChecksResponse{}, nil
	}
	return &v1.RunChecksResponse{Checks: s.Checks(ctx)}, nil
}
