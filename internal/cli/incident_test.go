package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
)

func TestIncidentView(t *testing.T) {
	var out screen
	printIncident(&console{stdout: &out}, &v1.GetIncidentResponse{
		Incident: &v1.Incident{
			Id: 12, Endpoint: "billing", Open: true, Tier: 2, Cause: "circuit opened", Hit: 40, Critical: 2, Failed: 5,
			OpenedAt: afterNoon(-6 * time.Minute), NextTierAt: afterNoon(9 * time.Minute),
		},
		Diagnosis: []*v1.Finding{
			{Headline: "The configuration changed", Evidence: []string{"revision 4, 1m before"}, NextStep: "make deploy-rollback"},
			{Headline: "The receiver is down"},
		},
		Timeline:     []*v1.TimelineEntry{{At: afterNoon(-6 * time.Minute), Text: "opened"}, {At: afterNoon(0), Actor: "on-call", Text: hostile}},
		DashboardUrl: "http://127.0.0.1:7400/d/webhook-health",
	}, noon)
	assert.Equal(t, `Incident 12 on billing is open (Tier 2, on-call)
  Cause      circuit opened
  Hit        40 deliveries: 2 critical, 5 still failed
  Opened     2026-03-10T11:54:00Z (6m ago)
  Next tier  Tier 3, engineering, in 9m
  Owner      nobody
  Dashboard  http://127.0.0.1:7400/d/webhook-health

Diagnosis: The configuration changed
  - revision 4, 1m before
  Next step: make deploy-rollback

Also possible: The receiver is down

Timeline
  2026-03-10T11:54:00Z  opened
  2026-03-10T12:00:00Z  on-call: \x1b]0;owned\a\nforged\u009b\u202e

What you can do
  hookgov incident acknowledge 12       # become its owner; the tiers go on
  hookgov incident snooze 12 --for 30m  # postpone the next tier
  hookgov incident escalate 12          # start the next tier now
  hookgov incident handover 12          # page the infrastructure team
  hookgov delivery list --incident 12   # see the deliveries that were hit
  hookgov incident redeliver 12         # send the failed ones again, once the cause is mended
  hookgov incident resolve 12           # end it by hand
  hookgov postmortem draft 12           # write up what happened
`, out.String())
}

func TestOffersAreCommandsThatApply(t *testing.T) {
	for _, offer := range offers(&v1.Incident{Id: 1, Open: true, NextTierAt: afterNoon(0), Hit: 1, Critical: 1, Failed: 1}) {
		_, err := newParser(new(Commands), "", &console{}).Parse(strings.Fields(offer[0])[1:])
		assert.NoError(t, err, offer[0])
	}
	commands := func(incident *v1.Incident) (offered []string) {
		for _, offer := range offers(incident) {
			offered = append(offered, offer[0])
		}
		return offered
	}
	assert.Equal(t, []string{"hookgov delivery list --incident 1", "hookgov incident redeliver 1"},
		commands(&v1.Incident{Id: 1, Hit: 1, Failed: 1}), "resolved")
	assert.Equal(t, []string{"hookgov incident acknowledge 1", "hookgov incident resolve 1"},
		commands(&v1.Incident{Id: 1, Open: true, NextTierAt: afterNoon(0), Critical: 1, StormId: 2}), "in a storm")
}

func TestATableCellStaysInItsCell(t *testing.T) {
	reply[v1.ListIncidentsRequest](newAPI(t), rpc.IncidentServiceListIncidentsProcedure, &v1.ListIncidentsResponse{
		Incidents: []*v1.Incident{{Id: 1, Endpoint: "crm", Open: true, Tier: 1, Owner: "a\tb", Cause: hostile}},
	})
	assert.Equal(t, `ID  ENDPOINT  STATE  TIER  OPENED  HIT  FAILED  OWNER  CAUSE
1   crm       open   1     -       0    0       a\tb   \x1b]0;owned\a\nforged\u009b\u202e
`, hookgov(t, "incident", "list").stdout)
}

func TestSnooze(t *testing.T) {
	requests := reply[v1.SnoozeIncidentRequest](newAPI(t), rpc.IncidentServiceSnoozeIncidentProcedure, &v1.SnoozeIncidentResponse{Outcome: "Snoozed."})
	assert.Equal(t, result{stdout: "Snoozed.\n"}, hookgov(t, "incident", "snooze", "12", "--for", "1D", "--note", "maintenance"))
	assert.EqualValues(t, 12, requests()[0].GetId())
	assert.Equal(t, 24*time.Hour, requests()[0].GetDuration().AsDuration())
	assert.Equal(t, "maintenance", requests()[0].GetNote())
}

func TestDrillFollowsTheTimelineToItsEnd(t *testing.T) {
	a, open := newAPI(t), &v1.Incident{Id: 7, Open: true}
	timeline := []*v1.TimelineEntry{{At: afterNoon(0), Text: "Tier 1"}, {At: afterNoon(time.Second), Text: "resolved"}}
	reply[v1.StartDrillRequest](a, rpc.IncidentServiceStartDrillProcedure, &v1.StartDrillResponse{Incident: open})
	reply[v1.GetIncidentRequest](a, rpc.IncidentServiceGetIncidentProcedure,
		&v1.GetIncidentResponse{Incident: open, Timeline: timeline[:1]},
		&v1.GetIncidentResponse{Incident: &v1.Incident{Id: 7}, Timeline: timeline})
	got := hookgov(t, "drill", "--step", "1s", "--max-tier", "1")
	assert.Zero(t, got.code)
	assert.Equal(t, `The drill is incident 7. It goes up to Tier 1, with 1s at each, and then resolves.
2026-03-10T12:00:00Z  Tier 1
2026-03-10T12:00:01Z  resolved
`, got.stdout)
}

func TestDoctorFailsOnlyOnAFailedCheck(t *testing.T) {
	checks := []*v1.Check{
		{Name: "Grafana", Status: v1.CheckStatus_CHECK_STATUS_OFF, Detail: "not set up"},
		{Name: "Slack", Status: v1.CheckStatus_CHECK_STATUS_FAILED, Detail: "invalid_auth", Mend: "renew the token"},
	}
	reply[v1.RunChecksRequest](newAPI(t), rpc.AdminServiceRunChecksProcedure, &v1.RunChecksResponse{Checks: checks[:1]}, &v1.RunChecksResponse{Checks: checks})
	assert.Zero(t, hookgov(t, "doctor").code)
	assert.Equal(t, result{code: exitFailed, stderr: "hookgov: 1 check failed\n", stdout: `off     Grafana  not set up
failed  Slack    invalid_auth
                 To mend: renew the token
`}, hookgov(t, "doctor"))
	assert.Equal(t, exitFailed, hookgov(t, "doctor", "--json").code)
}
