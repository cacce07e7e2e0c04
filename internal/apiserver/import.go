package apiserver

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) ImportEndpoints(ctx context.Context, request *v1.ImportEndpointsRequest) (*v1.ImportEndpointsResponse, error) {
	caller, given := callerOf(ctx), request.GetEndpoints()
	if err := checkImportSize(len(given)); err != nil {
		return nil, err
	}
	var sound []engine.Incoming
	var places []int
	problems, named := map[int]error{}, map[string]bool{}
	for n, portable := range given {
		spec, err := readPortable(caller, portable)
		if err == nil && named[spec.Name] {
			err = webhook.Reject(webhook.Invalid, "name", "%q is used twice; give each endpoint its own", spec.Name)
		}
		named[spec.Name] = true
		if err != nil {
			problems[n] = err
			continue
		}
		places = append(places, n)
		sound = append(sound, engine.Incoming{
			Endpoint: spec, Paused: portable.GetEndpoint().GetPaused(), PauseReason: portable.GetEndpoint().GetPauseReason(), Disabled: portable.GetDisabled(),
		})
	}
	// The rest are tried all the same, so that one reply has every problem.
	dryRun := request.GetDryRun() || len(problems) > 0
	how := engine.Import{Update: request.GetUpdate(), OwnURLs: request.GetOwnUrls(), DryRun: dryRun}
	done, err := s.Engine.ImportEndpoints(ctx, caller, sound, how)
	for n, refusal := range done.Refusals {
		problems[places[n]] = refusal
	}
	if len(problems) == 0 {
		return &v1.ImportEndpointsResponse{
			Created: int32(done.Created), Updated: int32(done.Updated), Unchanged: int32(done.Unchanged), Changes: convertAll(done.Changes, strings.TrimSpace),
		}, err
	}
	return &v1.ImportEndpointsResponse{Problems: convertAll(slices.Sorted(maps.Keys(problems)), func(n int) *v1.ImportProblem {
		return &v1.ImportProblem{Index: int32(n), Message: webhook.Shorten(problems[n].Error(), maxMessageLength)}
	})}, err
}

func checkImportSize(endpoints int) error {
	if endpoints == 0 || endpoints > webhook.MaxImportedEndpoints {
		return webhook.Reject(webhook.Invalid, "endpoints", "has %d endpoints; import 1 to %d at a time", endpoints, webhook.MaxImportedEndpoints)
	}
	return nil
}

func readPortable(caller webhook.Caller, given *v1.PortableEndpoint) (webhook.Endpoint, error) {
	spec, err := newEndpoint(caller, given.GetEndpoint(), webhook.Secret(given.GetSecret()))
	overlapUntil, overlapErr := readTime("overlap_ends_at", given.GetEndpoint().GetOverlapEndsAt())
	if err := cmp.Or(err, overlapErr); err != nil {
		return spec, err
	}
	if err := webhook.CheckOptionalLine("pause_reason", given.GetEndpoint().GetPauseReason(), maxReasonBytes); err != nil {
		return spec, err
	}
	if spec.Secret == "" || spec.Secret == webhook.Masked { // one made up here would fail at the receiver
		return spec, webhook.Reject(webhook.Invalid, "secret", "is missing or masked; give the one that its receiver verifies with")
	}
	spec.PreviousSecret, spec.OverlapUntil = webhook.Secret(given.GetPreviousSecret()), overlapUntil
	return config.NormalizeEndpoint(spec)
}

func (s *server) ExportEndpoints(ctx context.Context, request *v1.ExportEndpointsRequest) (*v1.ExportEndpointsResponse, error) {
	if err := webhook.CheckTenant(request.GetTenant()); err != nil {
		return nil, err
	}
	page, next, err := readPage(request, webhook.CheckEndpointName, func(e engine.Endpoint) string { return e.Name },
		func(after string, limit int) ([]engine.Endpoint, error) {
			return s.Engine.ExportEndpoints(ctx, callerOf(ctx), request.GetTenant(), after, limit)
		})
	return &v1.ExportEndpointsResponse{NextPageToken: next, Endpoints: convertAll(page, func(e engine.Endpoint) *v1.PortableEndpoint {
		portable := &v1.PortableEndpoint{Endpoint: settingsMessage(e.Endpoint), Secret: e.Secret.Reveal(), Disabled: e.Disabled()}
		portable.Endpoint.Paused = e.PauseReason != ""
		if e.Rotating(time.Now()) {
			portable.PreviousSecret, portable.Endpoint.OverlapEndsAt = e.PreviousSecret.Reveal(), stamp(e.OverlapUntil)
		}
		return portable
	})}, err
}
