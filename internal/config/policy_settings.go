package config

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxListed = 100
	// The least duration is small so that tests and demos can run on short timers.
	instant = time.Millisecond
	month   = 30 * webhook.Day
	year    = 365 * webhook.Day
)

// classes makes the priorities addressable, which a map's values are not.
type classes = [webhook.Low + 1]policy.Class

func classesOf(p policy.Policy) *classes { return new(p.For(webhook.Endpoint{}).Priorities) }

// settings declares the policy's own keys.
func settings(p *policy.Policy, byPriority *classes) []setting {
	all := []setting{
		several("retry.schedule", &p.Retry.Schedule, 1, durations(instant, webhook.Day)),
		one("retry.jitter", &p.Retry.Jitter, numbers(0, 1)),
	}
	for _, priority := range webhook.Priorities {
		all = append(all,
			one("priorities."+priority.String()+".deadline", &byPriority[priority].Deadline, durations(instant, year)),
			one("priorities."+priority.String()+".attempts", &byPriority[priority].Attempts, counts(1, policy.MaxAttempts)))
	}
	timeout := durations(instant, policy.MaxOverallTimeout)
	all = append(all,
		one("timeouts.connect", &p.Timeouts.Connect, timeout),
		one("timeouts.first_byte", &p.Timeouts.FirstByte, timeout),
		one("timeouts.read", &p.Timeouts.Read, timeout),
		one("timeouts.overall", &p.Timeouts.Overall, timeout),
		one("circuit.failure_threshold", &p.Circuit.FailureThreshold, counts(1, 1_000_000)),
		one("circuit.recovery_timeout", &p.Circuit.RecoveryTimeout, durations(instant, webhook.Day)),
		one("circuit.half_open_requests", &p.Circuit.HalfOpenRequests, counts(1, 100)),
		one("circuit.max_hold", &p.Circuit.MaxHold, durations(instant, year)),
		one("escalation.tier2_after", &p.Escalation.Tier2After, durations(instant, month)),
		one("escalation.tier3_after", &p.Escalation.Tier3After, durations(instant, month)),
		one("escalation.resolve_after", &p.Escalation.ResolveAfter, durations(instant, month)),
		one("escalation.reopen_within", &p.Escalation.ReopenWithin, durations(0, month)),
		one("escalation.postmortem_within", &p.Escalation.PostMortemWithin, durations(instant, year)),
		one("escalation.alert_channel", &p.Escalation.AlertChannel, channels),
		one("escalation.infra_channel", &p.Escalation.InfraChannel, channels),
		one("escalation.incident_channel_prefix", &p.Escalation.IncidentChannelPrefix, channelPrefixes),
		several("escalation.responders", &p.Escalation.Responders, 0, responders),
		one("escalation.storm_threshold", &p.Escalation.StormThreshold, counts(2, 1_000_000)),
		one("escalation.storm_window", &p.Escalation.StormWindow, durations(instant, webhook.Day)),
		one("retention", &p.Retention, durations(time.Second, 10*year)),
		one("max_backlog", &p.MaxBacklog, counts(1, 1_000_000_000)),
	)
	return append(all, limitSettings("tenant_limits.", &p.TenantLimits.Limits)...)
}

// CheckPolicy refuses, with a *webhook.Rejection, a policy that no valid file
// could have given.
func CheckPolicy(p policy.Policy) error { return checkPolicy(p).first() }

func checkPolicy(p policy.Policy) findings {
	var found findings
	found.settings(settings(&p, classesOf(p)))
	found.tenantLimits(p.TenantLimits)
	found.priorities("priorities", slices.Sorted(maps.Keys(p.Priorities)))
	if e := p.Escalation; e.Tier3After <= e.Tier2After {
		found.add("escalation.tier3_after", fmt.Sprintf("%s is not after tier2_after, %s; raise the one or lower the other",
			webhook.FormatDuration(e.Tier3After), webhook.FormatDuration(e.Tier2After)))
	}
	return found
}

var (
	channels = matching(`^#?[\pL\pN_.-]{1,80}$`,
		`is not a Slack channel; write its name, such as "#alerts-webhooks", or its ID`)
	// Slack allows 80 characters, and the date and a suffix follow.
	channelPrefixes = matching(`^[a-z0-9][a-z0-9_-]{0,59}$`,
		"cannot begin a Slack channel's name; use up to 60 lower-case letters, digits, '-' and '_', with no #")
	responders = matching(`^([UW][A-Z0-9]{1,20}|[\pL\pN._%+'-]{1,64}@[\pL\pN.-]{1,189})$`,
		"names no Slack user; write a member ID, such as U012AB3CD, or an e-mail address")
)
