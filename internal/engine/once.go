package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// callKeysLast is the least time for which a call's key is remembered.
	callKeysLast = webhook.Day
	// longestKeyedCall ends a call that its caller may no longer cancel.
	longestKeyedCall = 5 * time.Minute
	// replyPatience is how long a repeat expects the first call's reply. It outlasts a test's request.
	replyPatience = 45 * time.Second
)

// ErrUnderWay says that the first call with a key has yet to reply, so ask again.
var ErrUnderWay = errors.New("the first call with this key is still under way")

var errKeyTaken = errors.New("another call has taken the key")

// callTry is one request's try at a keyed call. It travels in the context, so that each
// transaction of the call takes the key along with its work, whichever use case it is.
type callTry struct {
	key store.CallKey
	id  string
}

type callTryKey struct{}

func callTryOf(ctx context.Context) *callTry {
	try, _ := ctx.Value(callTryKey{}).(*callTry)
	return try
}

func withCallTry(ctx context.Context, try *callTry) context.Context {
	return context.WithValue(ctx, callTryKey{}, try)
}

// takeKey comes first in a transaction, which then holds no lock while it waits for a rival's.
func (try *callTry) takeKey(db *store.Tx) error {
	taken, err := db.TakeCallKey(try.key, try.id)
	if err == nil && !taken {
		return errKeyTaken
	}
	return err
}

// Once makes a call, unless one of that name has changed something: then it returns that one's reply, as a repeat.
// The key is committed with the change, so no crash or second process can come between them. A call that
// is refused, or that changes nothing, leaves its name free.
func (eng *Engine) Once(
	ctx context.Context, name webhook.Secret, request []byte, call func(context.Context) ([]byte, error),
) (reply []byte, repeat bool, err error) {
	try := &callTry{key: eng.store.CallKey(name, request), id: rand.Text()}
	if first, err := eng.firstReply(ctx, try.key); !missing(err) {
		return first, true, err
	}
	// A caller that gives up is the very one that will ask again, so the call goes on to its reply.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestKeyedCall)
	defer cancel()
	reply, failure := call(withCallTry(ctx, try))
	rivalled := errors.Is(failure, errKeyTaken)
	if failure != nil && !rivalled && !isRejection(failure) {
		return nil, false, failure // and if it has changed something, its key stays taken
	}
	held, err := writing(ctx, eng, func(t *tx) (bool, error) {
		if failure != nil {
			return t.db.FreeCallKey(try.key, try.id)
		}
		return t.db.SaveCallReply(try.key, try.id, reply)
	})
	if held || err != nil { // a reply that could not be kept is still this caller's, and may hold the only copy of a secret
		return reply, false, failure
	}
	// What it found may have been a rival's doing.
	if first, err := eng.firstReply(ctx, try.key); !missing(err) {
		return first, true, err
	}
	if rivalled { // by one that was then refused
		return nil, false, ErrUnderWay
	}
	return reply, false, failure
}

// firstReply returns store.ErrNotFound if the key is free.
func (eng *Engine) firstReply(ctx context.Context, key store.CallKey) ([]byte, error) {
	db := eng.store.Read(ctx)
	first, err := db.KeyedCall(key)
	switch {
	case err != nil:
		return nil, err
	case !first.SameRequest:
		return nil, webhook.Reject(webhook.Conflict, webhook.IdempotencyHeader, "was used for this call with another request; use a new key for a new request")
	case first.Replied:
		return first.Reply, nil
	case db.Now.Sub(first.BeganAt) < replyPatience:
		return nil, ErrUnderWay
	}
	return nil, webhook.Reject(webhook.Conflict, webhook.IdempotencyHeader,
		"was used by a call that took effect but has left no reply, so nothing was done again; look at what it did, and use a new key to do more")
}

func (p *pruning) keyedCalls(ctx context.Context) error {
	return p.write(ctx, func(t *tx) error { return t.db.DeleteKeyedCalls(p.now.Add(-callKeysLast)) })
}
