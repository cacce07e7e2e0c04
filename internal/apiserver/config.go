package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) ApplyConfig(ctx context.Context, request *v1.ApplyConfigRequest) (*v1.ApplyConfigResponse, error) {
	document, err := readDocument(request.GetDocument())
	if err != nil {
		return nil, webhook.Within("document", err)
	}
	live, changed, err := s.Engine.Apply(ctx, callerOf(ctx), document)
	return &v1.ApplyConfigResponse{Revision: revisionMessage(live), Changed: changed}, err
}

func (s *server) DiffConfig(ctx context.Context, request *v1.DiffConfigRequest) (*v1.DiffConfigResponse, error) {
	document, err := readDocument(request.GetDocument())
	if err != nil {
		return nil, webhook.Within("document", err)
	}
	live, diff, err := s.Engine.Drift(ctx, document)
	return &v1.DiffConfigResponse{LiveRevision: live, Diff: diff}, err
}

func (s *server) ListRevisions(ctx context.Context, _ *v1.ListRevisionsRequest) (*v1.ListRevisionsResponse, error) {
	revisions, err := s.Engine.Revisions(ctx)
	return &v1.ListRevisionsResponse{Revisions: convertAll(revisions, revisionMessage)}, err
}

func (s *server) ListTeams(ctx context.Context, _ *v1.ListTeamsRequest) (*v1.ListTeamsResponse, error) {
	live, err := s.Engine.Policy(ctx)
	return &v1.ListTeamsResponse{Teams: live.TeamNames()}, err
}

func (s *server) ListEventTypes(ctx context.Context, _ *v1.ListEventTypesRequest) (*v1.ListEventTypesResponse, error) {
	live, err := s.Engine.Policy(ctx)
	shown := live.ShownTo(callerOf(ctx))
	return &v1.ListEventTypesResponse{EventTypes: convertAll(slices.Sorted(maps.Keys(shown)), func(name string) *v1.EventType {
		declared := shown[name]
		message := &v1.EventType{Name: name, Description: declared.Description, Example: declared.Example, Schema: declared.Schema, Hidden: declared.Hidden}
		if caller := callerOf(ctx); caller.Tenant != "" || caller.Role == webhook.Portal {
			return message
		}
		message.Team = declared.Team
		if declared.ExpectEvery != 0 {
			message.ExpectEvery = durationpb.New(declared.ExpectEvery)
		}
		return message
	})}, err
}

// checkTeam refuses a filter that could only find nothing, which would pass for all being well.
func (s *server) checkTeam(ctx context.Context, team string) error {
	switch {
	case team == "":
		return nil
	case callerOf(ctx).Tenant != "":
		return webhook.Reject(webhook.NotPermitted, "team", "a token that is bound to a tenant cannot filter by team; leave it out")
	}
	live, err := s.Engine.Policy(ctx)
	return cmp.Or(err, config.CheckUnder(live, webhook.Endpoint{Team: team}))
}

func revisionMessage(r engine.Revision) *v1.Revision {
	return &v1.Revision{Number: r.Number, Author: r.Author, CreatedAt: stamp(r.CreatedAt), Restores: r.Restores, Diff: r.Diff}
}

// readDocument checks all that loading a file would, since any client may call.
func readDocument(text string) (policy.Document, error) {
	document := policy.Document{Policy: policy.Default()}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return document, webhook.Reject(webhook.Invalid, "", "is not a JSON object; send a policy file with: hookgov config apply")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&document); err != nil {
		return document, webhook.Reject(webhook.Invalid, "", "%v; send a policy file with `hookgov config apply`, of the server's own version", err)
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return document, webhook.Reject(webhook.Invalid, "", "goes on after its JSON object; send one object")
	}
	if err := config.CheckPolicy(document.Policy); err != nil {
		return document, err
	}
	if document.Endpoints == nil { // taken for an empty list, it would remove them all
		return document, webhook.Reject(webhook.Invalid, "endpoints", `is missing; list the receivers under it, or write "endpoints": []`)
	}
	named := make(map[string]bool, len(document.Endpoints))
	for i, endpoint := range document.Endpoints {
		var err error
		document.Endpoints[i], err = config.NormalizeEndpoint(endpoint)
		if err == nil && named[endpoint.Name] {
			err = webhook.Reject(webhook.Invalid, "name", "%q is used twice; give each endpoint its own", endpoint.Name)
		}
		err = cmp.Or(err, config.CheckUnder(document.Policy, endpoint))
		if err != nil {
			return document, webhook.Within(fmt.Sprintf("endpoints[%d]", i), err)
		}
		named[endpoint.Name] = true
	}
	slices.SortFunc(document.Endpoints, func(a, b webhook.Endpoint) int { return strings.Compare(a.Name, b.Name) })
	return document, nil
}
