package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"go.temporal.io/server/common/log/tag"
	"golang.org/x/time/rate"
)

// logger passes the server's errors on to slog, and drops the rest.
type logger struct {
	out *slog.Logger
	// serving is false while the services start and stop, when each reports the others' absence as an error.
	serving atomic.Bool
	// limit keeps a full disk, which fails every retry of every task, from flooding the log.
	limit *rate.Limiter
	fatal chan error
}

func newLogger(out *slog.Logger) *logger {
	return &logger{
		out:   out.With("component", "temporal"),
		limit: rate.NewLimiter(1, 20),
		fatal: make(chan error, 1),
	}
}

func (*logger) Debug(string, ...tag.Tag) {}
func (*logger) Info(string, ...tag.Tag)  {}
func (*logger) Warn(string, ...tag.Tag)  {}

func (l *logger) Error(msg string, tags ...tag.Tag) {
	if l.serving.Load() && !slices.ContainsFunc(tags, isCancellation) && l.limit.Allow() {
		l.write(msg, tags)
	}
}

func (l *logger) write(msg string, tags []tag.Tag) {
	attrs := make([]any, len(tags))
	for i, t := range tags {
		attrs[i] = slog.Any(t.Key(), t.Value())
	}
	l.out.Error(msg, attrs...)
}

// isCancellation spots a caller that merely went away, as each poller does when its worker stops. The server flattens
// the cause into text, so errors.Is cannot find it.
func isCancellation(t tag.Tag) bool {
	return t.Key() == "error" && strings.HasSuffix(fmt.Sprint(t.Value()), context.Canceled.Error())
}

func (l *logger) DPanic(msg string, tags ...tag.Tag) { l.Error(msg, tags...) }
func (l *logger) Panic(msg string, tags ...tag.Tag)  { l.Fatal(msg, tags...) }

// Fatal must not return to its caller. It ends that goroutine, because the process is not the server's to end.
func (l *logger) Fatal(msg string, tags ...tag.Tag) {
	if l.serving.Load() {
		l.write(msg, tags)
	}
	err := errors.New(msg)
	for _, t := range tags {
		if t.Key() == "error" {
			err = fmt.Errorf("%s: %v", msg, t.Value())
		}
	}
	select {
	case l.fatal <- err:
	default:
	}
	runtime.Goexit()
}

// catchFatal runs f, and turns a call of Fatal meanwhile into an error.
func (l *logger) catchFatal(f func() error) error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case err := <-l.fatal:
		return err
	}
}
