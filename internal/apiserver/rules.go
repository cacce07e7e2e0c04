package apiserver

import (
	"slices"
	"strings"

	"connectrpc.com/grpcreflect"

	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/webhook"
)

// rule says who may make a call.
type rule struct {
	roles []webhook.Role
	reach reach
	about subject
}

// reach is what a call can touch.
type reach int

const (
	// installation calls are refused to a token that is bound to a tenant.
	installation reach = iota
	// ownTenant calls confine such a token to its tenant's things.
	ownTenant
)

// subject is where a request names the thing by which confine judges a portal's token, and a responder who is limited to teams.
type subject int

const (
	// nothing is for a call that is the same for them as for any other.
	nothing subject = iota
	aTenant
	anEndpoint
	anIncident
	someDeliveries
	aRedelivery
	// everyTeam is for a call that bears on them all.
	everyTeam
)

// Each list of roles begins with the least that will do.
var (
	everyone  = []webhook.Role{webhook.Producer, webhook.Viewer, webhook.Responder, webhook.Portal, webhook.Operator}
	senders   = []webhook.Role{webhook.Producer, webhook.Operator}
	followers = []webhook.Role{webhook.Producer, webhook.Viewer, webhook.Responder, webhook.Operator}
	readers   = []webhook.Role{webhook.Viewer, webhook.Responder, webhook.Operator}
	// endpointReaders, holders and managers take in the company's backend, which acts as a tenant.
	endpointReaders = []webhook.Role{webhook.Viewer, webhook.Responder, webhook.Portal, webhook.Operator}
	holders         = []webhook.Role{webhook.Responder, webhook.Portal, webhook.Operator}
	managers        = []webhook.Role{webhook.Operator, webhook.Portal}
	responders      = []webhook.Role{webhook.Responder, webhook.Operator}
	operators       = []webhook.Role{webhook.Operator}

	metricsRule  = allow(readers, installation)
	anyTokenRule = allow(everyone, ownTenant)
	payloadRule  = allow(readers, ownTenant)
)

func allow(roles []webhook.Role, reach reach) rule { return rule{roles: roles, reach: reach} }

func (r rule) on(about subject) rule {
	r.about = about
	return r
}

// procedures has every call but the health check. One that is not here is refused.
var procedures = map[string]rule{
	rpc.DeliveryServiceSendProcedure:             allow(senders, ownTenant),
	rpc.DeliveryServiceSendBatchProcedure:        allow(senders, ownTenant),
	rpc.DeliveryServiceGetDeliveryProcedure:      allow(followers, ownTenant),
	rpc.DeliveryServiceWatchDeliveryProcedure:    allow(followers, ownTenant),
	rpc.DeliveryServiceListDeliveriesProcedure:   allow(readers, ownTenant),
	rpc.DeliveryServiceCancelDeliveryProcedure:   allow(operators, ownTenant),
	rpc.DeliveryServiceRedeliverProcedure:        allow(responders, ownTenant).on(someDeliveries),
	rpc.DeliveryServiceGetRedeliveryProcedure:    allow(readers, ownTenant),
	rpc.DeliveryServiceCancelRedeliveryProcedure: allow(responders, ownTenant).on(aRedelivery),
	rpc.DeliveryServiceBackfillProcedure:         allow(responders, ownTenant).on(anEndpoint),
	rpc.DeliveryServiceEraseProcedure:            allow(operators, installation),
	rpc.DeliveryServiceGetReportProcedure:        allow(readers, ownTenant),

	rpc.EndpointServiceCreateEndpointProcedure:   allow(managers, ownTenant).on(aTenant),
	rpc.EndpointServiceGetEndpointProcedure:      allow(endpointReaders, ownTenant).on(anEndpoint),
	rpc.EndpointServiceListEndpointsProcedure:    allow(endpointReaders, ownTenant).on(aTenant),
	rpc.EndpointServiceUpdateEndpointProcedure:   allow(managers, ownTenant).on(anEndpoint),
	rpc.EndpointServiceDeleteEndpointProcedure:   allow(managers, ownTenant).on(anEndpoint),
	rpc.EndpointServicePauseEndpointProcedure:    allow(holders, ownTenant).on(anEndpoint),
	rpc.EndpointServiceResumeEndpointProcedure:   allow(holders, ownTenant).on(anEndpoint),
	rpc.EndpointServiceEnableEndpointProcedure:   allow(managers, ownTenant).on(anEndpoint),
	rpc.EndpointServiceMaintainEndpointProcedure: allow(holders, ownTenant).on(anEndpoint),
	rpc.EndpointServiceEndMaintenanceProcedure:   allow(holders, ownTenant).on(anEndpoint),
	rpc.EndpointServiceControlEndpointsProcedure: allow(holders, ownTenant).on(aTenant),
	rpc.EndpointServiceTestEndpointProcedure:     allow(managers, ownTenant).on(anEndpoint),
	rpc.EndpointServiceRotateSecretProcedure:     allow(managers, ownTenant).on(anEndpoint),
	rpc.EndpointServiceFinishRotationProcedure:   allow(managers, ownTenant).on(anEndpoint),
	// An import holds the store for seconds, and an export shows what an operator has set on a tenant's endpoint.
	rpc.EndpointServiceImportEndpointsProcedure: allow(operators, installation),
	rpc.EndpointServiceExportEndpointsProcedure: allow(operators, installation),

	rpc.CircuitServiceListCircuitsProcedure:     allow(readers, ownTenant),
	rpc.CircuitServiceForceOpenCircuitProcedure: allow(responders, ownTenant).on(anEndpoint),
	rpc.CircuitServiceReleaseCircuitProcedure:   allow(responders, ownTenant).on(anEndpoint),

	rpc.IncidentServiceListIncidentsProcedure:       allow(readers, installation),
	rpc.IncidentServiceGetIncidentProcedure:         allow(readers, installation),
	rpc.IncidentServiceAcknowledgeIncidentProcedure: allow(responders, installation).on(anIncident),
	rpc.IncidentServiceSnoozeIncidentProcedure:      allow(responders, installation).on(anIncident),
	rpc.IncidentServiceEscalateIncidentProcedure:    allow(responders, installation).on(anIncident),
	rpc.IncidentServiceHandOverIncidentProcedure:    allow(responders, installation).on(anIncident),
	rpc.IncidentServiceRedeliverIncidentProcedure:   allow(responders, installation).on(anIncident),
	rpc.IncidentServiceResolveIncidentProcedure:     allow(responders, installation).on(anIncident),
	rpc.IncidentServiceStartDrillProcedure:          allow(operators, installation),
	rpc.IncidentServiceListPostMortemsProcedure:     allow(readers, installation),
	rpc.IncidentServiceDraftPostMortemProcedure:     allow(readers, installation),
	rpc.IncidentServiceSubmitPostMortemProcedure:    allow(responders, installation).on(anIncident),

	rpc.OverviewServiceGetOverviewProcedure:        allow(readers, installation),
	rpc.OverviewServiceListWorstEndpointsProcedure: allow(readers, installation),

	rpc.ConfigServiceApplyConfigProcedure: allow(operators, installation),
	// A diff says whether a secret differs, so a viewer could test guesses with it.
	rpc.ConfigServiceDiffConfigProcedure:     allow(operators, installation),
	rpc.ConfigServiceListTeamsProcedure:      allow(readers, installation),
	rpc.ConfigServiceListEventTypesProcedure: allow(everyone, ownTenant),
	rpc.ConfigServiceListRevisionsProcedure:  allow(readers, installation),

	rpc.ConfigServiceListTransformsProcedure:   allow(endpointReaders, ownTenant),
	rpc.ConfigServicePreviewTransformProcedure: allow(endpointReaders, ownTenant).on(aTenant),

	rpc.ConfigServicePreviewRollBackProcedure:   allow(responders, installation).on(everyTeam),
	rpc.ConfigServiceRollBackConfigProcedure:    allow(responders, installation).on(everyTeam),
	rpc.ConfigServiceRedeliverRevisionProcedure: allow(responders, installation).on(everyTeam),

	rpc.AdminServiceCreateTokenProcedure:       allow(operators, installation),
	rpc.AdminServiceListTokensProcedure:        allow(operators, installation),
	rpc.AdminServiceRevokeTokenProcedure:       allow(operators, installation),
	rpc.AdminServiceCreatePortalLinkProcedure:  allow(managers, ownTenant).on(aTenant),
	rpc.AdminServiceEndSessionsProcedure:       allow(managers, ownTenant).on(aTenant),
	rpc.AdminServiceListAuditEntriesProcedure:  allow(operators, ownTenant),
	rpc.AdminServiceRotateKeyProcedure:         allow(operators, installation),
	rpc.AdminServiceFinishKeyRotationProcedure: allow(operators, installation),
	rpc.AdminServiceDrillMailProcedure:         allow(operators, installation),
	rpc.AdminServiceRunChecksProcedure:         allow(readers, installation),

	"/" + grpcreflect.ReflectV1ServiceName + "/ServerReflectionInfo":      allow(everyone, ownTenant),
	"/" + grpcreflect.ReflectV1AlphaServiceName + "/ServerReflectionInfo": allow(everyone, ownTenant),
}

func (r rule) sends() bool { return slices.Equal(r.roles, senders) }

// onlyReads reports whether a viewer may make the call, in which case no limit to teams binds it.
func (r rule) onlyReads() bool { return slices.Contains(r.roles, webhook.Viewer) }

// check refuses a caller that the rule does not admit to what, such as "this call".
func (r rule) check(caller webhook.Caller, what string) error {
	switch {
	case !slices.Contains(r.roles, caller.Role):
		return webhook.Reject(webhook.NotPermitted, "", "the token %q has the role %s; %s needs a token with the role %s", caller.Name, caller.Role, what, r.roles[0])
	case r.reach == installation && caller.Tenant != "":
		return webhook.Reject(webhook.NotPermitted, "", "the token %q is bound to the tenant %q; %s needs one that is bound to none", caller.Name, caller.Tenant, what)
	case r.sends() && caller.NoSending:
		return webhook.Reject(webhook.NotPermitted, "", "the token %q may manage endpoints, and not send events; use a producer's", caller.Name)
	case r.about == everyTeam && len(caller.Teams) > 0:
		return otherTeams(caller, what+" bears on every team")
	}
	return nil
}

func otherTeams(caller webhook.Caller, why string) error {
	return webhook.Reject(webhook.NotPermitted, "", "%s may act only for %s, and %s; ask someone who may act for that",
		caller.Name, strings.Join(caller.Teams, " and "), why)
}
