package apiserver

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// stateCalls are the fields that look like settings, each with the call that really changes it.
var stateCalls = map[protoreflect.Name]string{
	"circuit_forced":    "ForceOpenCircuit or ReleaseCircuit",
	"disabled_at":       "EnableEndpoint, or set paused",
	"maintenance_from":  "MaintainEndpoint or EndMaintenance",
	"maintenance_until": "MaintainEndpoint or EndMaintenance",
	"rotating":          "RotateSecret or FinishRotation",
	"overlap_ends_at":   "RotateSecret or FinishRotation",
}

// editOf reads what a request says beside the settings. was is the endpoint as its caller would read it, and
// is empty for a new one. It refuses whatever it would otherwise answer with success, and not do.
func editOf(caller webhook.Caller, was, given *v1.Endpoint, fields []string, ownURL bool) (engine.Edit, error) {
	how := engine.Edit{Named: fields, Unmasked: unmaskedIn(given, fields), OwnURL: ownURL}
	for _, name := range fields {
		field := given.ProtoReflect().Descriptor().Fields().ByName(protoreflect.Name(name))
		call, isState := stateCalls[protoreflect.Name(name)]
		if isState && !given.ProtoReflect().Get(field).Equal(was.ProtoReflect().Get(field)) {
			return how, webhook.Reject(webhook.Invalid, name, "is not a setting; leave it out, and call %s", call)
		}
	}
	hasReason := slices.Contains(fields, "pause_reason") && given.GetPauseReason() != ""
	// A pause that was only read and sent back, with its reason, stays whose it is.
	sentBack := hasReason && given.GetPaused() && given.GetPauseReason() == was.GetPauseReason()
	if slices.Contains(fields, "paused") && !sentBack {
		how.Paused = new(given.GetPaused())
	}
	if hasReason && given.GetPauseReason() != was.GetPauseReason() {
		if how.Paused == nil || !*how.Paused {
			return how, webhook.Reject(webhook.Invalid, "pause_reason", "goes only with paused: true; leave it out, or call PauseEndpoint")
		}
		how.PauseReason = given.GetPauseReason()
	}
	switch {
	case ownURL && caller.Tenant != "":
		return how, webhook.Reject(webhook.NotPermitted, "own_url",
			"opens our own network to the URL, so a tenant's token cannot set it; leave it out, or ask the operator")
	case ownURL && !slices.Contains(fields, "url") && !slices.Contains(fields, "oauth2"):
		return how, webhook.Reject(webhook.Invalid, "own_url", "vouches for a URL that the request gives; give url or oauth2 too")
	}
	return how, webhook.CheckOptionalLine("pause_reason", how.PauseReason, maxReasonBytes)
}

// checkURLs refuses what a tenant may not set.
func (s *server) checkURLs(ctx context.Context, before, after webhook.Endpoint) error {
	return tenancy.CheckURLs(callerOf(ctx), before, after, func(address string) bool { return s.leadsToOpenNetwork(ctx, address) })
}

// leadsToOpenNetwork reports whether every address of a URL's host is in a range that tenants may aim at.
func (s *server) leadsToOpenNetwork(ctx context.Context, address string) bool {
	parsed := weburl.ParseHTTP(address)
	if parsed == nil || len(s.OpenNetworks) == 0 || !weburl.LooksInternal(address) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", parsed.Hostname()) // none, if it fails
	open := func(ip netip.Addr) bool {
		return slices.ContainsFunc(s.OpenNetworks, func(opened netip.Prefix) bool { return opened.Contains(ip.Unmap()) })
	}
	private := func(ip netip.Addr) bool { return open(ip) || ip.IsLoopback() } // localhost may have an address that the guard refuses
	return slices.ContainsFunc(found, open) && !slices.ContainsFunc(found, func(ip netip.Addr) bool { return !private(ip) })
}
