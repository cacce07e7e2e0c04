package apiserver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"connectrpc.com/connect"

	"github.com/hookgov/hookgov/internal/webhook"
)

const maxNameBytes = 100

var (
	errNoToken = connect.NewError(connect.CodeUnauthenticated,
		errors.New(`this server needs a token; send the header "Authorization: Bearer <token>"`))
	errBadToken = connect.NewError(connect.CodeUnauthenticated,
		errors.New("the token is unknown or has been revoked; ask an operator for a new one"))
	errNoProcedure = connect.NewError(connect.CodeUnimplemented,
		errors.New("the service has no such call; check its name, which is case-sensitive"))

	crossOrigin = http.NewCrossOriginProtection()
	errorWriter = connect.NewErrorWriter()
)

type callerKey struct{}

// admitted is a request that the guard has passed.
type admitted struct {
	caller webhook.Caller
	header http.Header
	// fromPage says that the web app makes the call.
	fromPage bool
}

func admittedIn(ctx context.Context) admitted { return ctx.Value(callerKey{}).(admitted) }

func requestHeader(ctx context.Context) http.Header { return admittedIn(ctx).header }

// callerOf returns whom the guard admitted. It panics behind no guard, since the
// zero Caller would see every tenant.
func callerOf(ctx context.Context) webhook.Caller { return admittedIn(ctx).caller }

// admitAgain gives a call that is under way the rights that its token has now.
func (s *server) admitAgain(ctx context.Context) (context.Context, error) {
	passed := admittedIn(ctx)
	holder, required, err := s.holderOf(ctx, bearerToken(passed.header))
	if required {
		passed.caller.Narrowing = holder.Narrowing
	}
	return context.WithValue(ctx, callerKey{}, passed), err
}

// guard passes on the requests that the rule admits. It reads no body.
func (s *server) guard(rule rule, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.identify(r)
		if err == nil {
			err = rule.check(caller, "this call")
		}
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		if r.ContentLength != 0 {
			allowUpload(w)
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, admitted{caller: caller, header: r.Header})))
	})
}

// guardService guards each of a service's procedures by its rule.
func (s *server) guardService(service http.Handler) http.Handler {
	// connect reads an oversized message to its end to report its size, so
	// something has to cut off one that has no end.
	service = s.explainForms(http.MaxBytesHandler(service, 2*maxRequestBytes))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rule, listed := procedures[r.URL.Path]
		if !listed {
			s.refuse(w, r, errNoProcedure)
			return
		}
		if rule.sends() { // tenant_limits bound those
			s.guard(rule, service).ServeHTTP(w, r)
			return
		}
		s.guard(rule, s.counting(service)).ServeHTTP(w, r)
	})
}

func (s *server) counting(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.countCall(r.Context(), callerOf(r.Context())); err != nil {
			s.refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// explainForms answers curl's default content type, which connect would refuse
// without a word.
func (s *server) explainForms(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
			s.refuse(w, r, webhook.Reject(webhook.Invalid, "Content-Type", "is that of a form; send application/json"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	err = errorTranslator{s.Log}.translate(r.Context(), r.URL.Path, err)
	if connect.CodeOf(err) == connect.CodeUnauthenticated {
		w.Header().Set("WWW-Authenticate", `Bearer realm="hookgov"`)
	}
	_ = errorWriter.Write(w, r, err) // it fails only if the client has gone
}

func (s *server) identify(r *http.Request) (webhook.Caller, error) {
	caller, required, err := s.authenticate(r.Context(), bearerToken(r.Header), webhook.HostOf(r.RemoteAddr))
	if required {
		return caller, err
	}
	return localOperator(r)
}

func bearerToken(header http.Header) webhook.Secret {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return webhook.Secret(strings.TrimSpace(token))
}

// localOperator is the caller while there are no tokens. The port is then on
// loopback, where the one stranger who can reach it is a page in a browser.
func localOperator(r *http.Request) (webhook.Caller, error) {
	// A page whose own name resolves to loopback is same-origin, and only Host gives it away.
	if !webhook.IsLocalHost(r.Host) {
		return webhook.Caller{}, webhook.Reject(webhook.NotPermitted, "Host",
			"a server without tokens answers only to localhost or a loopback address; use one, or run: hookgov token create")
	}
	// nginx's plain proxy_pass adds no header, but it does speak HTTP/1.0.
	if !r.ProtoAtLeast(1, 1) || webhook.WasForwarded(r.Header) {
		return webhook.Caller{}, webhook.ErrForwarded
	}
	if err := refuseOtherOrigins(r); err != nil {
		return webhook.Caller{}, err
	}
	name := cmp.Or(r.Header.Get(webhook.ActorHeader), "anonymous")
	return webhook.Caller{Name: name, Role: webhook.Operator, From: webhook.HostOf(r.RemoteAddr)}, webhook.CheckLine(webhook.ActorHeader, name, maxNameBytes)
}

func refuseOtherOrigins(r *http.Request) error {
	if crossOrigin.Check(r) != nil {
		return webhook.Reject(webhook.NotPermitted, "Origin", "a page of another site may not make this request; call from a program instead")
	}
	return nil
}
