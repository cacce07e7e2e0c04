package temporalgate

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/embedded"
	"github.com/hookgov/hookgov/internal/webhook"
)

// inOwnNamespace reports whether a producer runs workflows in the namespace that has its token's name. All that
// those can do beyond it is to send through Nexus, which knows of no tenant, so a tenant's token has none.
func (g *Gate) inOwnNamespace(caller webhook.Caller, call embedded.Call) bool {
	namespace := namespaceOf(call.Request)
	if caller.Role != webhook.Producer || caller.Tenant != "" || namespace != caller.Name {
		return false
	}
	if strings.EqualFold(namespace, g.Links.Namespace) || strings.EqualFold(namespace, embedded.SystemNamespace) {
		return false
	}
	ordinary := call.ReadOnly || isWorkersCall(call) || strings.HasSuffix(call.Method, "WorkflowExecution")
	return ordinary || slices.Contains([]string{"RegisterNamespace", "ExecuteMultiOperation"}, call.Method)
}

// namespaceOf is empty for a request that names none.
func namespaceOf(request proto.Message) string {
	if named, hasOne := request.(interface{ GetNamespace() string }); hasOne {
		return named.GetNamespace()
	}
	return ""
}
