//go:build integration

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	callTimeout = 30 * time.Second
	resendAfter = time.Second
	batchSize   = 50
)

// producer behaves as the docs advise: it repeats a refused call, under the same
// idempotency keys, at the next API process.
type producer struct {
	apis []*rig.Service
	sent atomic.Int64

	underWay sync.WaitGroup
	mutex    sync.Mutex
	calls    []call
}

// stream is one steady flow of calls. Its events are numbered in a range of their own, so that timing changes none.
type stream struct {
	endpoints                   []string
	perSecond, perCall, padding int
	number                      int
	random                      *rand.Rand
	// key is the ordering key of all its events, if any.
	key string
}

// produce sends at the stream's rate, whatever the answers, until it is told to stop.
func (p *producer) produce(ctx, stop context.Context, s *stream) {
	for due := time.Now(); stop.Err() == nil; time.Sleep(time.Until(due)) {
		due = due.Add(time.Duration(s.perCall) * time.Second / time.Duration(s.perSecond))
		p.send(ctx, s, s.endpoints...)
	}
}

// produceInOrder sends each event once the one before is acknowledged. They come in bursts, so that a line forms even
// at a fast receiver. The rests are long enough for a steady one to catch up.
func (p *producer) produceInOrder(ctx, stop context.Context, s *stream) {
	const burst = 3
	for stop.Err() == nil {
		for range burst {
			<-p.send(ctx, s, s.endpoints...)
		}
		rest(stop, s.random, 4*time.Second, 12*time.Second)
	}
}

// rest sleeps for a time between two lengths, or until it is told to stop.
func rest(stop context.Context, random *rand.Rand, least, most time.Duration) {
	select {
	case <-stop.Done():
	case <-time.After(least + time.Duration(random.Int64N(int64(most-least)))):
	}
}

// next draws an event, and gives it the stream's next number.
func (s *stream) next(among ...string) event {
	s.number++
	return event{
		endpoint: pick(s.random, among),
		priority: pick(s.random, []hookgovv1.Priority{rig.Critical, rig.High, rig.Normal, rig.Low}),
		payload:  fmt.Sprintf(`{"n":%d,"text":"<é>%s"}`, s.number, strings.Repeat("x", s.random.IntN(s.padding))),
		key:      s.key,
	}
}

// send starts on the stream's next call, and does not wait for it. The channel closes once it is acknowledged.
func (p *producer) send(ctx context.Context, s *stream, among ...string) <-chan struct{} {
	events, requests := make([]event, s.perCall), make([]*hookgovv1.SendRequest, s.perCall)
	for n := range events {
		e := s.next(among...)
		events[n] = e
		requests[n] = &hookgovv1.SendRequest{
			Event: eventNameOf(e.endpoint), Tenant: tenantOf(e.endpoint), Payload: e.payload, Priority: e.priority,
			IdempotencyKey: strconv.Itoa(s.number), OrderingKey: e.key,
		}
	}
	p.sent.Add(int64(s.perCall))
	first, turn := time.Now(), s.number/s.perCall
	acknowledged := make(chan struct{})
	p.underWay.Go(func() {
		defer close(acknowledged)
		for ; ctx.Err() == nil && !p.call(ctx, p.apis[turn%len(p.apis)], first, events, requests); turn++ {
			time.Sleep(resendAfter)
		}
	})
	return acknowledged
}

func (p *producer) call(ctx context.Context, api *rig.Service, first time.Time, events []event, requests []*hookgovv1.SendRequest) (acknowledged bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	began := time.Now()
	replies, err := submit(ctx, api, requests)
	ended := time.Now()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err != nil {
		p.calls = append(p.calls, call{span: span{began, ended}, refusal: err})
		return false
	}
	for n, reply := range replies {
		made := call{span: span{began, ended}, event: events[n], first: first}
		for _, delivery := range reply.GetDeliveries() { // with none, the checker finds the event lost, and with two, a stray
			made.deliveryID = delivery.GetId()
		}
		p.calls = append(p.calls, made)
	}
	return true
}

func submit(ctx context.Context, api *rig.Service, requests []*hookgovv1.SendRequest) ([]*hookgovv1.SendResponse, error) {
	if len(requests) == 1 {
		reply, err := api.Deliveries.Send(ctx, requests[0])
		return []*hookgovv1.SendResponse{reply}, err
	}
	reply, err := api.Deliveries.SendBatch(ctx, &hookgovv1.SendBatchRequest{Events: requests})
	return reply.GetResults(), err
}
