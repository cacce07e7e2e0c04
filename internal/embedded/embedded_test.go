package embedded

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	commandpb "go.temporal.io/api/command/v1"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/server/common/testing/freeport"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hookgov/hookgov/internal/embedded/node"
)

func TestServerRunsWhatHookgovNeeds(t *testing.T) {
	t.Setenv("OTEL_TRACES_EXPORTER", "console") // the server would refuse to start, if it read this
	var logs bytes.Buffer
	opts := testOptions(filepath.Join(t.TempDir(), "a b?c#d%20"))
	opts.Logger = slog.New(slog.NewTextHandler(&logs, nil))
	f := start(t, opts)
	require.Equal(t, "console", os.Getenv("OTEL_TRACES_EXPORTER"))
	require.FileExists(t, filepath.Join(opts.Dir, mainDatabase.file))

	_, err := f.client.ExecuteWorkflow(t.Context(), startOptions("waiting"), waitingWorkflow)
	require.NoError(t, err)
	f.finish(t, "waiting")
	f.awaitCount(t, "WebhookEndpoint = 'billing' AND ExecutionStatus = 'Completed'", 1)

	_, err = f.client.ScheduleClient().Create(t.Context(), client.ScheduleOptions{
		ID:                 "hourly",
		Action:             &client.ScheduleWorkflowAction{Workflow: emptyWorkflow, TaskQueue: testQueue},
		TriggerImmediately: true,
	})
	require.NoError(t, err)
	f.awaitCount(t, "TemporalScheduledById = 'hourly' AND ExecutionStatus = 'Completed'", 1)
	f.stop()
	require.Empty(t, logs.String())
}

func TestWorkflowsAndActivitiesStartEagerly(t *testing.T) {
	f := start(t, testOptions(t.TempDir()))
	reply, err := f.client.WorkflowService().StartWorkflowExecution(t.Context(), &workflowservice.StartWorkflowExecutionRequest{
		Namespace:             "hookgov",
		WorkflowId:            "eager",
		WorkflowType:          &commonpb.WorkflowType{Name: "any"},
		TaskQueue:             &taskqueuepb.TaskQueue{Name: "unpolled"},
		RequestEagerExecution: true,
	})
	require.NoError(t, err)
	require.NotNil(t, reply.GetEagerWorkflowTask())

	activity := &commandpb.ScheduleActivityTaskCommandAttributes{
		ActivityId:            "1",
		ActivityType:          &commonpb.ActivityType{Name: "any"},
		TaskQueue:             &taskqueuepb.TaskQueue{Name: "unpolled"},
		StartToCloseTimeout:   durationpb.New(patience),
		RequestEagerExecution: true,
	}
	next, err := f.client.WorkflowService().RespondWorkflowTaskCompleted(t.Context(), &workflowservice.RespondWorkflowTaskCompletedRequest{
		Namespace: "hookgov",
		TaskToken: reply.GetEagerWorkflowTask().GetTaskToken(),
		Commands: []*commandpb.Command{{
			CommandType: enumspb.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK,
			Attributes:  &commandpb.Command_ScheduleActivityTaskCommandAttributes{ScheduleActivityTaskCommandAttributes: activity},
		}},
	})
	require.NoError(t, err)
	require.Len(t, next.GetActivityTasks(), 1)
}

func TestBacklogIsServedByPriority(t *testing.T) {
	f := start(t, testOptions(t.TempDir()))
	for _, key := range []int{5, 3, 1} {
		opts := client.StartWorkflowOptions{ID: fmt.Sprint(key), TaskQueue: "unpolled", Priority: temporal.Priority{PriorityKey: key}}
		_, err := f.client.ExecuteWorkflow(t.Context(), opts, emptyWorkflow)
		require.NoError(t, err)
	}
	queue := &taskqueuepb.TaskQueue{Name: "unpolled"}
	require.Eventually(t, func() bool {
		reply, err := f.client.WorkflowService().DescribeTaskQueue(t.Context(),
			&workflowservice.DescribeTaskQueueRequest{Namespace: "hookgov", TaskQueue: queue, ReportStats: true})
		return err == nil && reply.GetStats().GetApproximateBacklogCount() == 3
	}, patience, 50*time.Millisecond)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	task, err := f.client.WorkflowService().PollWorkflowTaskQueue(ctx,
		&workflowservice.PollWorkflowTaskQueueRequest{Namespace: "hookgov", TaskQueue: queue})
	require.NoError(t, err)
	require.Equal(t, "1", task.GetWorkflowExecution().GetWorkflowId())
}

// TestMain lets a test run a server as a process, in order to kill it.
func TestMain(m *testing.M) {
	dir := os.Getenv("EMBEDDED_TEST_SERVE")
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := Start(context.Background(), testOptions(dir))
	if err == nil {
		err = server.Open(admitAll)
	}
	if err != nil {
		panic(err)
	}
	fmt.Println(server.Address())
	_, _ = io.Copy(io.Discard, os.Stdin) // until the parent is gone
}

func TestRestartsAfterAKillWithNewOptions(t *testing.T) {
	opts := testOptions(t.TempDir())
	process := exec.CommandContext(t.Context(), os.Args[0])
	process.Env = append(os.Environ(), "EMBEDDED_TEST_SERVE="+opts.Dir)
	_, err := process.StdinPipe()
	require.NoError(t, err)
	stdout, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	address := bufio.NewScanner(stdout)
	require.True(t, address.Scan())

	const accepted = 32
	c := dial(t, address.Text())
	var senders errgroup.Group
	for i := range accepted {
		senders.Go(func() error {
			_, err := c.ExecuteWorkflow(t.Context(), startOptions(fmt.Sprint(i)), emptyWorkflow)
			return err
		})
	}
	require.NoError(t, senders.Wait())
	require.NoError(t, process.Process.Kill())
	require.Error(t, process.Wait())

	opts.Port = freeport.MustGetFreePort()
	opts.Retention = 48 * time.Hour
	opts.SearchAttributes["Added"] = enumspb.INDEXED_VALUE_TYPE_KEYWORD
	f := start(t, opts)
	added := startOptions("added")
	added.TypedSearchAttributes = temporal.NewSearchAttributes(temporal.NewSearchAttributeKeyKeyword("Added").ValueSet("yes"))
	_, err = f.client.ExecuteWorkflow(t.Context(), added, emptyWorkflow)
	require.NoError(t, err)

	f.awaitCount(t, "Added = 'yes'", 1)
	f.awaitCount(t, "WebhookEndpoint = 'billing' AND ExecutionStatus = 'Completed'", accepted)
	namespace, err := f.client.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "hookgov"})
	require.NoError(t, err)
	require.Equal(t, opts.Retention, namespace.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
}

func TestServersRunSideBySide(t *testing.T) {
	untuned := testOptions(t.TempDir())
	untuned.Untuned = true
	first, second := start(t, testOptions(t.TempDir())), start(t, untuned)
	first.runEmpty(t, 40)
	second.runEmpty(t, 3)
	first.awaitCount(t, "ExecutionStatus = 'Completed'", 40)
	second.awaitCount(t, "ExecutionStatus = 'Completed'", 3)
}

func TestAPortInUseNamesItsFlag(t *testing.T) {
	listener, err := node.Listen(t.Context(), 0, "")
	require.NoError(t, err)
	defer func() { require.NoError(t, listener.Close()) }()
	taken := listener.Addr().(*net.TCPAddr).Port

	opts := testOptions(t.TempDir())
	opts.Port = taken
	_, err = Start(t.Context(), opts)
	require.EqualError(t, err, fmt.Sprintf("port %d is in use: stop what listens there, or choose another with --temporal-port", taken))
}

func TestRefusesAFileThatItDoesNotKnow(t *testing.T) {
	for damage, want := range map[string]string{
		`UPDATE temporal_schema SET version = '9.9'`: `its schema is version "9.9"`,
		`DROP TABLE temporal_schema`:                 "records no schema version",
	} {
		for _, d := range []database{mainDatabase, visibilityDatabase} {
			opts := testOptions(t.TempDir())
			_, err := d.prepare(t.Context(), opts)
			require.NoError(t, err)
			db, err := sql.Open("sqlite", filepath.Join(opts.Dir, d.file))
			require.NoError(t, err)
			_, err = db.ExecContext(t.Context(), damage)
			require.NoError(t, errors.Join(err, db.Close()))

			_, err = Start(t.Context(), opts)
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, d.file)
		}
	}
}
