package labels

import (
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

type publicURLKey struct{}

// LinkTo tells a worker's workflows where the web app is. That may differ on a replay,
// so it is only for their current details, which no history holds.
func LinkTo(publicURL string) interceptor.WorkerInterceptor { return &linker{publicURL: publicURL} }

// PageOf is Markdown to follow a delivery's details, or empty on a worker that has no LinkTo.
func PageOf(ctx workflow.Context, id webhook.DeliveryID) string {
	if publicURL, _ := ctx.Value(publicURLKey{}).(string); publicURL != "" {
		return ", or [its page](" + publicURL + links.DeliveriesPath + "/" + string(id) + ")"
	}
	return ""
}

type linker struct {
	interceptor.WorkerInterceptorBase
	publicURL string
}

func (l *linker) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &linked{interceptor.WorkflowInboundInterceptorBase{Next: next}, l.publicURL}
}

type linked struct {
	interceptor.WorkflowInboundInterceptorBase
	publicURL string
}

func (l *linked) ExecuteWorkflow(ctx workflow.Context, in *interceptor.ExecuteWorkflowInput) (any, error) {
	return l.Next.ExecuteWorkflow(workflow.WithValue(ctx, publicURLKey{}, l.publicURL), in)
}
