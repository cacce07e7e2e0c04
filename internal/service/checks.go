package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	enumspb "go.temporal.io/api/enums/v1"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	readyTimeout = 2 * time.Second
	checkTimeout = 25 * time.Second
)

// ready says whether the process can do its role's job. One that serves the API
// stays ready while Temporal is down, since taking it out of service then would
// refuse events that it can keep.
func (p *process) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if err := p.engine.CheckWritable(ctx); err != nil {
		return err
	}
	if !p.temporal.isWorking() && (p.Role == workerRole || p.TemporalAddress == "") {
		return errors.New("the worker has not started")
	}
	if p.Role == workerRole {
		return p.temporal.health()
	}
	return nil
}

// checks are `hookgov doctor`.
func (p *process) checks(ctx context.Context) []*hookgovv1.Check {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	all := []notify.Check{p.storeCheck(), {Name: "temporal", Run: p.checkTemporal, Mend: "start one with: hookgov serve --role worker"}}
	if fault, cannotSend := p.sender.OwnFault(); cannotSend {
		all = append(all, notify.Check{Name: "sending", Mend: fault.Mend, Run: func(context.Context) (string, error) {
			return "", errors.New("hookgov " + fault.Cause)
		}})
	}
	for _, integration := range p.announcer.Integrations {
		all = append(all, integration.Checks...)
	}
	for _, relay := range p.outboxes {
		all = append(all, outboxCheck(relay))
	}
	all = append(all, p.signOnCheck())
	all = append(all, p.teamChecks(ctx)...)
	results := make([]*hookgovv1.Check, len(all))
	var running sync.WaitGroup
	for i, check := range all {
		running.Go(func() { results[i] = runCheck(ctx, check) })
	}
	running.Wait()
	if refused := p.checkRefusedMail(ctx); refused != nil {
		results = append(results, refused)
	}
	if exposed := p.checkEgress(ctx); exposed != nil {
		results = append(results, exposed)
	}
	results = append(results, p.accessWarnings(ctx)...)
	if older := p.checkDefaults(ctx); older != nil {
		results = append(results, older)
	}
	if _, rotating, _ := p.engine.FollowKey(ctx); rotating { // a store that fails has its own check
		results = append(results, &hookgovv1.Check{
			Name: "encryption key", Status: hookgovv1.CheckStatus_CHECK_STATUS_WARNING, Detail: "its rotation is not finished, so the old key still opens the store",
			Mend: "set every process up to start with the new key, and run: hookgov key finish-rotation",
		})
	}
	return results
}

func (p *process) teamChecks(ctx context.Context) (checks []notify.Check) {
	live, _ := p.engine.Policy(ctx) // a store that fails has its own check
	for _, team := range live.TeamNames() {
		for _, integration := range p.announcer.Integrations {
			if integration.CheckTeam != nil {
				check := integration.CheckTeam(live.For(webhook.Endpoint{Team: team}).Escalation)
				check.Name = "team " + team + ": " + check.Name
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// checkRefusedMail returns nil unless some waits. A server that takes our login may still refuse every mail.
func (p *process) checkRefusedMail(ctx context.Context) *hookgovv1.Check {
	refused, _ := p.engine.RefusedMail(ctx) // a store that fails has its own check
	if len(refused) == 0 {
		return nil
	}
	waiting := webhook.Count(len(refused), "refused mail waits", "refused mails wait")
	return &hookgovv1.Check{
		Name: "mail", Status: hookgovv1.CheckStatus_CHECK_STATUS_FAILED,
		Detail: fmt.Sprintf("%s. At the last try to %s, %s", waiting, refused[0].To, refused[0].Refused),
		Mend:   "have the mail server take it, and check that with: hookgov drill --mail ADDRESS. What waits is tried again within 15m",
	}
}

// checkEgress returns nil unless there is something to warn of.
func (p *process) checkEgress(ctx context.Context) *hookgovv1.Check {
	tokens, _ := p.engine.Tokens(ctx) // a store that fails has its own check
	if p.links.Portal == "" && !slices.ContainsFunc(tokens, func(t engine.Token) bool { return t.Tenant != "" && t.Live(time.Now()) }) {
		return nil
	}
	return apiserver.CheckExposure(p.AllowNetwork)
}

// checkDefaults returns nil unless the live policy is an earlier release's, and means something else in this one.
func (p *process) checkDefaults(ctx context.Context) *hookgovv1.Check {
	live, err := p.engine.Policy(ctx)
	if err != nil || config.NewerDefaults(live) == "" { // a store that fails has its own check
		return nil
	}
	return &hookgovv1.Check{
		Name: "policy", Status: hookgovv1.CheckStatus_CHECK_STATUS_WARNING, Detail: "keeps the defaults of the release that applied it",
		Mend: "see what today's would change, and whose pages would stop, with hookgov config diff, and then run: hookgov config apply",
	}
}

// runCheck fails one with its error's own mend, or else the check's.
func runCheck(ctx context.Context, check notify.Check) *hookgovv1.Check {
	result := &hookgovv1.Check{Name: check.Name, Status: hookgovv1.CheckStatus_CHECK_STATUS_OK, Detail: check.Detail}
	var err error
	if check.Run != nil {
		result.Detail, err = check.Run(ctx)
	}
	switch refusal, refused := errors.AsType[*notify.Refusal](err); {
	case refused:
		result.Status, result.Detail, result.Mend = hookgovv1.CheckStatus_CHECK_STATUS_FAILED, refusal.Cause, refusal.Mend
	case err != nil:
		result.Status, result.Detail, result.Mend = hookgovv1.CheckStatus_CHECK_STATUS_FAILED, err.Error(), check.Mend
	case check.Run == nil && check.Mend != "":
		result.Status, result.Mend = hookgovv1.CheckStatus_CHECK_STATUS_OFF, check.Mend
	}
	return result
}

func (p *process) storeCheck() notify.Check {
	kind, mend := "SQLite", "check the data folder's disk for room and for errors"
	if p.DatabaseURL != "" {
		kind, mend = "PostgreSQL", "check that PostgreSQL is up, and that --database-url names its primary"
	}
	return notify.Check{Name: "store", Mend: mend, Run: func(ctx context.Context) (string, error) {
		detail := kind + " takes writes"
		if offset := p.engine.ClockOffset().Abs(); offset != 0 {
			detail += "; this host's clock is " + webhook.FormatDuration(offset.Round(100*time.Millisecond)) + " from its, so run NTP on both"
		}
		return detail, p.engine.CheckWritable(ctx)
	}}
}

func (p *process) checkTemporal(ctx context.Context) (string, error) {
	t := &p.temporal
	err := t.describeNamespace(ctx)
	if err == nil {
		err = t.attributesUsable(ctx)
	}
	var version string
	if err == nil {
		version, err = t.serverVersion(ctx)
	}
	if err != nil {
		return "", &notify.Refusal{Cause: err.Error(), Mend: "check that Temporal is up, and --temporal-address and the TEMPORAL_* variables; events wait in the store meanwhile"}
	}
	if err := checkVersion(version); err != nil {
		return "", &notify.Refusal{Cause: err.Error(), Mend: "upgrade Temporal"}
	}
	var workers int
	for _, name := range []string{names.EscalationQueue, names.TaskQueue} {
		queue, queueErr := t.client.DescribeTaskQueue(ctx, name, enumspb.TASK_QUEUE_TYPE_ACTIVITY)
		workers = len(queue.GetPollers())
		if workers == 0 {
			err = cmp.Or(queueErr, fmt.Errorf("no worker has polled the task queue %s lately", name))
		}
	}
	detail := fmt.Sprintf("%s, namespace %s; workers seen lately: %d; server %s", t.address, t.namespace, workers, cmp.Or(webhook.Printable(version), "of no stated version"))
	detail += "; ended workflows are kept for " + webhook.FormatDuration(t.keepsHistories())
	return detail, err
}
