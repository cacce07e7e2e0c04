package apiserver

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/webhook"
)

// authenticate returns the holder of a token that has come from an address. If no token is required, it returns neither a holder nor an error.
func (s *server) authenticate(ctx context.Context, token webhook.Secret, from string) (holder webhook.Caller, required bool, err error) {
	holder, required, err = s.holderOf(ctx, token)
	holder.From = from
	switch {
	case token == "", !required:
	case connect.CodeOf(err) == connect.CodeUnauthenticated:
		s.logRefusal(ctx, holder, err)
	case err == nil && !isLogin(token):
		s.noteUse(holder)
	}
	return holder, required, err
}

func (s *server) holderOf(ctx context.Context, token webhook.Secret) (holder webhook.Caller, required bool, err error) {
	if !isLogin(token) || s.SignOnLasts == 0 {
		hash := hashOf(token)
		holder, required, err = s.tokens.holderOf(ctx, hash)
		holder.Credential = hash
		return holder, required, err
	}
	holder, err = s.holderOfSession(ctx, hashOf(token))
	if errors.Is(err, ErrSignedOut) {
		err = errLoginOver
	}
	return holder, true, err
}

// refusals bounds the lines that strangers can have written to the log.
type refusals struct {
	logged   *rate.Limiter
	unlogged atomic.Int64
}

func newRefusals() *refusals { return &refusals{logged: rate.NewLimiter(rate.Every(time.Second), 10)} }

// logRefusal names the token if that is one which has expired or been revoked.
func (s *server) logRefusal(ctx context.Context, holder webhook.Caller, cause error) {
	if !s.refusals.logged.Allow() {
		s.refusals.unlogged.Add(1)
		return
	}
	s.Log.WarnContext(ctx, "refused a token", "token", holder.Name, "from", holder.From, "cause", cause, "not_logged_before", s.refusals.unlogged.Swap(0))
}

// useNotedFor keeps a token's use from costing more than a write a minute.
const useNotedFor = time.Minute

// uses has when this process last noted each token's, by its hash.
type uses struct{ sync.Map }

// noteUse makes no request wait for the store. A write that fails is made up for by the next.
func (s *server) noteUse(holder webhook.Caller) {
	now := time.Now()
	notedAt, known := s.uses.LoadOrStore(holder.Credential, now)
	if known && (now.Sub(notedAt.(time.Time)) < useNotedFor || !s.uses.CompareAndSwap(holder.Credential, notedAt, now)) {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(s.Running, useNotedFor)
		defer cancel()
		_ = s.Engine.NoteTokenUse(ctx, holder.Credential, holder.From)
	}()
}
