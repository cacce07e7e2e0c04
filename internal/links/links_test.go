package links_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestOnlyAWorkflowThatExistsIsLinked(t *testing.T) {
	daysAgo := func(days time.Duration) time.Time { return time.Now().Add(-days * webhook.Day) }
	for name, test := range map[string]struct {
		delivery     webhook.Delivery
		kept         time.Duration
		linked, gone bool
	}{
		"none was started":           {webhook.Delivery{FinishedAt: daysAgo(4)}, 3, false, false},
		"it has run for a week":      {webhook.Delivery{HasWorkflow: true, AcceptedAt: daysAgo(7)}, 3, true, false},
		"it ended two days ago":      {webhook.Delivery{HasWorkflow: true, FinishedAt: daysAgo(2)}, 3, true, false},
		"it ended four days ago":     {webhook.Delivery{HasWorkflow: true, FinishedAt: daysAgo(4)}, 3, false, true},
		"the retention is not known": {webhook.Delivery{HasWorkflow: true, FinishedAt: daysAgo(4)}, 0, true, false},
	} {
		l := links.Links{TemporalUI: "http://ui", Namespace: "default", KeepsHistories: func() time.Duration { return test.kept * webhook.Day }}
		assert.Equal(t, []bool{test.linked, test.gone}, []bool{l.Delivery(test.delivery) != "", l.HistoryIsGone(test.delivery)}, name)
	}
}

func TestAnIncidentsLinkNamesNoRunThatAnotherMayFollow(t *testing.T) {
	const latest = "http://ui/namespaces/default/workflows/escalation%2Fcrm"
	open := &incident.Incident{ID: 7, Endpoint: "crm", RunID: "run"}
	resolved := &incident.Incident{ID: 7, Endpoint: "crm", RunID: "run", ResolvedAt: time.Now()}
	for ui, want := range map[string][]string{
		"http://hookgov/temporal": {"http://hookgov/temporal/incidents/7", "http://hookgov/temporal/incidents/7"},
		"http://ui":               {latest, latest + "/run/user-metadata"},
		"":                        {"", ""},
	} {
		l := links.Links{Public: "http://hookgov", TemporalUI: ui, Namespace: "default"}
		assert.Equal(t, want, []string{l.Escalation(open), l.Escalation(resolved)}, ui)
	}
}
