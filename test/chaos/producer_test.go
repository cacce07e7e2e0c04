//go:build integration

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	callTimeout = 30 * time.Second
	resendAfter = time.Second
)

// producer behaves as the docs advise: it repeats a refused call, under the same
// idempotency key, at the other API process.
type producer struct {
	apis   []*rig.Service
	random *rand.Rand
	sent   int

	underWay sync.WaitGroup
	mutex    sync.Mutex
	calls    []call
}

// produce sends at a steady rate, whatever the answers, until it is told to stop
// and has sent the form's events. It stops by itself at three times as many.
func (p *producer) produce(ctx, stop context.Context, f form) {
	began := time.Now()
	for ctx.Err() == nil && p.sent < 3*f.events && (stop.Err() == nil || p.sent < f.events) {
		time.Sleep(time.Until(began.Add(time.Duration(p.sent) * time.Second / time.Duration(f.perSecond))))
		p.send(ctx, pick(p.random, endpoints))
	}
	p.underWay.Wait()
}

// send starts on the next event, and does not wait for its answer.
func (p *producer) send(ctx context.Context, endpoint string) {
	p.sent++
	n, e := p.sent, event{
		endpoint: endpoint, priority: pick(p.random, []hookgovv1.Priority{rig.Critical, rig.High, rig.Normal, rig.Low}),
		payload: fmt.Sprintf(`{"n":%d,"text":"<é>%s"}`, p.sent, strings.Repeat("x", p.random.IntN(2000))),
	}
	p.underWay.Go(func() {
		for try := 0; ctx.Err() == nil && !p.call(ctx, p.apis[(n+try)%len(p.apis)], n, e); try++ {
			time.Sleep(resendAfter)
		}
	})
}

func (p *producer) call(ctx context.Context, api *rig.Service, n int, e event) (acknowledged bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	began := time.Now()
	reply, err := api.Deliveries.Send(ctx, &hookgovv1.SendRequest{
		Event: "chaos.event", Endpoint: e.endpoint, Payload: e.payload, Priority: e.priority, IdempotencyKey: strconv.Itoa(n),
	})
	made := call{span: span{began, time.Now()}, event: e, refusal: err}
	for _, delivery := range reply.GetDeliveries() { // with none, the checker finds the event lost
		made.deliveryID = delivery.GetId()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.calls = append(p.calls, made)
	return err == nil
}
