package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

// Prune deletes what is past the retention, and returns how many deliveries that was.
func Prune(ctx workflow.Context) (pruned int, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 6 * time.Hour, HeartbeatTimeout: time.Minute, RetryPolicy: untilDone(time.Minute),
	})
	err = workflow.ExecuteActivity(ctx, events.PruneStore).Get(ctx, &pruned)
	return pruned, err
}
