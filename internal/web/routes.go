package web

import (
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	signInPath       = "/app/sign-in"
	spentLinkPath    = "/app/link-expired"
	endpointsPath    = "/app/endpoints"
	eventTypesPath   = "/app/event-types"
	redeliveriesPath = "/app/redeliveries"
	reportPath       = "/app/report"
	auditPath        = "/app/audit"
)

// route is a page, with the forms that are sent to it.
type route struct {
	path string
	// section is the path of its tab.
	section string
	// needs is the call that a reader must be allowed, to be shown it. It is empty for a page that is open to all.
	needs string
	show  func(*visit) error
	// actions are by the form's field "do".
	actions actions
}

type actions map[string]func(*visit) error

var routes = []route{
	{path: "/{$}", show: (*visit).goHome},
	{path: "/app/{$}", show: (*visit).goHome},
	{path: signInPath, show: (*visit).showSignIn, actions: actions{"": (*visit).signIn}},
	{path: "/app/sign-out", actions: actions{"": (*visit).signOut}},
	{path: links.EnterPath, show: (*visit).openLink, actions: actions{"": (*visit).enter}},
	{path: spentLinkPath, show: (*visit).showSpentLink},

	{endpointsPath, endpointsPath, v1.EndpointService_ListEndpoints_FullMethodName, (*visit).listEndpoints, nil},
	{"/app/add-endpoint", endpointsPath, v1.EndpointService_CreateEndpoint_FullMethodName, (*visit).showAdd, actions{
		"": (*visit).add, "preview": (*visit).add,
	}},
	{endpointsPath + "/{name}", endpointsPath, v1.EndpointService_GetEndpoint_FullMethodName, (*visit).showEndpoint, actions{
		"pause": (*visit).pause, "resume": (*visit).resume, "enable": (*visit).enable,
		"release": (*visit).release, "finish-rotation": (*visit).finishRotation,
	}},
	{endpointsPath + "/{name}/edit", endpointsPath, v1.EndpointService_UpdateEndpoint_FullMethodName, (*visit).showEdit, actions{
		"": (*visit).edit, "preview": (*visit).edit,
	}},
	{endpointsPath + "/{name}/test", endpointsPath, v1.EndpointService_TestEndpoint_FullMethodName, (*visit).showTest, actions{
		"": (*visit).test,
	}},
	{endpointsPath + "/{name}/rotate", endpointsPath, v1.EndpointService_RotateSecret_FullMethodName, (*visit).showRotate, actions{
		"": (*visit).rotate,
	}},
	{endpointsPath + "/{name}/delete", endpointsPath, v1.EndpointService_DeleteEndpoint_FullMethodName, (*visit).showDelete, actions{
		"": (*visit).remove,
	}},
	{eventTypesPath, eventTypesPath, v1.EndpointService_ListEndpoints_FullMethodName, (*visit).listEventTypes, nil},

	{links.DeliveriesPath, links.DeliveriesPath, v1.DeliveryService_ListDeliveries_FullMethodName, (*visit).listDeliveries, nil},
	{links.DeliveriesPath + "/{id}", links.DeliveriesPath, v1.DeliveryService_ListDeliveries_FullMethodName, (*visit).showDelivery, actions{
		"redeliver": (*visit).redeliverOne, "cancel": (*visit).cancelDelivery,
	}},
	{"/app/resend", links.DeliveriesPath, v1.DeliveryService_Redeliver_FullMethodName, (*visit).showResend, actions{
		"": (*visit).resend, "count": (*visit).showResend,
	}},
	{redeliveriesPath + "/{id}", links.DeliveriesPath, v1.DeliveryService_GetRedelivery_FullMethodName, (*visit).showRedelivery, actions{
		"stop": (*visit).stopRedelivery,
	}},
	{reportPath, reportPath, v1.DeliveryService_GetReport_FullMethodName, (*visit).showReport, nil},
	{auditPath, auditPath, v1.AdminService_ListAuditEntries_FullMethodName, (*visit).listAudit, nil},

	{links.DashboardPath, links.DashboardPath, v1.IncidentService_ListIncidents_FullMethodName, (*visit).showHealth, nil},
	{links.DashboardPath + "/", links.DashboardPath, v1.IncidentService_ListIncidents_FullMethodName, (*visit).showHealth, nil},
	{links.IncidentsPath, links.IncidentsPath, v1.IncidentService_ListIncidents_FullMethodName, (*visit).listIncidents, nil},
	{links.IncidentsPath + "/{id}", links.IncidentsPath, v1.IncidentService_GetIncident_FullMethodName, (*visit).showIncident, actions{
		"acknowledge": (*visit).acknowledge, "snooze": (*visit).snooze, "escalate": (*visit).escalate, "handover": (*visit).handOver,
		"redeliver": (*visit).redeliverIncident, "resolve": (*visit).resolve, "retire": (*visit).retire, "not-ours": (*visit).disown,
		"preview-rollback": (*visit).previewRollback, "rollback": (*visit).rollBack, "rollback-and-redeliver": (*visit).rollBackAndRedeliver,
		"preview-control": (*visit).previewControl, "control": (*visit).control,
	}},
}

func (r route) forCustomers() bool {
	return r.needs == "" || apiserver.May(webhook.Caller{Role: webhook.Operator, Tenant: "any"}, r.needs)
}

func (r route) methods() string {
	var methods []string
	if r.show != nil {
		methods = append(methods, "GET", "HEAD")
	}
	if r.actions != nil {
		methods = append(methods, "POST")
	}
	return strings.Join(methods, ", ")
}

// tabs are the sections that the reader may open. The first is their home.
func (v *visit) tabs(current string) (tabs []tab) {
	add := func(label, path string) {
		tabs = append(tabs, tab{Label: label, Path: path, Current: path == current})
	}
	if v.May("IncidentService/ListIncidents") {
		add("Health", links.DashboardPath)
		add("Incidents", links.IncidentsPath)
	}
	if v.May("EndpointService/ListEndpoints") {
		add("Endpoints", endpointsPath)
		add("Deliveries", links.DeliveriesPath)
		add("Events", eventTypesPath)
		add("Report", reportPath)
	}
	if v.May("AdminService/ListAuditEntries") {
		add(v.auditTitle(), auditPath)
	}
	return tabs
}
