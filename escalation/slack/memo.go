package slack

import "sync"

// memo is a map for concurrent use, whose zero value is ready.
type memo[V any] struct{ entries sync.Map }

func (m *memo[V]) get(key string) (V, bool) {
	entry, _ := m.entries.Load(key)
	value, found := entry.(V)
	return value, found
}

func (m *memo[V]) set(key string, value V) { m.entries.Store(key, value) }

func (m *memo[V]) forget(key string) { m.entries.Delete(key) }
