package apiserver

import (
	"context"
	"net/mail"
	"slices"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) DrillMail(ctx context.Context, request *v1.DrillMailRequest) (*v1.DrillMailResponse, error) {
	to, err := mail.ParseAddress(request.GetTo())
	if err != nil {
		return nil, webhook.Reject(webhook.Invalid, "to", "%q is not an e-mail address; write one, as ops@example.com", webhook.Shorten(request.GetTo(), 80))
	}
	by := callerOf(ctx).Name
	message := escalation.DrillMail(to.Address, by)
	at := slices.IndexFunc(s.Integrations, func(i notify.Integration) bool { return i.Reaches(message.To) })
	if at < 0 {
		return &v1.DrillMailResponse{Failure: "no mail server is set up; set HOOKGOV_SMTP_URL and HOOKGOV_SMTP_FROM"}, nil
	}
	if err := s.Engine.Audit(ctx, callerOf(ctx), audit.Subject{}, "asked for a test mail to "+to.Address); err != nil {
		return nil, err
	}
	if _, failure := s.Integrations[at].Notifier.Notify(ctx, message); failure != nil {
		return &v1.DrillMailResponse{Failure: failure.Error()}, nil
	}
	return &v1.DrillMailResponse{}, nil
}
