package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	nexuspb "go.temporal.io/api/nexus/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/periodic"
)

// attributesUsable asks by query, which needs no operator's rights, as Temporal
// Cloud grants none.
func (t *temporalLink) attributesUsable(ctx context.Context) error {
	var terms []string
	for name := range labels.SearchAttributes() {
		terms = append(terms, name+" IS NOT NULL")
	}
	_, err := t.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: 1, Query: "WorkflowId = 'none' AND " + strings.Join(terms, " AND "),
	})
	if _, unknown := errors.AsType[*serviceerror.InvalidArgument](err); unknown {
		return missingAttributes{t}
	}
	return err
}

// missingAttributes is an error that gives the commands which mend it.
type missingAttributes struct{ *temporalLink }

func (m missingAttributes) Error() string {
	attributes := labels.SearchAttributes()
	selfHosted := fmt.Sprintf("temporal operator search-attribute create --address %s --namespace %s", m.address, m.namespace)
	cloud := "tcld namespace search-attributes add --namespace " + m.namespace
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		selfHosted += fmt.Sprintf(" --name %s --type %s", name, attributes[name])
		cloud += fmt.Sprintf(" --search-attribute %s=%s", name, attributes[name])
	}
	return fmt.Sprintf("the namespace lacks hookgov's search attributes; run: %s (on Temporal Cloud: %s)", selfHosted, cloud)
}

// registerAttributes adds those that the namespace lacks, and waits until they can be used.
func (t *temporalLink) registerAttributes(ctx context.Context) error {
	missing := t.attributesUsable(ctx)
	if !errors.As(missing, new(missingAttributes)) {
		return missing
	}
	operator, wanted := t.client.OperatorService(), labels.SearchAttributes()
	listed, err := operator.ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: t.namespace})
	for name := range listed.GetCustomAttributes() {
		delete(wanted, name)
	}
	if err == nil && len(wanted) > 0 {
		_, err = operator.AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{Namespace: t.namespace, SearchAttributes: wanted})
	}
	if _, raced := errors.AsType[*serviceerror.AlreadyExists](err); err != nil && !raced {
		return fmt.Errorf("%w; registering them failed: %w", missing, err)
	}
	for t.attributesUsable(ctx) != nil { // Temporal caches a namespace for some seconds
		if !periodic.Sleep(ctx, 500*time.Millisecond) {
			return missing
		}
	}
	return nil
}

// oldestTemporal keeps a retry's wait whole, and takes updates without being told to.
var oldestTemporal = semver.MustParse("1.25.0")

func (t *temporalLink) serverVersion(ctx context.Context) (string, error) {
	info, err := t.client.WorkflowService().GetSystemInfo(ctx, &workflowservice.GetSystemInfoRequest{})
	return info.GetServerVersion(), err
}

// checkVersion passes a server that states none, as a hosted one may not.
func checkVersion(stated string) error {
	version, _ := semver.NewVersion(stated)
	if version == nil || !semver.New(version.Major(), version.Minor(), version.Patch(), "", "").LessThan(oldestTemporal) {
		return nil
	}
	return fmt.Errorf("the Temporal server is version %s, and hookgov needs %s or later: an older one may cut the waits between retries short, and refuses actions in its UI", version, oldestTemporal)
}

// offerNexus makes the embedded server's endpoint. On a cluster, whoever runs that decides which namespaces may send.
func (t *temporalLink) offerNexus(ctx context.Context) error {
	if t.server == nil {
		return nil
	}
	worker := &nexuspb.EndpointTarget_Worker{Namespace: t.namespace, TaskQueue: names.TaskQueue}
	_, err := t.client.OperatorService().CreateNexusEndpoint(ctx, &operatorservice.CreateNexusEndpointRequest{Spec: &nexuspb.EndpointSpec{
		Name: names.NexusEndpoint, Target: &nexuspb.EndpointTarget{Variant: &nexuspb.EndpointTarget_Worker_{Worker: worker}},
	}})
	if errors.As(err, new(*serviceerror.AlreadyExists)) {
		return nil
	}
	return err
}
