package apiserver

import (
	"cmp"
	"context"
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

const maxActorBytes = 300

func (s *server) ListAuditEntries(ctx context.Context, request *v1.ListAuditEntriesRequest) (*v1.ListAuditEntriesResponse, error) {
	caller := callerOf(ctx)
	tenant, tenantErr := caller.Scope(request.GetTenant())
	since, until, periodErr := readPeriod(request.GetSince(), request.GetUntil())
	err := cmp.Or(tenantErr, periodErr,
		webhook.CheckOptionalLine("endpoint", request.GetEndpoint(), webhook.MaxEndpointNameBytes),
		webhook.CheckOptionalLine("actor", request.GetActor(), maxActorBytes))
	if err != nil {
		return nil, err
	}
	query := audit.Query{
		Endpoint: request.GetEndpoint(), Tenant: tenant, Actor: request.GetActor(), Since: since, Until: until, AsTenant: caller.Tenant != "",
	}
	page, next, err := readPage(request, checkUUID, func(e audit.Entry) string { return e.ID },
		func(after string, limit int) ([]audit.Entry, error) {
			return s.Engine.AuditLog(ctx, query, after, limit)
		})
	if query.AsTenant {
		page = convertAll(page, audit.Entry.ForTenant)
	}
	return &v1.ListAuditEntriesResponse{Entries: convertAll(page, auditMessage), NextPageToken: next}, err
}

func auditMessage(e audit.Entry) *v1.AuditEntry {
	return &v1.AuditEntry{
		Id: e.ID, At: stamp(e.At), Actor: e.Actor, From: e.From, Action: e.Action,
		SubjectKind: string(e.Kind), Subject: e.Name, Endpoint: e.Endpoint, Tenant: e.Tenant,
		Changes: convertAll(e.Changes, func(c audit.Change) *v1.AuditChange { return &v1.AuditChange{Field: c.Field, Old: c.Old, New: c.New} }),
	}
}

// The rest of this file is the right to read payloads and answers.

// checkPayload refuses a caller that may not read a delivery's.
func checkPayload(caller webhook.Caller, d *v1.Delivery) error {
	switch {
	case caller.NoPayloads:
		return webhook.Reject(webhook.NotPermitted, "", "%s may not read payloads; leave out include_payload and include_request, or ask an operator", caller.Name)
	case d.GetEvent() == webhook.AuditEvent:
		return procedures[rpc.AdminServiceListAuditEntriesProcedure].check(caller, "an entry of the audit log")
	}
	return payloadRule.check(caller, "include_payload or include_request")
}

// noteAnswersRead records that a delivery is about to be shown, if a receiver's answer is.
func (s *server) noteAnswersRead(ctx context.Context, d *v1.Delivery) error {
	if !slices.ContainsFunc(d.GetAttempts(), func(a *v1.Attempt) bool { return a.GetResponse() != "" }) {
		return nil
	}
	return s.noteRead(ctx, callerOf(ctx), payloadOf(d), "read the answers to delivery "+d.GetId())
}

func payloadOf(d *v1.Delivery) audit.Subject {
	return audit.Subject{Kind: audit.Payload, Name: d.GetId(), Endpoint: d.GetEndpoint(), Tenant: d.GetTenant()}
}

// readNotedFor is how long one entry stands for the same reading, which a page that refreshes makes again and again.
const readNotedFor = 10 * time.Minute

type reading struct{ credential, action string }

// noteRead comes first, so that nothing that the staff read goes unrecorded. A producer reads only of its own events.
func (s *server) noteRead(ctx context.Context, by webhook.Caller, about audit.Subject, action string) error {
	read := reading{by.Credential, action}
	notedAt, _ := s.readings.Get(read)
	if by.Credential == "" || by.Tenant != "" || by.Role == webhook.Producer || s.Now().Sub(notedAt) < readNotedFor {
		return nil
	}
	if err := s.Engine.Express().Audit(ctx, by, about, action); err != nil {
		return err
	}
	s.readings.Add(read, s.Now())
	return nil
}

// NoteRead is for a payload that is read elsewhere than through the API.
func (l Local) NoteRead(ctx context.Context, by webhook.Caller, about audit.Subject, action string) error {
	return l.server.noteRead(ctx, by, about, action)
}

// factsFor leaves the receiver's own words out for a caller that may not read those.
func factsFor(caller webhook.Caller, facts incident.Facts) incident.Facts {
	withhold := func(failure webhook.Attempt) webhook.Attempt {
		failure.Result = withheldFrom(caller, failure.Result)
		return failure
	}
	facts.Failures = convertAll(facts.Failures, withhold)
	facts.Type.Answers = convertAll(facts.Type.Answers, withhold)
	return facts
}

// withheldFrom drops the detail too, since some quote the receiver.
func withheldFrom(caller webhook.Caller, result webhook.Result) webhook.Result {
	if caller.NoPayloads {
		result.Response = ""
		result.Detail = ""
	}
	return result
}
