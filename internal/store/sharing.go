package store

import (
	"context"
	"sync"
	"time"
)

// sharedTimeout bounds a shared transaction, which no one caller's context may end.
const sharedTimeout = 5 * time.Second

// sharing lets the work that is waiting for one endpoint's lock share a transaction.
// A busy endpoint is then locked, read and saved once for many deliveries, and
// ties up one connection however many wait.
type sharing struct {
	mutex sync.Mutex
	// waiting has an entry for each endpoint that is being served.
	waiting map[string][]sharedWork
}

type sharedWork struct {
	fn        func(*lockedEndpoint) error
	committed chan bool
}

// shareEndpoint is withEndpoint in a transaction of its own, as far as fn can tell.
func (s *Store) shareEndpoint(ctx context.Context, endpoint string, fn func(*lockedEndpoint) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	work := sharedWork{fn, make(chan bool, 1)}
	if s.sharing.join(endpoint, work) {
		go s.serveShared(context.WithoutCancel(ctx), endpoint)
	}
	if <-work.committed {
		return nil
	}
	// Alone, it learns whether the failure was its own.
	return s.write(ctx, func(t *tx) error { return t.withEndpoint(endpoint, fn) })
}

func (s *Store) serveShared(ctx context.Context, endpoint string) {
	for group := s.sharing.take(endpoint); len(group) > 0; group = s.sharing.take(endpoint) {
		groupCtx, cancel := context.WithTimeout(ctx, sharedTimeout)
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

// join reports whether the endpoint was idle, and so needs serving.
func (s *sharing) join(endpoint string, work sharedWork) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	waiting, served := s.waiting[endpoint]
	s.waiting[endpoint] = append(waiting, work)
	return !served
}

// take returns all that waits. With none, the endpoint becomes idle.
func (s *sharing) take(endpoint string) []sharedWork {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	group := s.waiting[endpoint]
	if s.waiting[endpoint] = nil; len(group) == 0 {
		delete(s.waiting, endpoint)
	}
	return group
}
