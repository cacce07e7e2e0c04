package engine

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/webhook"
)

func subjectOf(s Session) audit.Subject {
	return audit.Subject{Kind: audit.Session, Name: s.Name, Tenant: s.Tenant}
}

// OpenSession returns its key. how ends the audit log's "signed in".
func (eng *Engine) OpenSession(ctx context.Context, session Session, lasts time.Duration, how string) (webhook.Secret, error) {
	return writing(ctx, eng, func(t *tx) (webhook.Secret, error) {
		key := webhook.Secret(rand.Text())
		session.ExpiresAt = t.now.Add(lasts)
		if err := t.db.InsertSession(webhook.HashToken(key), session, time.Time{}); err != nil {
			return "", err
		}
		return key, t.audit(session.Caller, subjectOf(session), "signed in %s", how)
	})
}

// PortalLink asks for one. Both lengths run from when it is made.
type PortalLink struct {
	Session
	LinkLasts, SessionLasts time.Duration
	// MailsLeadTo, if set, is where its tenant's do from now on.
	MailsLeadTo string
}

// CreateLink returns a key that UseLink takes, and until when.
func (eng *Engine) CreateLink(ctx context.Context, by webhook.Caller, link PortalLink) (key webhook.Secret, until time.Time, err error) {
	key = webhook.Secret(rand.Text())
	until, err = writing(ctx, eng, func(t *tx) (time.Time, error) {
		until := t.now.Add(link.LinkLasts)
		link.ExpiresAt = t.now.Add(link.SessionLasts)
		if err := t.db.InsertSession(webhook.HashToken(key), link.Session, until); err != nil {
			return until, err
		}
		changes, err := t.leadMailsTo(link.Tenant, link.MailsLeadTo)
		if err != nil {
			return until, err
		}
		action := "made a portal link for " + link.Name
		if link.Role == webhook.Viewer {
			action += ", which can only read"
		}
		return until, t.addEntry(audit.New(by, subjectOf(link.Session), action, changes...))
	})
	return key, until, err
}

// leadMailsTo changes nothing if it is given no address.
func (t *tx) leadMailsTo(tenant, address string) ([]audit.Change, error) {
	was, err := t.db.ReturnURL(tenant)
	if err != nil || address == "" || address == was {
		return nil, err
	}
	return []audit.Change{{Field: "return_url", Old: was, New: address}}, t.db.SaveReturnURL(tenant, address)
}

// CreateTwin returns a key that UseLink takes, for a second session that ends when the first does.
func (eng *Engine) CreateTwin(ctx context.Context, of Session, linkLasts time.Duration) (webhook.Secret, error) {
	key := webhook.Secret(rand.Text())
	return key, eng.write(ctx, func(t *tx) error { return t.db.InsertSession(webhook.HashToken(key), of, t.now.Add(linkLasts)) })
}

// Link finds the session of one that is unused and in time. Anyone can present a key, so this takes no turn at the writer.
func (eng *Engine) Link(ctx context.Context, link webhook.Secret) (session Session, found bool, err error) {
	return ifFound(eng.store.Read(ctx).Link(webhook.HashToken(link)))
}

// UseLink gives a link's session its key, once, and reports whether it has. how is as for OpenSession.
func (eng *Engine) UseLink(ctx context.Context, link, key webhook.Secret, of Session, how string) (bool, error) {
	return writing(ctx, eng, func(t *tx) (bool, error) {
		if used, err := t.db.UseLink(webhook.HashToken(link), webhook.HashToken(key)); err != nil || !used {
			return false, err
		}
		return true, t.audit(of.Caller, subjectOf(of), "signed in %s", how)
	})
}

// Session finds one that has not expired, by its key's hash.
func (eng *Engine) Session(ctx context.Context, hash string) (session Session, found bool, err error) {
	return ifFound(eng.store.Read(ctx).Session(hash))
}

func ifFound(session Session, err error) (Session, bool, error) {
	if missing(err) {
		return session, false, nil
	}
	return session, err == nil, err
}

// EndSession signs it out.
func (eng *Engine) EndSession(ctx context.Context, key webhook.Secret) error {
	return eng.write(ctx, func(t *tx) error { return t.db.DeleteSession(webhook.HashToken(key)) })
}

// EndSessions ends a person's: one of the staff, or one of a tenant's. With a tenant and no person, it ends all of that tenant's.
func (eng *Engine) EndSessions(ctx context.Context, by webhook.Caller, person, tenant string) (int, error) {
	return writing(ctx, eng, func(t *tx) (int, error) {
		ended, err := t.db.DeleteSessionsOf(person, tenant)
		if err != nil {
			return 0, err
		}
		whose := person
		if person == "" {
			whose = "everyone at " + tenant
		}
		about := audit.Subject{Kind: audit.Session, Name: person, Tenant: tenant}
		return int(ended), t.audit(by, about, "ended %s of %s", webhook.Count(int(ended), "session or unused link", "sessions and unused links"), whose)
	})
}
