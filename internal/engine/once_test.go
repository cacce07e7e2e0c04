package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// once makes a keyed call that writes to the audit log, and then ends as told.
func (w *world) once(ctx context.Context, end func(context.Context) ([]byte, error)) (string, error) {
	process := w.engine()
	reply, _, err := process.Once(ctx, "the key", []byte("the request"), func(ctx context.Context) ([]byte, error) {
		if err := process.Audit(ctx, webhook.Caller{Name: "keyed"}, audit.Subject{}, "acted"); err != nil {
			return nil, err
		}
		return end(ctx)
	})
	return string(reply), err
}

func replying(text string) func(context.Context) ([]byte, error) {
	return func(ctx context.Context) ([]byte, error) { return []byte(text), ctx.Err() }
}

func failingWith(err error) func(context.Context) ([]byte, error) {
	return func(context.Context) ([]byte, error) { return nil, err }
}

const keyedEntries = "audit WHERE actor = 'keyed'"

var onceCases = cases{
	"of many at once, in any process, one acts and all get its reply": func(w *world) {
		replies := make([]string, 12)
		var callers sync.WaitGroup
		for n := range replies {
			callers.Go(func() {
				err := engine.ErrUnderWay
				for errors.Is(err, engine.ErrUnderWay) {
					replies[n], err = w.once(w.Context(), replying(fmt.Sprint("reply ", n)))
				}
				assert.NoError(w, err)
			})
		}
		callers.Wait()
		assert.Equal(w, 1, w.rows(keyedEntries))
		for _, reply := range replies {
			assert.Equal(w, replies[0], reply)
		}
	},
	"a call that breaks off after its change is never made again": func(w *world) {
		_, err := w.once(w.Context(), failingWith(assert.AnError))
		require.ErrorIs(w, err, assert.AnError)
		_, err = w.once(w.Context(), replying("second"))
		assert.ErrorIs(w, err, engine.ErrUnderWay)
		w.pass(time.Minute)
		_, err = w.once(w.Context(), replying("third"))
		assert.ErrorContains(w, err, "took effect but has left no reply")
		assert.Equal(w, 1, w.rows(keyedEntries))
	},
	"a caller that hangs up gets the reply when it asks again": func(w *world) {
		ctx, hangUp := context.WithCancel(w.Context())
		_, _ = w.once(ctx, func(ctx context.Context) ([]byte, error) {
			hangUp()
			return replying("first")(ctx)
		})
		assert.Equal(w, "first", must(w.once(w.Context(), replying("second"))))
	},
	"a refusal frees the key, even one that was written down": func(w *world) {
		_, err := w.once(w.Context(), failingWith(webhook.Reject(webhook.NotNow, "", "not yet")))
		require.EqualError(w, err, "not yet")
		assert.Equal(w, "second", must(w.once(w.Context(), replying("second"))))
	},
	"a reply is sealed, outlasts the encryption key, and goes after a day": func(w *world) {
		must(w.once(w.Context(), replying("whsec_first")))
		var id, request, reply []byte
		require.NoError(w, w.raw().QueryRowContext(w.Context(), `SELECT id, request, reply FROM keyed_calls`).Scan(&id, &request, &reply))
		assert.NotRegexp(w, "the key|the request|whsec", fmt.Sprintf("%s %s %s", id, request, reply))
		require.NoError(w, w.handles[0].RotateKey(w.Context(), operator, "the next key"))
		w.pass(23 * time.Hour)
		require.NoError(w, w.handles[0].FinishKeyRotation(w.Context(), operator))
		options := w.options
		options.Key = "the next key"
		w.handles = []*engine.Engine{w.open(options)}
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Equal(w, "whsec_first", must(w.once(w.Context(), replying("second"))))
		w.pass(2 * time.Hour)
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Equal(w, "third", must(w.once(w.Context(), replying("third"))))
	},
}
