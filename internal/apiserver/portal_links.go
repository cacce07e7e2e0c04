package apiserver

import (
	"cmp"
	"context"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

const linkLasts = 10 * time.Minute

var linkLifetimes = durationRange{least: time.Second, most: webhook.Day}

func (s *server) CreatePortalLink(ctx context.Context, request *v1.CreatePortalLinkRequest) (*v1.CreatePortalLinkResponse, error) {
	caller := callerOf(ctx)
	tenant, tenantErr := caller.Scope(request.GetTenant())
	ttl, ttlErr := linkLifetimes.read("ttl", request.GetTtl())
	page, pageErr := links.CustomersPage(request.GetPage())
	err := cmp.Or(tenantErr, ttlErr, pageErr, webhook.CheckOptionalLine("user", request.GetUser(), maxNameBytes))
	if err != nil {
		return nil, err
	}
	if tenant == "" {
		return nil, webhook.Reject(webhook.Invalid, "tenant", "is missing; name the customer whose pages the link is for")
	}
	if err := s.checkReturn(ctx, request.GetReturnUrl()); err != nil {
		return nil, err
	}
	link := engine.PortalLink{Session: standingOn(ctx), LinkLasts: cmp.Or(ttl, linkLasts), SessionLasts: cmp.Or(ttl, sessionLasts)}
	// The suffix keeps a user from passing for one of the staff in the audit log.
	link.Caller = webhook.Caller{Name: cmp.Or(request.GetUser(), "someone") + " (portal of " + tenant + ")", Role: webhook.Operator, Tenant: tenant}
	if request.GetReadOnly() {
		link.Role = webhook.Viewer
	}
	if !caller.IsCustomer() { // a customer may not choose what the company's mails lead to
		link.MailsLeadTo = request.GetReturnUrl()
	}
	key, until, err := s.Engine.CreateLink(ctx, caller, link)
	address := s.Links.Enter(key, page, request.GetReturnUrl())
	return &v1.CreatePortalLinkResponse{Url: address, ExpiresAt: stamp(until), Warning: s.warnOfExposure(ctx)}, err
}

func (s *server) checkReturn(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	live, err := s.Engine.Policy(ctx)
	if err != nil {
		return err
	}
	return live.Portal.CheckReturn(address)
}

// standingOn is a session that ends with whatever has let the caller in.
func standingOn(ctx context.Context) engine.Session {
	if isLogin(bearerToken(requestHeader(ctx))) {
		return engine.Session{ParentHash: callerOf(ctx).Credential}
	}
	return engine.Session{TokenHash: callerOf(ctx).Credential}
}
