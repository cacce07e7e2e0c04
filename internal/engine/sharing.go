package engine

import (
	"context"
	"sync"
	"time"
)

// sharedTimeout bounds a shared transaction, which no one caller's context may end.
const sharedTimeout = 5 * time.Second

// sharing lets the work that waits under one key share a transaction. A busy endpoint is
// then locked, read and saved once for many deliveries, and ties up one connection however many wait.
type sharing[Work any] struct {
	mutex sync.Mutex
	// waiting has an entry for each key that is being served.
	waiting map[string][]sharedWork[Work]
}

type sharedWork[Work any] struct {
	work Work
	done chan error
}

// share returns what came of the group that work was in. Any one caller's serve may be the one that is used.
func (s *sharing[Work]) share(ctx context.Context, key string, work Work, serve func(context.Context, []Work) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	own := sharedWork[Work]{work, make(chan error, 1)}
	if s.join(key, own) {
		go s.serveAll(withCallTry(context.WithoutCancel(ctx), nil), key, serve) // the groups are no one call's
	}
	return <-own.done
}

func (s *sharing[Work]) serveAll(ctx context.Context, key string, serve func(context.Context, []Work) error) {
	for group := s.take(key); len(group) > 0; group = s.take(key) {
		works := make([]Work, len(group))
		for n, member := range group {
			works[n] = member.work
		}
		groupCtx, cancel := context.WithTimeout(ctx, sharedTimeout)
		err := serve(groupCtx, works)
		cancel()
		for _, member := range group {
			member.done <- err
		}
	}
}

// join reports whether the key was idle, and so needs serving.
func (s *sharing[Work]) join(key string, work sharedWork[Work]) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.waiting == nil {
		s.waiting = map[string][]sharedWork[Work]{}
	}
	waiting, served := s.waiting[key]
	s.waiting[key] = append(waiting, work)
	return !served
}

// take returns all that waits. With none, the key becomes idle.
func (s *sharing[Work]) take(key string) []sharedWork[Work] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	group := s.waiting[key]
	s.waiting[key] = nil
	if len(group) == 0 {
		delete(s.waiting, key)
	}
	return group
}
