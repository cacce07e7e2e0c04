package starter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/internal/names"
)

// SchedulePruning creates the hourly schedule. One that exists is left as it is,
// since an operator may have paused or retimed it.
func SchedulePruning(ctx context.Context, c client.Client) error {
	_, err := c.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:   names.PruneSchedule,
		Spec: client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Hour, Offset: 17 * time.Minute}}},
		Action: &client.ScheduleWorkflowAction{
			ID: names.PruneSchedule, Workflow: names.Prune, TaskQueue: names.TaskQueue, StaticSummary: "Deletes what is past the retention",
		},
	})
	if err != nil && !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return fmt.Errorf("schedule pruning: %w", err)
	}
	return nil
}
