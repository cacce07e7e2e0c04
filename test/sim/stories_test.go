package sim

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

// These are faults that seeds have found, each shrunk and written out. A seed's scenario changes whenever an operation is added.

// live runs a script, which must break no promise.
func live(t *testing.T, s scenario) outcome {
	result := simulate(t, s)
	require.Empty(t, result.violations, result.timeline(""))
	return result
}

// texts lists the messages of a kind.
func (o outcome) texts(kind string) (texts []string) {
	for _, m := range o.record.Messages {
		if m.Kind == kind {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// unjudged is an event that the filter cannot judge.
var unjudged = sendsEvent(promises.Event{Priority: high})

// oneTry is a customer's whose first failure is final, and is not sent again by itself.
func oneTry() *v1.Endpoint {
	return endpoint("acme-1", &v1.Endpoint{Attempts: map[string]int32{"high": 1, "normal": 1}, AutoRedeliver: new(false)})
}

func mailIsDown(length time.Duration) func(*doing) {
	return func(d *doing) { d.takeDown(media[2], outage{}, length) }
}

func TestARemovedEndpointPagesNoFurtherThanItsMaxTier(t *testing.T) {
	result := live(t, script(endpoint("own-1", &v1.Endpoint{MaxTier: 2}), at(0, pauses, sends(low), removes)))
	assert.Equal(t, []string{"page oncall"}, result.told(promises.Page))
}

func TestANewTeamIsPagedNoFurtherThanItsMaxTier(t *testing.T) {
	result := live(t, script(endpoint("own-1", nil),
		at(0, answers(http.StatusInternalServerError, time.Hour), sends(low)),
		at(20*time.Minute, edits(func(e *v1.Endpoint) { e.Team, e.MaxTier = pagedTeam, 2 })),
	))
	assert.Equal(t, []string{"page oncall", "page lead", "page oncall"}, result.told(promises.Page))
}

func TestACustomerHearsOfAFailureInAnOutageThatWasNeverMailed(t *testing.T) {
	outage := []func(*doing){answers(http.StatusServiceUnavailable, 20*time.Minute), sends(high)}
	result := live(t, script(oneTry(),
		at(0, outage...), at(30*time.Minute, sends(high)),
		at(time.Hour, outage...), at(90*time.Minute, sends(high)), // whose mail must wait for a day
	))
	assert.Equal(t, []string{"mail: failing", "mail: recovered", "mail: not delivered"}, result.told(promises.Mail))
}

func TestSomeoneHearsOfAFailureWhoseMailHasNoAddressLeft(t *testing.T) {
	twice := at(0, unjudged, func(d *doing) { d.pause(time.Minute, "script") }, unjudged)

	result := live(t, script(endpoint("acme-1", &v1.Endpoint{Filter: filter}), twice, at(time.Hour, removes)))
	assert.Len(t, result.texts("post: orphaned"), 1)

	result = live(t, script(endpoint("acme-1", &v1.Endpoint{Filter: filter}), twice, at(time.Hour, moves)))
	assert.Equal(t, []string{"mail: not delivered"}, result.mailTo(newContact))
}

func TestAMailThatIsNoLongerTrueIsNotSent(t *testing.T) {
	result := live(t, script(endpoint("acme-1", nil),
		at(0, mailIsDown(3*time.Hour), answers(http.StatusServiceUnavailable, 20*time.Minute), sends(high)),
	))
	assert.Equal(t, []string{"mail: recovered"}, result.told(promises.Mail))
}

func TestAFailuresPayloadOutlastsTheMailThatTellsOfIt(t *testing.T) {
	s := script(endpoint("acme-1", &v1.Endpoint{Filter: filter}), at(0, unjudged), at(5*time.Hour, unjudged))
	s.policy.payloadRetention = time.Hour
	mails := live(t, s).texts("mail: not delivered")
	require.Len(t, mails, 2)
	assert.Contains(t, mails[1], "Events that failed, and can be sent again: 1\n", "the first one's payload has gone")
}

func TestAFailuresPayloadOutlastsItsIncident(t *testing.T) {
	s := script(endpoint("own-1", nil),
		at(0, answers(http.StatusInternalServerError, time.Minute), sends(low)),
		at(5*time.Hour+10*time.Minute, sends(low)), // which resolves it, just before pruning
	)
	s.policy.endpoints[0].Contacts = nil
	s.policy.payloadRetention = time.Hour
	result := live(t, s)
	gone := slices.IndexFunc(result.record.Deliveries, func(seen promises.DeliverySighting) bool { return seen.PayloadGone })
	assert.Greater(t, result.record.Deliveries[gone].At.Sub(result.began), 6*time.Hour)
}

func TestAMailSaysHowLongWhatIsMissedIsKept(t *testing.T) {
	s := script(endpoint("acme-1", nil), at(0, answers(http.StatusGone, time.Minute), sends(high)))
	s.policy.payloadRetention = day
	assert.Contains(t, strings.Join(live(t, s).texts("mail: disabled"), ""), "Each event that it misses is kept for 24h,")
}

func reassigns(tenant string) func(*doing) {
	return edits(func(e *v1.Endpoint) { e.Tenant, e.Url = tenant, urlOf(e.GetName(), tenant, 1) })
}

func TestAMailCountsNoOtherTenantsFailures(t *testing.T) {
	result := live(t, script(oneTry(),
		at(0, answers(http.StatusServiceUnavailable, time.Hour), sends(high), reassigns(""), sends(high)),
	))
	assert.Contains(t, result.texts("mail: failing")[0], "Events that failed, and can be sent again: 1\n")
}

func TestANewTenantIsNotWarnedOfTheLastOnesDeliveries(t *testing.T) {
	ordered := sendsEvent(promises.Event{Priority: low, Amount: 250, OrderingKey: "k1"})
	s := script(endpoint("own-1", nil),
		at(0, pauses, ordered, ordered, func(d *doing) { d.workers[0].crash(3 * day) }, reassigns("acme")),
	)
	s.policy.retention = 2 * day
	assert.Empty(t, live(t, s).told(promises.Mail))
}

func TestARedeliveryCountsWhatAnEndpointsReturnAddsToIt(t *testing.T) {
	redelivers := func(d *doing) {
		_, _ = d.as(operator).Redeliver(background, &v1.RedeliverRequest{Selection: byFilter(&v1.DeliveryFilter{})})
	}
	result := live(t, script(oneTry(),
		at(0, answers(http.StatusServiceUnavailable, time.Minute), sends(high), sends(high), reassigns(""), sends(high)),
		at(time.Hour, pauses, redelivers, reassigns("acme")),
	))
	assert.EqualValues(t, 3, result.record.Redeliveries[0].GetTotal())
}

func moves(d *doing) { d.edit(func(e *v1.Endpoint) { e.Contacts = []string{newContact} }) }

const newContact = "new@acme.example.com"

// mailTo lists the kinds of mail that an address got.
func (o outcome) mailTo(address string) (kinds []string) {
	for _, m := range o.record.Messages {
		if m.To == address {
			kinds = append(kinds, m.Kind)
		}
	}
	return kinds
}

func TestANewTenantHearsOfAFailureThatTheLastOnesMailStoodFor(t *testing.T) {
	result := live(t, script(endpoint("acme-1", &v1.Endpoint{Filter: filter}),
		at(0, unjudged), at(time.Minute, unjudged), // whose mail must wait for a day
		at(time.Hour, reassigns("globex"), moves, unjudged),
	))
	assert.Equal(t, []string{"mail: not delivered"}, result.mailTo(newContact))
}

func TestANewContactHearsOfADisablingThatTheLastOneNeverDid(t *testing.T) {
	result := live(t, script(endpoint("acme-1", nil),
		at(0, mailIsDown(3*time.Hour), answers(http.StatusGone, time.Minute), sends(high)),
		at(time.Hour, moves),
	))
	assert.Equal(t, []string{"mail: disabled", "mail: recovered"}, result.mailTo(newContact), "it is enabled as the run settles")
}

func TestMailThatNeverGoesKeepsAPayloadForAWeekAtMost(t *testing.T) {
	s := script(endpoint("acme-1", &v1.Endpoint{Filter: filter}), at(0, mailIsDown(12*day), unjudged), at(13*day, sends(high)))
	s.policy.payloadRetention = time.Hour
	result := simulate(t, s) // its owner cannot be told, which the checker holds against it
	gone := slices.IndexFunc(result.record.Deliveries, func(seen promises.DeliverySighting) bool { return seen.PayloadGone })
	assert.InDelta(t, 7.5*day.Hours(), result.record.Deliveries[gone].At.Sub(result.began).Hours(), day.Hours())
}

func TestAContactWhoComesDuringAnOutageHearsOfIt(t *testing.T) {
	s := script(oneTry(), at(0, answers(http.StatusServiceUnavailable, 2*day), sends(high)), at(time.Hour, moves, sends(high)))
	s.policy.endpoints[0].Contacts = nil
	assert.Equal(t, []string{"mail: failing", "mail: recovered"}, live(t, s).mailTo(newContact))
}

func TestACancelThatTookEffectIsNotRefused(t *testing.T) {
	cancels := func(d *doing) {
		id := d.record.Deliveries[0].ID
		d.loseAnswer = 1
		_, _ = d.as(operator).CancelDelivery(background, &v1.CancelDeliveryRequest{Id: id})
	}
	result := live(t, script(endpoint("own-1", nil), at(0, pauses, sends(low), cancels)))
	assert.True(t, slices.ContainsFunc(result.record.Calls, func(c promises.Call) bool { return c.Outcome == promises.Unanswered }))
}

func TestWhatATransformHasFailedIsNotSentRoundAndRound(t *testing.T) {
	own := endpoint("own-1", &v1.Endpoint{Transform: promises.OwnTransform, AutoRedeliver: new(true)})
	unfit := sendsEvent(promises.Event{Priority: high, OrderingKey: "k"})
	fit := sendsEvent(promises.Event{Priority: high, OrderingKey: "k", Amount: 250})
	result := live(t, script(own,
		at(0, unfit, answers(http.StatusServiceUnavailable, 30*time.Second), sends(high), sends(high)),
		at(40*time.Second, fit),
	))
	rounds := map[string]int32{}
	for _, seen := range result.record.Deliveries {
		rounds[seen.ID] = seen.Delivery.GetRound()
	}
	assert.Equal(t, int32(3), rounds[result.record.Deliveries[0].ID], "once for its order, and once as the run settles")
}
