package sim

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
)

// mood is how a receiver answers for a while.
type mood struct {
	answer func(luck *rand.Rand, event string) answer
	until  time.Time
	// url, if set, is the only one that it holds for.
	url string
}

// answer has no status if the connection fails or, after a wait, if none comes.
type answer struct {
	status           int
	wait, retryAfter time.Duration
}

func always(status int) func(*rand.Rand, string) answer {
	return func(*rand.Rand, string) answer { return answer{status: status} }
}

func only(event string, status int) func(*rand.Rand, string) answer {
	return func(_ *rand.Rand, sent string) answer {
		if sent == event {
			return answer{status: status}
		}
		return answer{status: http.StatusOK}
	}
}

func flaky(luck *rand.Rand, _ string) answer {
	return answer{status: pick(luck, []int{200, 200, 200, 200, 200, 0, 422, 500, 503})}
}

func slow(luck *rand.Rand, _ string) answer {
	return answer{status: http.StatusOK, wait: time.Duration(1+luck.IntN(12)) * time.Second}
}

func nearlyTooSlow(*rand.Rand, string) answer {
	return answer{status: http.StatusOK, wait: 9500 * time.Millisecond}
}

func throttling(luck *rand.Rand, _ string) answer {
	return answer{status: pick(luck, []int{200, 429, 429}), retryAfter: time.Duration(luck.IntN(90)) * time.Second}
}

// Refuses is never so, since every receiver here is public.
func (*process) Refuses(context.Context, delivery.Endpoint) bool { return false }

// Send implements dispatch.Sender. A receiver is known by its host, as on the network.
func (p *process) Send(ctx context.Context, request sender.Request) webhook.Result {
	p.pause(0, string(request.DeliveryID))
	if ctx.Value(infoKey{}) == nil && !request.Test { // a direct request, whose scheduler must hear of its end
		defer p.at(time.Time{}, "answered", func() { go p.stepNow("dispatch requests") })
	}
	if p.dead {
		return webhook.Result{Kind: webhook.Interrupted}
	}
	if p.answering != nil {
		result := p.answering(p, request)
		p.pause(result.Duration, string(request.DeliveryID))
		return result
	}
	got := p.receive(request)
	luck := p.luckOf(got)
	given := answer{status: http.StatusOK}
	if m := p.moods[got.Endpoint]; time.Now().Before(m.until) && (m.url == "" || m.url == got.URL) {
		given = m.answer(luck, request.Event)
	}
	result := resultOf(given, request)
	result.Duration += 10*time.Millisecond + time.Duration(luck.Int64N(int64(50*time.Millisecond)))
	result.SignedAt = got.From
	got.Status = result.StatusCode
	got.TakenAnyway = got.Status == http.StatusFound && len(request.Endpoint.SuccessStatuses) > 0
	got.RetryAfter = result.RetryAfter
	got.To = got.From.Add(result.Duration)
	p.record.Requests = append(p.record.Requests, got)
	p.pause(result.Duration, string(request.DeliveryID))
	if ctx.Err() != nil {
		return webhook.Result{Kind: webhook.Interrupted}
	}
	return result
}

func (w *world) receive(request sender.Request) promises.Request {
	host := strings.Split(strings.TrimPrefix(request.Endpoint.URL, "https://"), ".")
	got := promises.Request{Endpoint: host[0], Tenant: strings.TrimPrefix(host[1], ownDomain), URL: request.Endpoint.URL, Body: string(request.Body.Bytes())}
	got.From = time.Now()
	got.Header = request.ShownHeaders(got.From)
	got.Signed = strings.HasPrefix(request.Endpoint.Secret.Reveal(), secretOf(got.Endpoint, got.Tenant, ""))
	if !request.Test {
		got.DeliveryID = string(request.DeliveryID)
	}
	return got
}

// luckOf depends on nothing that happens at another receiver, so that a run keeps its shape as it is shrunk.
func (w *world) luckOf(request promises.Request) *rand.Rand {
	name := fnv.New64a()
	_, _ = name.Write([]byte(request.Endpoint)) // which cannot fail
	w.received[request.Endpoint]++
	return rand.New(rand.NewPCG(w.scenario.seed^name.Sum64(), w.received[request.Endpoint]))
}

func resultOf(given answer, request sender.Request) webhook.Result {
	timeouts := request.Timeouts
	switch {
	case given.wait >= timeouts.FirstByte:
		return webhook.Result{Kind: webhook.FirstByteTimeout, Duration: timeouts.FirstByte}
	case given.status == 0:
		return webhook.Result{Kind: webhook.ConnectionFailed}
	}
	result := webhook.Result{Kind: policy.KindOfAnswer(given.status, request.Endpoint), StatusCode: given.status, Duration: given.wait}
	if given.status == http.StatusTooManyRequests {
		result.RetryAfter = given.retryAfter
	}
	return result
}

func turns(name string, weight int, answers ...func(*rand.Rand, string) answer) *operation {
	return &operation{name: "a receiver " + name, weight: weight, busy: true, do: func(d *doing) {
		d.setMood(d.endpoint, name, mood{answer: pick(d.dice, answers)})
	}}
}

var receiverChanges = []*operation{
	turns("is dead", 6, always(0), always(503), always(500)),
	turns("is flaky", 2, flaky),
	turns("is slow", 2, slow, nearlyTooSlow),
	turns("throttles", 2, throttling),
	turns("answers with a redirect", 1, always(http.StatusFound)),
	turns("wants other credentials", 1, always(401)),
	turns("is gone", 1, always(410)),
	turns("refuses "+eventNames[0], 2, only(eventNames[0], 422)),
	turns("breaks on "+eventNames[0], 2, only(eventNames[0], 500)),
	{name: "a producer ships a bad payload", weight: 3, do: (*doing).shipBadPayload},
	{name: "all receivers fail", weight: 2, do: func(d *doing) {
		length := d.lengthOf(3*time.Minute, 20*time.Minute)
		d.sendToAll()
		d.pause(time.Second, d.operation.name)
		d.note("all receivers fail, for %s", length)
		for _, endpoint := range d.scenario.endpoints() {
			d.moods[endpoint] = mood{answer: always(503), until: time.Now().Add(length)}
		}
		d.sendToAll()
		d.sendToAll()
	}},
}

// shipBadPayload has most receivers take a type, and then fail it.
func (d *doing) shipBadPayload() {
	d.sendOfTypeToAll(eventNames[0])
	d.pause(time.Minute, d.operation.name)
	status, length := pick(d.dice, []int{400, 422, 500}), d.lengthOf(3*time.Minute, 30*time.Minute, 5*time.Hour)
	d.note("most receivers answer %d to %s, for %s", status, eventNames[0], length)
	for _, endpoint := range d.scenario.endpoints() {
		if d.dice.IntN(6) > 0 {
			d.moods[endpoint] = mood{answer: only(eventNames[0], status), until: time.Now().Add(length)}
		}
	}
	for range 1 + d.dice.IntN(3) {
		d.sendOfTypeToAll(eventNames[0])
		d.sendToAll()
		d.pause(between(d.dice, time.Second, 5*time.Minute), d.operation.name)
	}
}

// setMood rarely keeps down for days a receiver that is probed each minute, since that takes as long as a hundred other runs.
func (d *doing) setMood(endpoint, what string, m mood) {
	length := d.lengthOf(time.Minute, 10*time.Minute, 30*time.Minute)
	if d.backsOff(endpoint) || d.dice.IntN(400) == 0 {
		length = d.lengthOf(2*time.Minute, 30*time.Minute, 5*time.Hour, day, 4*day, 7*day)
	}
	m.until = time.Now().Add(length)
	d.moods[endpoint] = m
	d.note("the receiver of %s %s, for %s", endpoint, what, length)
}
