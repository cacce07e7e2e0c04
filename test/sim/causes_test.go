package sim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the outages whose diagnoses are scored.

// cause is what a diagnosis can name.
type cause string

const (
	down        cause = "down"
	refusing    cause = "refusing"
	held        cause = "held"
	change      cause = "change"
	network     cause = "network"
	oneProcess  cause = "process"
	oneHost     cause = "host"
	oneTenant   cause = "tenant"
	ourPayloads cause = "payloads"
	oneType     cause = "type"
	tooSlow     cause = "slow"
	inLine      cause = "order"
	ourBacklog  cause = "backlog"
	notKnown    cause = "not known"
	otherCause  cause = "other"
	noIncident  cause = "no incident"
)

// headlines are words by which a person would know each, in the order in which they are looked for.
var headlines = []struct {
	cause cause
	words []string
}{
	{down, []string{"receiver is down", "nothing has been sent since", "receiver failed at first"}},
	{refusing, []string{"is refusing us"}},
	{held, []string{"is paused", "forced the circuit"}},
	{change, []string{"configuration changed"}},
	{network, []string{"points at our own infrastructure"}},
	{oneProcess, []string{"of our processes"}},
	{oneHost, []string{"on one host"}},
	{oneTenant, []string{"one tenant's"}},
	{ourPayloads, []string{"points at our payloads"}},
	{oneType, []string{"and takes other events"}},
	{tooSlow, []string{"more slowly than they arrive"}},
	{inLine, []string{"ordering key"}},
	{ourBacklog, []string{"Our own backlog"}},
	{notKnown, []string{"not known", "No failed request explains"}},
}

func causeIn(headline string) cause {
	for _, known := range headlines {
		if slices.ContainsFunc(known.words, func(words string) bool { return strings.Contains(headline, words) }) {
			return known.cause
		}
	}
	return otherCause
}

// outageKind begins an outage, and says whom it has hit.
type outageKind struct {
	name  string
	cause cause
	begin func(*company) *entry
}

var (
	refusedConnection = webhook.Result{Kind: webhook.ConnectionFailed, Duration: time.Millisecond}
	silence           = webhook.Result{Kind: webhook.FirstByteTimeout, Duration: 10 * time.Second}
	unreachable       = []webhook.Result{refusedConnection, {Kind: webhook.DNSFailure}, {Kind: webhook.ConnectTimeout, Duration: 5 * time.Second}}
	downs             = []webhook.Result{status(500), status(502), status(503), refusedConnection, silence}
)

func status(code int) webhook.Result { return answered(code, 30*time.Millisecond) }

func everywhere(sender.Request) bool { return true }

func receiverGives(results ...webhook.Result) func(*company) *entry {
	return func(c *company) *entry {
		c.answers(pick(c.dice, results), to(c.victim.name))
		return c.victim
	}
}

func namesOf(entries []*entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.name)
	}
	return names
}

var outageKinds = []outageKind{
	{"a receiver is down", down, receiverGives(downs...)},
	{"a receiver fails two deliveries past their deadline", down, (*company).failPastDeadline},
	{"a receiver changes its credentials or its path", refusing, receiverGives(status(401), status(403), status(404), status(302))},
	{"a receiver's certificate expires", refusing, receiverGives(webhook.Result{Kind: webhook.BadCertificate})},
	{"a receiver is gone", held, receiverGives(status(http.StatusGone))},
	{"an operator forgets a pause", held, (*company).forgetPause},
	{"a revision has a wrong URL", change, (*company).deployWrongURL},
	{"a revision has a wrong secret", change, (*company).deployWrongSecret},
	{"a revision shortens a time-out", change, (*company).deployShortTimeout},
	{"an edit through the API has a wrong URL", change, (*company).editWrongURL},
	{"our network fails", network, func(c *company) *entry {
		c.answers(pick(c.dice, unreachable), everywhere)
		return c.victim
	}},
	{"one process loses its network", oneProcess, (*company).cutOneProcessOff},
	{"a shared host is down", oneHost, func(c *company) *entry {
		c.answers(pick(c.dice, downs), to(namesOf(c.neighbours)...))
		return c.neighbours[0]
	}},
	{"a tenant is down", oneTenant, func(c *company) *entry {
		c.answers(pick(c.dice, downs), to(namesOf(c.partners)...))
		return c.partners[0]
	}},
	{"a producer changes a payload", ourPayloads, (*company).shipBadPayload},
	{"a receiver fails one type", oneType, func(c *company) *entry {
		c.answers(status(pick(c.dice, []int{500, 500, 404})), func(r sender.Request) bool { return r.Endpoint.Name == c.victim.name && r.Event == eventNames[0] })
		return c.victim
	}},
	{"a receiver slows down", tooSlow, (*company).slowDown},
	{"one ordering key has too much", inLine, (*company).crowdOneKey},
	{"Temporal is down", ourBacklog, (*company).loseTemporal},
}

func (c *company) failPastDeadline() *entry {
	const unlucky = `{"id":"o_13"}`
	began := time.Now()
	c.answers(status(503), func(r sender.Request) bool {
		return strings.Contains(string(r.Body.Bytes()), unlucky) && time.Since(began) < 90*time.Second
	})
	c.payloadOf = func(string) string { return unlucky }
	c.emit(c.victim, eventNames[1], critical, "")
	c.emit(c.victim, eventNames[1], critical, "")
	c.payloadOf = usualPayload
	c.repeat(c.about(3*time.Second), func() {
		if time.Since(began) < 40*time.Second {
			c.emit(c.victim, eventNames[1], high, "")
		}
	})
	return c.victim
}

func (c *company) forgetPause() *entry {
	_, err := c.reader().PauseEndpoint(background, &v1.PauseEndpointRequest{Name: c.victim.name})
	require.NoError(c.t, err)
	c.emit(c.victim, eventNames[0], critical, "")
	return c.victim
}

const wrongURL = "https://mistyped.example.com/v1"

func (c *company) breakWrongURL() {
	c.answers(pick(c.dice, []webhook.Result{status(404), status(503), {Kind: webhook.DNSFailure}}), func(r sender.Request) bool { return r.Endpoint.URL == wrongURL })
}

func (c *company) deployWrongURL() *entry {
	c.breakWrongURL()
	c.victim.settings["url"] = wrongURL
	c.guilty = c.deploy()
	return c.victim
}

func (c *company) deployWrongSecret() *entry {
	const wrong = "a-secret-that-the-receiver-lacks"
	c.answers(status(pick(c.dice, []int{400, 401, 403})), func(r sender.Request) bool { return r.Endpoint.Secret == wrong })
	c.victim.settings["secret"] = wrong
	c.guilty = c.deploy()
	return c.victim
}

func (c *company) deployShortTimeout() *entry {
	cutShort := webhook.Result{Kind: webhook.FirstByteTimeout, Duration: time.Second}
	c.answers(cutShort, func(r sender.Request) bool {
		return r.Endpoint.Name == c.victim.name && r.Timeouts.FirstByte == time.Second
	})
	c.settings["timeouts"] = "{first_byte: 1s}"
	c.guilty = c.deploy()
	return c.victim
}

func (c *company) editWrongURL() *entry {
	c.breakWrongURL()
	edit := &v1.UpdateEndpointRequest{Endpoint: &v1.Endpoint{Name: c.ofAPI.name, Url: wrongURL}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"url"}}}
	_, err := c.reader().UpdateEndpoint(background, edit)
	require.NoError(c.t, err)
	return c.ofAPI
}

// cutOneProcessOff hits whichever endpoint is unlucky.
func (c *company) cutOneProcessOff() *entry {
	broken, result := pick(c.dice, c.workers), pick(c.dice, unreachable)
	c.troubles = append(c.troubles, func(by *process, _ sender.Request) (webhook.Result, bool) { return result, by == broken })
	for range 8 {
		c.emit(c.victim, eventNames[1], low, "")
	}
	return c.victim
}

func (c *company) shipBadPayload() *entry {
	const changed = `{"id":"o_7","amount":"2.50","buyer":{"email":"a@example.com"}}`
	c.payloadOf = func(event string) string {
		if event == eventNames[0] {
			return changed
		}
		return usualPayload(event)
	}
	strict := c.customers[:3+c.dice.IntN(len(c.customers)-2)]
	c.answers(status(pick(c.dice, []int{400, 422, 400, 500})), func(r sender.Request) bool {
		return to(namesOf(strict)...)(r) && strings.Contains(string(r.Body.Bytes()), changed)
	})
	return strict[0]
}

func (c *company) slowDown() *entry {
	c.answers(answered(http.StatusOK, between(c.dice, 4*time.Second, 7*time.Second)), to(c.narrow.name))
	for range 30 {
		c.emit(c.narrow, eventNames[1], critical, "")
	}
	return c.narrow
}

func (c *company) crowdOneKey() *entry {
	c.answers(answered(http.StatusOK, between(c.dice, 3*time.Second, 6*time.Second)), to(c.victim.name))
	for range 25 {
		c.emit(c.victim, eventNames[1], critical, "one-order")
	}
	return c.victim
}

func (c *company) loseTemporal() *entry {
	const length = 3 * time.Minute
	c.temporal.down = true
	c.temporal.downSince = time.Now()
	c.noteFault("Temporal is down", length, false)
	c.after(length, "Temporal", func() { c.temporal.down = false })
	c.emit(c.victim, eventNames[0], critical, "")
	return c.victim
}

// innocentEdits break nothing. None is seen to have worked before the outage, unless it waits for that.
var innocentEdits = []func(c *company){
	func(c *company) { c.settings["escalation"] = fmt.Sprintf("{tier3_after: %dm}", 16+c.dice.IntN(100)) },
	func(c *company) {
		c.settings["profiles"] = fmt.Sprintf("{unused: {timeouts: {first_byte: %ds}, user_agent: Other/1}}", 1+c.dice.IntN(9))
	},
	func(c *company) { c.settings["retention"] = fmt.Sprintf("%dd", 31+c.dice.IntN(100)) },
	func(c *company) { c.settings["circuit"] = fmt.Sprintf("{max_hold: %dh}", 73+c.dice.IntN(100)) },
	func(c *company) { c.victim.settings["description"] = fmt.Sprint("version ", c.dice.IntN(1000)) },
	func(c *company) {
		c.victim.settings["contacts"] = fmt.Sprintf("[team-%d@example.com]", c.dice.IntN(1000))
	},
	func(c *company) {
		c.bystander.settings["secret"] = fmt.Sprint("a-later-secret-number-", c.dice.Uint64())
	},
}

// harmlessEdits could have broken something, and are followed by a success at every endpoint.
var harmlessEdits = []func(c *company){
	func(c *company) { c.victim.settings["secret"] = "the-second-secret-of-the-victim" },
	func(c *company) { c.victim.settings["url"] = "https://moved.example.com/v2" },
	func(c *company) { c.victim.settings["headers"] = "{X-Region: eu}" },
	func(c *company) { c.settings["timeouts"] = "{first_byte: 8s}" },
	func(c *company) { c.settings["user_agent"] = "Example/2" },
}
