package periodic_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/periodic"
)

// runFor runs a loop on skipped time, and returns its log.
func runFor(t *testing.T, length time.Duration, loop periodic.Loop) string {
	ctx, cancel := context.WithTimeout(t.Context(), length)
	defer cancel()
	var log bytes.Buffer
	periodic.RunAll(ctx, slog.New(slog.NewTextHandler(&log, nil)), loop)
	return log.String()
}

func TestWhenALoopSteps(t *testing.T) {
	for name, c := range map[string]struct {
		failure error
		want    []int
	}{
		"after its start, at its bell, and then by the clock": {nil, []int{3, 5, 13, 23}},
		"not at its bell while it fails":                      {errors.New("down"), []int{3, 13, 23}},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, after, bell := time.Now(), make(chan struct{}), periodic.NewBell()
			time.AfterFunc(3*time.Second, func() { close(after) })
			time.AfterFunc(5*time.Second, bell.Ring)
			var seconds []int
			stops := 0
			step := func(context.Context) error {
				seconds = append(seconds, int(time.Since(began).Seconds()))
				return c.failure
			}
			runFor(t, 30*time.Second, periodic.Loop{Step: step, Every: 10 * time.Second, After: after, Bell: bell, Stop: func() { stops++ }})
			assert.Equal(t, c.want, seconds, name)
			assert.Equal(t, 1, stops, name)
		})
	}
}

func TestALoopThatNeverBeganStillStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped := false
		runFor(t, time.Minute, periodic.Loop{After: make(chan struct{}), Stop: func() { stopped = true }})
		assert.True(t, stopped)
	})
}

func TestWhatALoopComplainsOf(t *testing.T) {
	for name, c := range map[string]struct {
		// steps has a letter for each second's cause of failure, or a dot.
		steps              string
		failing, recovered int
	}{
		"nothing, while it works":        {"....", 0, 0},
		"a long outage, once":            {strings.Repeat("a", 60) + ".", 1, 1},
		"whatever its cause becomes":     {strings.Repeat("a", 5) + strings.Repeat("b", 20), 1, 0},
		"flapping, once in ten seconds":  {strings.Repeat("a.", 15), 3, 3},
		"a relapse, if only a bit later": {"a." + strings.Repeat("a", 20), 2, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			steps := strings.Split(c.steps, "")
			length := time.Duration(len(steps))*time.Second - time.Millisecond
			step := func(context.Context) error {
				cause := steps[0]
				steps = steps[1:]
				if cause == "." {
					return nil
				}
				return errors.New(cause)
			}
			log := runFor(t, length, periodic.Loop{Step: step, Every: time.Second, Failing: "failing", Recovered: "recovered"})
			assert.Equal(t, []int{c.failing, c.recovered}, []int{strings.Count(log, "msg=failing"), strings.Count(log, "msg=recovered")}, name)
		})
	}
}
