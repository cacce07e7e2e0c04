package incident_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
)

func TestEachChangeIsPublishedOnce(t *testing.T) {
	i := open(serious)
	for n, c := range []struct {
		change func()
		want   string
	}{
		{func() {}, "hookgov.incident.opened"},
		{func() { i.AddTrouble(serious, epoch) }, ""},
		{func() { i.Escalate(epoch) }, "hookgov.incident.escalated"},
		{func() { i.Resolve("", epoch) }, "hookgov.incident.resolved"},
		{func() { i.Reopen(serious, epoch) }, "hookgov.incident.opened"},
		{func() { i.Silence(epoch) }, ""},
		{func() { i.Resolve("", epoch) }, "hookgov.incident.resolved"},
	} {
		c.change()
		assert.Equal(t, c.want, i.TakeEvent(), "step %d", n)
		assert.Empty(t, i.TakeEvent(), "step %d", n)
	}
}

func TestWhatIsNotPublished(t *testing.T) {
	for name, i := range map[string]*incident.Incident{
		"a member": newMember(), "a customer's": newCustomer(), "what could loop": open(incident.Trouble{OnlyOperational: true}),
	} {
		assert.Empty(t, i.TakeEvent(), name)
		i.Resolve("", epoch)
		assert.Empty(t, i.TakeEvent(), name)
	}
}

func TestTroubleWithOperationalEventsIsPublishedOnceOtherTroubleJoinsIt(t *testing.T) {
	operational := incident.Trouble{OnlyOperational: true}
	i := open(operational)
	i.AddTrouble(operational, epoch)
	assert.Empty(t, i.TakeEvent())
	i.AddTrouble(serious, epoch)
	assert.Equal(t, "hookgov.incident.opened", i.TakeEvent())
}

func TestThePayloadHasTheDocumentedFields(t *testing.T) {
	i := open(serious)
	i.Tenant, i.Team = "acme", "pay"
	i.Resolve("", at(time.Minute))
	text, err := json.Marshal(i.Payload())
	require.NoError(t, err)
	assert.JSONEq(t, `{"incident_id": 1, "endpoint": "a", "tenant": "acme", "team": "pay", "tier": 1, "cause": "down",
		"opened_at": "2026-01-02T03:04:05Z", "resolved_at": "2026-01-02T03:05:05Z"}`, string(text))
	assert.True(t, newDrill().Payload().Drill)
}
