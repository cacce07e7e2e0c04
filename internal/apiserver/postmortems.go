package apiserver

import (
	"context"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) ListPostMortems(ctx context.Context, request *v1.ListPostMortemsRequest) (*v1.ListPostMortemsResponse, error) {
	postMortems, err := s.Engine.PostMortems(ctx, request.GetIncludeSubmitted())
	return &v1.ListPostMortemsResponse{PostMortems: convertAll(postMortems, postMortemMessage)}, err
}

func (s *server) DraftPostMortem(ctx context.Context, request *v1.DraftPostMortemRequest) (*v1.DraftPostMortemResponse, error) {
	id := webhook.IncidentID(request.GetIncidentId())
	postMortem, err := s.Engine.PostMortem(ctx, id)
	if err != nil {
		return nil, err
	}
	facts, timeline, err := s.Engine.History(ctx, id)
	if err != nil {
		return nil, err
	}
	return &v1.DraftPostMortemResponse{Markdown: escalation.DraftPostMortem(factsFor(callerOf(ctx), facts), timeline, postMortem, s.Links)}, nil
}

func (s *server) SubmitPostMortem(ctx context.Context, request *v1.SubmitPostMortemRequest) (*v1.SubmitPostMortemResponse, error) {
	id := webhook.IncidentID(request.GetIncidentId())
	if err := s.Engine.SubmitPostMortem(ctx, id, callerOf(ctx), request.GetLink()); err != nil {
		return nil, err
	}
	postMortem, err := s.Engine.PostMortem(ctx, id)
	return &v1.SubmitPostMortemResponse{PostMortem: postMortemMessage(postMortem)}, err
}

func postMortemMessage(p incident.PostMortem) *v1.PostMortem {
	return &v1.PostMortem{
		IncidentId: int64(p.Incident), Endpoint: p.Endpoint, BreachedAt: stamp(p.BreachedAt), DueAt: stamp(p.DueAt),
		Overdue: !p.Submitted() && time.Now().After(p.DueAt),
		Link:    p.Link, SubmittedBy: p.SubmittedBy, SubmittedAt: stamp(p.SubmittedAt),
	}
}
