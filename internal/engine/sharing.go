package engine

import (
	"context"
	"sync"
	"time"
)

const (
	// sharedTimeout bounds a shared transaction, which no one caller's context may end.
	sharedTimeout = 5 * time.Second
	// overlapAfter is about as long as one takes with the database near. One that takes longer is mostly waiting for the network.
	overlapAfter = 5 * time.Millisecond
)

// sharing lets the work that waits under one key share a transaction. A busy endpoint is
// then locked, read and saved once for many deliveries, and ties up one connection however many wait.
type sharing[Work any] struct {
	// overlapping, if set, has room for the groups that the next need not wait for past overlapAfter. It is for work that waits for no lock.
	overlapping chan struct{}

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
		s.inTime(func() { serveGroup(ctx, group, serve) })
	}
}

// inTime runs one group's transaction, and returns when the next may begin.
func (s *sharing[Work]) inTime(serve func()) {
	select {
	case s.overlapping <- struct{}{}:
	default:
		serve()
		return
	}
	served := make(chan struct{})
	go func() {
		serve()
		<-s.overlapping
		close(served)
	}()
	select {
	case <-served:
	case <-time.After(overlapAfter):
	}
}

func serveGroup[Work any](ctx context.Context, group []sharedWork[Work], serve func(context.Context, []Work) error) {
	works := make([]Work, len(group))
	for n, member := range group {
		works[n] = member.work
	}
	ctx, cancel := context.WithTimeout(ctx, sharedTimeout)
	defer cancel()
	err := serve(ctx, works)
	for _, member := range group {
		member.done <- err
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
