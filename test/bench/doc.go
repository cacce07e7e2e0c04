// Package bench measures the built binary against the ceiling of the engine that
// it runs on. `make bench` prints its table, and `make soak` watches its memory.
package bench
