package apiserver

import (
	"slices"

	"connectrpc.com/grpcreflect"

	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/webhook"
)

// rule says who may make a call.
type rule struct {
	roles []webhook.Role
	reach reach
}

// reach is what a call can touch.
type reach int

const (
	// installation calls are refused to a token that is bound to a tenant.
	installation reach = iota
	// ownTenant calls confine such a token to its tenant's things.
	ownTenant
)

var (
	everyone  = []webhook.Role{webhook.Producer, webhook.Viewer, webhook.Operator}
	senders   = []webhook.Role{webhook.Producer, webhook.Operator}
	readers   = []webhook.Role{webhook.Viewer, webhook.Operator}
	operators = []webhook.Role{webhook.Operator}

	metricsRule  = rule{roles: readers, reach: installation}
	anyTokenRule = allow(everyone, ownTenant)
	payloadRule  = allow(readers, ownTenant)
)

func allow(roles []webhook.Role, reach reach) rule { return rule{roles: roles, reach: reach} }

// procedures has every call but the health check. One that is not here is refused.
var procedures = map[string]rule{
	rpc.DeliveryServiceSendProcedure:             allow(senders, ownTenant),
	rpc.DeliveryServiceSendBatchProcedure:        allow(senders, ownTenant),
	rpc.DeliveryServiceGetDeliveryProcedure:      allow(everyone, ownTenant),
	rpc.DeliveryServiceWatchDeliveryProcedure:    allow(everyone, ownTenant),
	rpc.DeliveryServiceListDeliveriesProcedure:   allow(readers, ownTenant),
	rpc.DeliveryServiceCancelDeliveryProcedure:   allow(operators, ownTenant),
	rpc.DeliveryServiceRedeliverProcedure:        allow(operators, ownTenant),
	rpc.DeliveryServiceGetRedeliveryProcedure:    allow(readers, ownTenant),
	rpc.DeliveryServiceCancelRedeliveryProcedure: allow(operators, ownTenant),
	rpc.DeliveryServiceBackfillProcedure:         allow(operators, ownTenant),
	rpc.DeliveryServiceEraseProcedure:            allow(operators, installation),
	rpc.DeliveryServiceGetReportProcedure:        allow(readers, ownTenant),

	rpc.EndpointServiceCreateEndpointProcedure:   allow(operators, ownTenant),
	rpc.EndpointServiceGetEndpointProcedure:      allow(readers, ownTenant),
	rpc.EndpointServiceListEndpointsProcedure:    allow(readers, ownTenant),
	rpc.EndpointServiceUpdateEndpointProcedure:   allow(operators, ownTenant),
	rpc.EndpointServiceDeleteEndpointProcedure:   allow(operators, ownTenant),
	rpc.EndpointServicePauseEndpointProcedure:    allow(operators, ownTenant),
	rpc.EndpointServiceResumeEndpointProcedure:   allow(operators, ownTenant),
	rpc.EndpointServiceEnableEndpointProcedure:   allow(operators, ownTenant),
	rpc.EndpointServiceMaintainEndpointProcedure: allow(operators, ownTenant),
	rpc.EndpointServiceEndMaintenanceProcedure:   allow(operators, ownTenant),
	rpc.EndpointServiceTestEndpointProcedure:     allow(operators, ownTenant),
	rpc.EndpointServiceRotateSecretProcedure:     allow(operators, ownTenant),
	rpc.EndpointServiceFinishRotationProcedure:   allow(operators, ownTenant),
	// An import holds the store for seconds, and an export shows what an operator has set on a tenant's endpoint.
	rpc.EndpointServiceImportEndpointsProcedure: allow(operators, installation),
	rpc.EndpointServiceExportEndpointsProcedure: allow(operators, installation),

	rpc.CircuitServiceListCircuitsProcedure:     allow(readers, ownTenant),
	rpc.CircuitServiceForceOpenCircuitProcedure: allow(operators, ownTenant),
	rpc.CircuitServiceReleaseCircuitProcedure:   allow(operators, ownTenant),

	rpc.IncidentServiceListIncidentsProcedure:       allow(readers, installation),
	rpc.IncidentServiceGetIncidentProcedure:         allow(readers, installation),
	rpc.IncidentServiceAcknowledgeIncidentProcedure: allow(operators, installation),
	rpc.IncidentServiceSnoozeIncidentProcedure:      allow(operators, installation),
	rpc.IncidentServiceEscalateIncidentProcedure:    allow(operators, installation),
	rpc.IncidentServiceHandOverIncidentProcedure:    allow(operators, installation),
	rpc.IncidentServiceRedeliverIncidentProcedure:   allow(operators, installation),
	rpc.IncidentServiceResolveIncidentProcedure:     allow(operators, installation),
	rpc.IncidentServiceStartDrillProcedure:          allow(operators, installation),
	rpc.IncidentServiceListPostMortemsProcedure:     allow(readers, installation),
	rpc.IncidentServiceDraftPostMortemProcedure:     allow(readers, installation),
	rpc.IncidentServiceSubmitPostMortemProcedure:    allow(operators, installation),

	rpc.OverviewServiceGetOverviewProcedure:        allow(readers, installation),
	rpc.OverviewServiceListWorstEndpointsProcedure: allow(readers, installation),

	rpc.ConfigServiceApplyConfigProcedure: allow(operators, installation),
	// A diff says whether a secret differs, so a viewer could test guesses with it.
	rpc.ConfigServiceDiffConfigProcedure:     allow(operators, installation),
	rpc.ConfigServiceListTeamsProcedure:      allow(readers, installation),
	rpc.ConfigServiceListEventTypesProcedure: allow(everyone, ownTenant),
	rpc.ConfigServiceListRevisionsProcedure:  allow(readers, installation),

	rpc.ConfigServiceListTransformsProcedure:   allow(readers, ownTenant),
	rpc.ConfigServicePreviewTransformProcedure: allow(readers, ownTenant),

	rpc.ConfigServicePreviewRollBackProcedure:   allow(operators, installation),
	rpc.ConfigServiceRollBackConfigProcedure:    allow(operators, installation),
	rpc.ConfigServiceRedeliverRevisionProcedure: allow(operators, installation),

	rpc.AdminServiceCreateTokenProcedure:       allow(operators, installation),
	rpc.AdminServiceListTokensProcedure:        allow(operators, installation),
	rpc.AdminServiceRevokeTokenProcedure:       allow(operators, installation),
	rpc.AdminServiceCreatePortalLinkProcedure:  allow(operators, ownTenant),
	rpc.AdminServiceListAuditEntriesProcedure:  allow(operators, installation),
	rpc.AdminServiceRotateKeyProcedure:         allow(operators, installation),
	rpc.AdminServiceFinishKeyRotationProcedure: allow(operators, installation),
	rpc.AdminServiceDrillMailProcedure:         allow(operators, installation),
	rpc.AdminServiceRunChecksProcedure:         allow(readers, installation),

	"/" + grpcreflect.ReflectV1ServiceName + "/ServerReflectionInfo":      allow(everyone, ownTenant),
	"/" + grpcreflect.ReflectV1AlphaServiceName + "/ServerReflectionInfo": allow(everyone, ownTenant),
}

// check refuses a caller that the rule does not admit to what, such as "this call".
func (r rule) check(caller webhook.Caller, what string) error {
	switch {
	case !slices.Contains(r.roles, caller.Role):
		return webhook.Reject(webhook.NotPermitted, "", "the token %q has the role %s; %s needs a token with the role %s", caller.Name, caller.Role, what, r.roles[0])
	case r.reach == installation && caller.Tenant != "":
		return webhook.Reject(webhook.NotPermitted, "", "the token %q is bound to the tenant %q; %s needs one that is bound to none", caller.Name, caller.Tenant, what)
	}
	return nil
}
