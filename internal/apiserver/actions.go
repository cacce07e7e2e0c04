package apiserver

import (
	"context"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

var snoozes = durationRange{least: time.Millisecond, unset: notify.DefaultSnooze, most: incident.MaxSnooze}

func (s *server) AcknowledgeIncident(ctx context.Context, request *v1.AcknowledgeIncidentRequest) (*v1.AcknowledgeIncidentResponse, error) {
	done, err := s.act(ctx, request, notify.Action{Verb: notify.Acknowledge})
	return &v1.AcknowledgeIncidentResponse{Incident: done.incident, Outcome: done.outcome}, err
}

func (s *server) SnoozeIncident(ctx context.Context, request *v1.SnoozeIncidentRequest) (*v1.SnoozeIncidentResponse, error) {
	length, err := snoozes.read("duration", request.GetDuration())
	if err != nil {
		return nil, err
	}
	done, err := s.act(ctx, request, notify.Action{Verb: notify.Snooze, For: length})
	return &v1.SnoozeIncidentResponse{Incident: done.incident, Outcome: done.outcome}, err
}

func (s *server) EscalateIncident(ctx context.Context, request *v1.EscalateIncidentRequest) (*v1.EscalateIncidentResponse, error) {
	done, err := s.act(ctx, request, notify.Action{Verb: notify.Escalate, FromTier: webhook.Tier(request.GetFromTier())})
	return &v1.EscalateIncidentResponse{Incident: done.incident, Outcome: done.outcome}, err
}

func (s *server) HandOverIncident(ctx context.Context, request *v1.HandOverIncidentRequest) (*v1.HandOverIncidentResponse, error) {
	done, err := s.act(ctx, request, notify.Action{Verb: notify.HandOver})
	return &v1.HandOverIncidentResponse{Incident: done.incident, Outcome: done.outcome}, err
}

func (s *server) RedeliverIncident(ctx context.Context, request *v1.RedeliverIncidentRequest) (*v1.RedeliverIncidentResponse, error) {
	done, err := s.act(ctx, request, notify.Action{Verb: notify.Redeliver})
	return &v1.RedeliverIncidentResponse{Incident: done.incident, Outcome: done.outcome, RedeliveryId: int64(done.redelivery)}, err
}

func (s *server) ResolveIncident(ctx context.Context, request *v1.ResolveIncidentRequest) (*v1.ResolveIncidentResponse, error) {
	done, err := s.act(ctx, request, notify.Action{Verb: notify.Resolve, Retire: request.GetRetire(), NotOurs: request.GetNotOurs()})
	return &v1.ResolveIncidentResponse{Incident: done.incident, Outcome: done.outcome}, err
}

// actionRequest is what the requests of all the verbs share.
type actionRequest interface {
	GetId() int64
	GetNote() string
}

// acted is what came of an action.
type acted struct {
	outcome    string
	redelivery webhook.RedeliveryID
	incident   *v1.Incident
}

func (s *server) act(ctx context.Context, request actionRequest, action notify.Action) (done acted, err error) {
	action.Incident, action.Note = webhook.IncidentID(request.GetId()), request.GetNote()
	action.By = callerOf(ctx).Name
	action.From = callerOf(ctx).From
	action.Teams = callerOf(ctx).Teams
	action.Via = sourceOf(ctx)
	done.outcome, done.redelivery, err = s.Engine.Express().ActAndTrack(ctx, action)
	if err != nil {
		return done, err
	}
	// An error from here on would invite a retry, and escalate or snooze twice.
	if facts, err := s.Engine.Express().Brief(ctx, action.Incident); err == nil {
		done.incident = incidentMessage(facts.Incident)
	} else {
		s.Log.WarnContext(ctx, "cannot read an incident after acting on it", "incident", action.Incident, "error", err)
	}
	return done, nil
}

func sourceOf(ctx context.Context) notify.Source {
	if admittedIn(ctx).fromPage {
		return notify.ViaWeb
	}
	return notify.ViaAPI
}
