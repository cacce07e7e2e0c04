package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
)

// postOffice is one process's relay, with ten mails to send.
type postOffice struct {
	*world
	// tries has when each mail was tried, and alerts when each alert was posted.
	tries, alerts []time.Duration
	sent          int
}

func newPostOffice(t *testing.T) *postOffice {
	w := newWorld(t, sqliteBackend)
	w.apply(withCustomers())
	for n := range 10 {
		tenant := fmt.Sprint("t", n)
		owner := acmesOperator
		owner.Tenant = tenant
		w.create(owner, customer(tenant))
		w.attempt(w.sendTo(tenant), 410)
	}
	return &postOffice{world: w}
}

// run relays for a time, in which every mail meets the obstacle, if there is one.
func (p *postOffice) run(length time.Duration, obstacle *notify.Obstacle) {
	eng := p.handles[0]
	for end := p.now().Add(length); p.now().Before(end); p.pass(2 * time.Second) {
		for letter := must(eng.ClaimLetter(p.Context())); letter != nil; letter = must(eng.ClaimLetter(p.Context())) {
			switch {
			case !letter.IsMail():
				p.alerts = append(p.alerts, p.now().Sub(epoch).Round(time.Second))
			case obstacle == nil:
				p.sent++
			default:
				p.tries = append(p.tries, p.now().Sub(epoch).Round(time.Second))
				must(eng.PostponeMail(p.Context(), *letter, obstacle))
				continue
			}
			require.NoError(p, eng.FinishLetter(p.Context(), *letter))
		}
	}
}

func TestAWrongPasswordIsOneSlowRetryForAllMail(t *testing.T) {
	p := newPostOffice(t)
	p.run(11*time.Minute, &notify.Obstacle{Blocks: notify.AllMail, Firm: true})
	assert.Equal(t, []time.Duration{0, 5 * time.Minute, 10 * time.Minute}, p.tries)
	assert.Equal(t, []time.Duration{0}, p.alerts)
	p.run(5*time.Minute, nil)
	assert.Equal(t, 10, p.sent)
}

func TestAServerThatIsDownIsToldOfOnlyOnceThatLasts(t *testing.T) {
	p := newPostOffice(t)
	p.run(30*time.Minute, &notify.Obstacle{Blocks: notify.AllMail})
	assert.Less(t, len(p.tries), 20)
	assert.Empty(t, p.alerts)
	p.run(15*time.Minute, &notify.Obstacle{Blocks: notify.AllMail})
	assert.Len(t, p.alerts, 1)
}

func TestRefusedMailWaitsAndHoldsUpNoOther(t *testing.T) {
	p := newPostOffice(t)
	p.run(5*time.Minute, &notify.Obstacle{Blocks: notify.OneMail, Firm: true, Cause: "relay access denied"})
	assert.Len(t, p.tries, 10)
	assert.Len(t, p.alerts, 1)
	refused := must(p.engine().RefusedMail(t.Context()))
	require.Len(t, refused, 10)
	assert.Equal(t, "relay access denied", refused[0].Refused)

	p.run(time.Minute, nil)
	assert.Equal(t, 10, p.sent)
	assert.Empty(t, must(p.engine().RefusedMail(t.Context())))
}

func TestAFullMailboxAlertsNobody(t *testing.T) {
	p := newPostOffice(t)
	p.run(time.Hour, &notify.Obstacle{Blocks: notify.OneMailbox, Firm: true})
	assert.Empty(t, p.alerts)
	assert.Empty(t, must(p.engine().RefusedMail(t.Context())))
}

func TestOnlyMailThatOurSideCanMendCountsAsOverdue(t *testing.T) {
	p := newPostOffice(t)
	oldest := func() time.Time { return must(p.engine().OldestOwedLetter(t.Context())) }
	p.run(time.Minute, &notify.Obstacle{Blocks: notify.OneMailbox})
	assert.Zero(t, oldest())
	p.run(time.Minute, &notify.Obstacle{Blocks: notify.AllMail})
	assert.Zero(t, oldest(), "a short outage does not take on the mailbox's age")
	p.run(2*time.Minute, &notify.Obstacle{Blocks: notify.OneMail})
	assert.WithinDuration(t, epoch, oldest(), time.Second)
}

func TestMailThatAloneCannotGoIsGivenUpInTheEnd(t *testing.T) {
	for blocks, wantSent := range map[notify.Extent]int{notify.OneMailbox: 0, notify.OneMail: 0, notify.AllMail: 10} {
		p := newPostOffice(t)
		obstacle := &notify.Obstacle{Blocks: blocks, Firm: true, Cause: "refused"}
		p.run(time.Second, obstacle)
		p.pass(incident.LongestWaitForMail - time.Hour)
		p.run(time.Second, obstacle)
		tried := len(p.tries)
		p.pass(time.Hour)
		p.run(time.Second, obstacle)
		assert.Greater(t, len(p.tries), tried, "it is owed until then")
		p.pass(time.Hour)
		p.run(time.Second, nil)
		assert.Equal(t, wantSent, p.sent, blocks)
	}
}
