package tiers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var rules = policy.Default().Escalation

func TestWhoIsPagedByWhen(t *testing.T) {
	for number, want := range map[webhook.Tier]struct {
		after             time.Duration
		paged, ifCritical []notify.Audience
	}{
		1: {},
		2: {5 * time.Minute, []notify.Audience{notify.OnCall}, []notify.Audience{notify.OnCall}},
		3: {15 * time.Minute, []notify.Audience{notify.OnCall, notify.Lead}, []notify.Audience{notify.OnCall, notify.Lead, notify.CTO}},
	} {
		assert.Equal(t, want.after, tiers.Of(number).After(rules), number)
		assert.Equal(t, want.paged, tiers.Audiences(number, false), number)
		assert.Equal(t, want.ifCritical, tiers.Audiences(number, true), number)
	}
}

func TestOnlyWhatATierSendsIsLabeledWithIt(t *testing.T) {
	for label, notice := range map[string]notify.Notice{
		"Tier 1: alert #alerts-webhooks":    {Kind: notify.PostAlert},
		"Tier 2: page on-call":              {Kind: notify.TriggerPage, Audience: notify.OnCall},
		"Tier 2: post diagnosis":            {Kind: notify.PostDiagnosis},
		"Tier 3: page the engineering lead": {Kind: notify.TriggerPage, Audience: notify.Lead},
		"Tier 3: page the CTO":              {Kind: notify.TriggerPage, Audience: notify.CTO},
		"Tier 3: post in incident channel":  {Kind: notify.PostSummary},
		"Page the engineering lead":         {Kind: notify.TriggerPage, Audience: notify.Lead, StandIn: true, Text: "In place of on-call."},
		"Page the infrastructure team":      {Kind: notify.TriggerPage, Audience: notify.Infra},
		"Resolve page of on-call":           {Kind: notify.ResolvePage, Audience: notify.OnCall},
		"Annotate dashboard":                {Kind: notify.Annotate},
	} {
		assert.Equal(t, label, tiers.Label(notice, rules))
	}
}
