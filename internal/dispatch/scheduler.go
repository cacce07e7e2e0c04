package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// mostWaiting bounds the connections that wait for an endpoint only to admit more.
	mostWaiting     = 4
	exchangeTimeout = 5 * time.Second
	faultPause      = 500 * time.Millisecond
	// After an exchange with busyAnswers, the next waits for more. That is for half as long as the last took, up to mostPatience.
	busyAnswers  = 4
	mostPatience = 10 * time.Millisecond
	// enoughAnswers are worth an exchange. To wait for more would leave the store idle while a backlog's requests are made.
	enoughAnswers = 32
)

// scheduler serves one route. Each pass is one exchange, which records all that has ended and takes as much more as there is room for.
type scheduler struct {
	*Dispatcher
	temporal Temporal
	route    delivery.Route
	pace     pace

	turns tenancy.Turns
	depth int
	// patience is how long the next pass may wait for more answers.
	patience time.Duration
	searchAt time.Time
	// stirred says that there may be work which no exchange has looked for.
	stirred bool

	// underWay counts what has begun, until its end is collected from finished. urgent counts those of them that only critical ones could be.
	underWay atomic.Int64
	urgent   int
	work     sync.WaitGroup
	finished chan finished
	ended    []finished
	// waiting counts the exchanges that wait for an endpoint's lock.
	waiting atomic.Int64
	// spareUpTo is how many may be under way for transactions that accept events to add more.
	spareUpTo atomic.Int64
}

// finished is a last step that has ended.
type finished struct {
	// A request's outcome is to be recorded, and recorded is then told whether that worked. It is nil if there is none.
	engine.Outcome
	recorded chan bool
	// A start may have failed.
	err    error
	urgent bool
}

func (d *Dispatcher) newScheduler(route delivery.Route, pace pace, temporal Temporal) *scheduler {
	return &scheduler{Dispatcher: d, temporal: temporal, route: route, pace: pace, finished: make(chan finished, pace.most())}
}

func (s *scheduler) loop(name string) periodic.Loop {
	return periodic.Loop{
		Name: "dispatch " + name, Step: s.pass, Stop: s.drain,
		Failing: "could not dispatch deliveries; nothing is lost, and it will be tried again",
	}
}

// pass makes an exchange if there is anything to do, and then waits until there may be more.
func (s *scheduler) pass(ctx context.Context) error {
	s.gather(ctx)
	answered, failures := s.collect()
	if len(failures) > 0 { // Temporal is in trouble, and must not be pressed
		periodic.Sleep(ctx, time.Duration(len(failures))*faultPause/maxStarts)
	}
	room := s.pace.room(load{all: int(s.underWay.Load()), urgent: s.urgent}, time.Now())
	due := s.stirred || !time.Now().Before(s.searchAt)
	if room.count > 0 && due || len(answered) > 0 {
		s.stirred = room.count == 0 || room.lowest == webhook.Critical
		began := time.Now()
		if err := s.exchange(room, answered); err != nil {
			periodic.Sleep(ctx, faultPause)
			return err
		}
		if len(answered) >= busyAnswers {
			s.patience = min(time.Since(began)/2, mostPatience)
		}
	}
	s.await(ctx, room)
	if len(failures) > 0 {
		return fmt.Errorf("start a delivery: %w", failures[0])
	}
	return nil
}

// gather lets a busy scheduler's answers collect, until it has enough, or all that are under way. Each would
// otherwise bring on an exchange for itself, whose cost is mostly the same however little it does.
func (s *scheduler) gather(ctx context.Context) {
	if s.patience == 0 {
		return
	}
	outOfPatience := time.After(s.patience)
	s.patience = 0
	for int64(len(s.ended)) < min(s.underWay.Load(), enoughAnswers) {
		select {
		case one := <-s.finished:
			s.ended = append(s.ended, one)
		case <-outOfPatience:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *scheduler) await(ctx context.Context, last room) {
	wakeAt := last.againAt
	if last.count > 0 && (wakeAt.IsZero() || s.searchAt.Before(wakeAt)) {
		wakeAt = s.searchAt
	}
	select {
	case one := <-s.finished:
		s.ended = append(s.ended, one)
	case <-s.engine.Ready(s.route):
		s.stirred = true
	case <-time.After(time.Until(wakeAt)):
	case <-ctx.Done():
	}
}

// collect returns the requests that have been answered since it was last called, and the starts that have failed.
func (s *scheduler) collect() (answered []finished, failures []error) {
	for len(s.finished) > 0 {
		s.ended = append(s.ended, <-s.finished)
	}
	answered = make([]finished, 0, len(s.ended))
	for _, one := range s.ended {
		if one.recorded != nil {
			answered = append(answered, one)
		}
		if one.err != nil {
			failures = append(failures, one.err)
		}
		if one.urgent {
			s.urgent--
		}
	}
	s.underWay.Add(-int64(len(s.ended)))
	s.ended = slices.Delete(s.ended, 0, len(s.ended))
	return answered, failures
}

func (s *scheduler) exchange(room room, answered []finished) error {
	offer := engine.Offer{
		Route: s.route, Room: room.count, Lowest: room.lowest, Depth: s.depth,
		Search:       s.route != delivery.ViaRequest || !time.Now().Before(s.searchAt), // only direct deliveries are fed by name
		TemporalIsUp: s.temporal.Up(), ShortOfMemory: s.payloads.crowdedTenants(),
	}
	got, passed, err := s.trade(offer, answered, func(ctx context.Context, offer engine.Offer) (engine.Exchanged, error) {
		return s.engine.Exchange(ctx, offer, &s.turns)
	})
	if err != nil {
		return fmt.Errorf("read the queue: %w", err)
	}
	s.beginStarts(got.Claims, room.lowest == webhook.Critical)
	for endpoint := range got.Passed {
		s.waitFor(endpoint, offer, passed[endpoint])
	}
	s.depth = cmp.Or(got.Depth, s.depth)
	if got.Crowded {
		s.spareUpTo.Store(0) // others are waiting for their turns
		s.searchAt = time.Time{}
		return nil
	}
	s.spareUpTo.Store(int64(room.ceiling))
	if offer.Search {
		s.searchAt = time.Now().Add(s.pace.rest(got.Searched))
	}
	return nil
}

type transaction = func(context.Context, engine.Offer) (engine.Exchanged, error)

// trade runs one, and sets off the requests that it admitted. It returns, by endpoint, the answered ones that it passed over.
func (s *scheduler) trade(offer engine.Offer, answered []finished, transact transaction) (engine.Exchanged, map[string][]finished, error) {
	offer.Outcomes = make([]engine.Outcome, len(answered))
	for n, one := range answered {
		offer.Outcomes[n] = one.Outcome
	}
	ctx, cancel := context.WithTimeout(context.Background(), exchangeTimeout) // results are recorded during a shutdown too
	defer cancel()
	got, err := transact(ctx, offer)
	s.Carry(got.Tickets)
	s.carryLarge(got.Large)
	passed := map[string][]finished{}
	for _, one := range answered {
		if endpoint := one.Ticket.Run.Endpoint; got.Passed[endpoint] {
			passed[endpoint] = append(passed[endpoint], one)
		} else {
			one.recorded <- err == nil
		}
	}
	return got, passed, err
}

// waitFor serves an endpoint that another transaction holds, and keeps no other waiting meanwhile.
func (s *scheduler) waitFor(endpoint string, offer engine.Offer, answered []finished) {
	if len(answered) == 0 && s.waiting.Load() >= mostWaiting {
		return
	}
	s.waiting.Add(1)
	s.underWay.Add(1) // so that a drain stays for what this admits
	s.work.Go(func() {
		_, _, _ = s.trade(offer, answered, func(ctx context.Context, offer engine.Offer) (engine.Exchanged, error) {
			return s.engine.ExchangeAt(ctx, endpoint, offer)
		})
		s.waiting.Add(-1)
		s.finished <- finished{}
	})
}

// drain takes no more, and returns once all that is under way has ended and been recorded.
func (s *scheduler) drain() {
	if s.route == delivery.ViaRequest {
		s.engine.SetCourier(nil)
		defer s.carrying.Done()
	} else {
		defer s.starting.Done()
	}
	for s.underWay.Load() > 0 {
		if len(s.ended) == 0 {
			s.ended = append(s.ended, <-s.finished)
		}
		if answered, _ := s.collect(); len(answered) > 0 {
			_ = s.exchange(room{}, answered) // each then records its own
		}
	}
	s.work.Wait()
}
