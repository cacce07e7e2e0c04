package store

import (
	"context"
	"sync"
	"time"
)

// laneTimeout bounds a shared transaction, which no one caller's context may end.
const laneTimeout = 5 * time.Second

// lanes lets the work that is waiting for one endpoint's lock share a transaction.
// A busy endpoint is then locked, read and saved once for many deliveries, and
// ties up one connection however many wait.
type lanes struct {
	mutex sync.Mutex
	// waiting has an entry for each endpoint whose lane is being served.
	waiting map[string][]laneWork
}

type laneWork struct {
	fn        func(*lockedEndpoint) error
	committed chan bool
}

// inLane is withEndpoint in a transaction of its own, as far as fn can tell.
func (s *Store) inLane(ctx context.Context, endpoint string, fn func(*lockedEndpoint) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	work := laneWork{fn, make(chan bool, 1)}
	if s.lanes.join(endpoint, work) {
		go s.serveLane(context.WithoutCancel(ctx), endpoint)
	}
	if <-work.committed {
		return nil
	}
	// Alone, it learns whether the failure was its own.
	return s.write(ctx, func(t *tx) error { return t.withEndpoint(endpoint, fn) })
}

func (s *Store) serveLane(ctx context.Context, endpoint string) {
	for group := s.lanes.take(endpoint); len(group) > 0; group = s.lanes.take(endpoint) {
		groupCtx, cancel := context.WithTimeout(ctx, laneTimeout)
		err := s.write(groupCtx, func(t *tx) error {
			return t.withEndpoint(endpoint, func(e *lockedEndpoint) (err error) {
				for i := 0; err == nil && i < len(group); i++ {
					err = group[i].fn(e)
				}
				return err
			})
		})
		cancel()
		for _, work := range group {
			work.committed <- err == nil
		}
	}
}

// join reports whether the lane was idle, and so needs serving.
func (l *lanes) join(endpoint string, work laneWork) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	waiting, served := l.waiting[endpoint]
	l.waiting[endpoint] = append(waiting, work)
	return !served
}

// take returns all that waits. With none, the lane becomes idle.
func (l *lanes) take(endpoint string) []laneWork {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	group := l.waiting[endpoint]
	if l.waiting[endpoint] = nil; len(group) == 0 {
		delete(l.waiting, endpoint)
	}
	return group
}
