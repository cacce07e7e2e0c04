package periodic

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Bell wakes one listener, however often it is rung meanwhile.
type Bell chan struct{}

// NewBell returns one that has not been rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never waits.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Loop is background work: a step that is taken again and again, for as long as the process runs.
type Loop struct {
	// Name goes in its lines of the log.
	Name string
	Step func(context.Context) error
	// Every is the time from one step's start to the next. It is zero for a step that does its own waiting.
	Every time.Duration

	// The rest is optional.

	// After holds back the first step until it is closed.
	After <-chan struct{}
	// Bell brings the next step forward, unless the last has failed.
	Bell Bell
	// Timeout bounds a step.
	Timeout time.Duration
	// Stop is called after the last step.
	Stop func()

	// Failing is logged when its steps begin to fail, and Recovered when they cease to. Without Recovered, each
	// new cause is logged too. A loop whose failures another tells of has neither.
	Failing, Recovered string
	// Serious logs Failing as an error, and not as a warning.
	Serious bool
}

// RunAll runs some loops until ctx ends, and then waits for each to stop.
func RunAll(ctx context.Context, log *slog.Logger, loops ...Loop) {
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop.run(ctx, log.With("loop", loop.Name)) })
	}
	running.Wait()
}

func (l Loop) run(ctx context.Context, log *slog.Logger) {
	if l.Stop != nil {
		defer l.Stop()
	}
	if l.After != nil {
		select {
		case <-l.After:
		case <-ctx.Done():
		}
	}
	ticks := time.Tick(l.Every)
	var told complaint
	for ctx.Err() == nil {
		err := l.step(ctx)
		if ctx.Err() != nil {
			return
		}
		told.follow(ctx, l, log, err)
		if l.Every == 0 {
			continue
		}
		bell := l.Bell
		if err != nil { // or busy callers would make it spin
			bell = nil
		}
		select {
		case <-ticks:
		case <-bell:
		case <-ctx.Done():
		}
	}
}

func (l Loop) step(ctx context.Context) error {
	if l.Timeout == 0 {
		return l.Step(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, l.Timeout)
	defer cancel()
	return l.Step(ctx)
}

// complaintInterval is the least time between two of one loop's, since an outage may fail it many times a second.
const complaintInterval = 10 * time.Second

// complaint is the last that a loop has logged. It has no cause once that is over.
type complaint struct {
	cause string
	at    time.Time
}

func (c *complaint) follow(ctx context.Context, l Loop, log *slog.Logger, err error) {
	switch {
	case err == nil:
		if c.cause != "" && l.Recovered != "" {
			log.Info(l.Recovered)
		}
		c.cause = ""
	case l.Recovered != "" && c.cause != "": // it is the same outage, until that is logged
	case l.Failing != "" && err.Error() != c.cause && time.Since(c.at) >= complaintInterval:
		level := slog.LevelWarn
		if l.Serious {
			level = slog.LevelError
		}
		log.Log(ctx, level, l.Failing, "error", err)
		*c = complaint{err.Error(), time.Now()}
	}
}
