package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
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

	firstBytePath = "timeouts.first_byte"
)

// classes makes the priorities addressable, which a map's values are not.
type classes = [webhook.Low + 1]policy.Class

func classesOf(p policy.Policy) *classes { return new(p.Profile(policy.DefaultProfile).Priorities) }

// settings declares the policy's own keys.
func settings(p *policy.Policy, byPriority *classes) []setting {
	return slices.Concat(commonSettings(&p.Common, byPriority), []setting{
		one("escalation.storm_threshold", &p.Escalation.StormThreshold, counts(2, 1_000_000)),
		one("escalation.storm_window", &p.Escalation.StormWindow, durations(instant, webhook.Day)),
		one("escalation.storm_share", &p.Escalation.StormShare, numbers(0.01, 1)),
		one("escalation.digest_every", &p.Escalation.DigestEvery, durations(time.Second, month)),
	}, inheritedSettings(&p.Inherited), contractSettings(&p.Contract), []setting{
		one("retention", &p.Retention, durations(time.Second, 10*year)),
		optional("payload_retention", &p.PayloadRetention, 0, durations(time.Second, 10*year)),
		one("audit_retention", &p.AuditRetention, durations(time.Second, 10*year)),
		inherited("keep_unsubscribed", &p.KeepUnsubscribed, keepings.format(p.KeepsUnsubscribed()), keepings),
		one("max_backlog", &p.MaxBacklog, counts(1, 1_000_000_000)),
		optional("tenant_defaults.profile", &p.TenantDefaults.Profile, "", labels("profile")).comparedAs(func() string { return p.TenantsProfile() }),
	}, limitSettings("tenant_limits.", &p.TenantLimits.LimitSettings, p.Edition), brandSettings(&p.Branding),
		portalSettings(&p.Portal), accessSettings(&p.Access))
}

// commonSettings declares the sections that the top level and a profile share.
func commonSettings(common *policy.Common, byPriority *classes) []setting {
	retry, timeouts, circuit, escalation := &common.Retry, &common.Timeouts, &common.Circuit, &common.Escalation
	all := []setting{
		several("retry.schedule", &retry.Schedule, 1, durations(instant, webhook.Day)),
		one("retry.jitter", &retry.Jitter, numbers(0, 1)),
		one("retry.all_failures", &retry.AllFailures, switches),
	}
	for _, priority := range webhook.Priorities {
		all = append(all,
			one("priorities."+priority.String()+".deadline", &byPriority[priority].Deadline, durations(instant, year)),
			one("priorities."+priority.String()+".attempts", &byPriority[priority].Attempts, counts(1, policy.MaxAttempts)))
	}
	timeout := durations(instant, policy.MaxOverallTimeout)
	return append(all,
		one("timeouts.connect", &timeouts.Connect, timeout),
		one(firstBytePath, &timeouts.FirstByte, timeout),
		one("timeouts.read", &timeouts.Read, timeout),
		one("timeouts.overall", &timeouts.Overall, timeout),
		one("circuit.failure_threshold", &circuit.FailureThreshold, counts(1, 1_000_000)),
		one("circuit.recovery_timeout", &circuit.RecoveryTimeout, durations(instant, webhook.Day)),
		one("circuit.max_recovery_timeout", &circuit.MaxRecoveryTimeout, durations(0, webhook.Day)),
		one("circuit.half_open_requests", &circuit.HalfOpenRequests, counts(1, 100)),
		one("circuit.max_hold", &circuit.MaxHold, durations(instant, year)),
		one("escalation.tier2_after", &escalation.Tier2After, durations(instant, month)),
		one("escalation.tier3_after", &escalation.Tier3After, durations(instant, month)),
		one("escalation.resolve_after", &escalation.ResolveAfter, durations(instant, month)),
		one("escalation.reopen_within", &escalation.ReopenWithin, durations(0, month)),
		one("escalation.postmortem_within", &escalation.PostMortemWithin, durations(instant, year)),
		one("escalation.alert_channel", &escalation.AlertChannel, channels),
		one("escalation.infra_channel", &escalation.InfraChannel, channels),
		one("escalation.incident_channel_prefix", &escalation.IncidentChannelPrefix, channelPrefixes),
		several("escalation.responders", &escalation.Responders, 0, responders),
		one("escalation.digest_only", &escalation.DigestOnly, switches),
	)
}

// CheckPolicy refuses, with a *webhook.Rejection, a policy that no valid file
// could have given.
func CheckPolicy(p policy.Policy) error { return checkPolicy(p).first() }

func checkPolicy(p policy.Policy) findings {
	var found findings
	found.settings(settings(&p, classesOf(p)))
	found.tenantLimits(p.TenantLimits)
	if p.Edition < policy.FirstEdition || p.Edition > policy.CurrentEdition {
		found.add("edition", "is not one that this release knows; leave it out")
	}
	found.priorities("priorities", slices.Sorted(maps.Keys(p.Priorities)))
	found.tierOrder("", p.Escalation)
	if p.PayloadRetention > p.Retention {
		found.add("payload_retention", fmt.Sprintf("%s is longer than retention, %s, with which payloads go anyway; lower the one or raise the other",
			webhook.FormatDuration(p.PayloadRetention), webhook.FormatDuration(p.Retention)))
	}
	found.teams(p)
	found.profiles(p)
	found.eventTypes(p)
	found.transforms(p)
	found.groups(p)
	return found
}

func (f *findings) tierOrder(prefix string, e policy.Escalation) {
	if e.Tier3After <= e.Tier2After {
		f.add(prefix+"escalation.tier3_after", fmt.Sprintf("%s is not after tier2_after, %s; raise the one or lower the other",
			webhook.FormatDuration(e.Tier3After), webhook.FormatDuration(e.Tier2After)))
	}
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

// keepings are a duration, or a switch for the log's whole retention or for none.
var keepings = domain[policy.Keeping]{
	parse: func(text string) (policy.Keeping, error) {
		if kept, err := parseBool(text); err == nil {
			return policy.KeepingOf(kept), nil
		}
		length, err := webhook.ParseDuration(text)
		if err != nil {
			return 0, fmt.Errorf("%w, or write true or false", err)
		}
		return policy.Keeping(length), nil
	},
	format: func(k policy.Keeping) string {
		if k == 0 || k == policy.AsTheLog {
			return strconv.FormatBool(k != 0)
		}
		return webhook.FormatDuration(time.Duration(k))
	},
	check: func(k policy.Keeping) string {
		if k == policy.AsTheLog {
			return ""
		}
		return durations(0, 10*year).check(time.Duration(k))
	},
}
