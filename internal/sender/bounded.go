package sender

import "sync"

const maxRemembered = 256

// bounded is a map of what can be worked out again, so any entry may go to make room.
type bounded[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
}

func (b *bounded[K, V]) get(key K) V {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.entries[key]
}

func (b *bounded[K, V]) set(key K, value V) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.entries == nil {
		b.entries = map[K]V{}
	}
	delete(b.entries, key)
	for evicted := range b.entries {
		if len(b.entries) < maxRemembered {
			break
		}
		delete(b.entries, evicted)
	}
	b.entries[key] = value
}
