package slack

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"

	slackapi "github.com/slack-go/slack"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxCallbackBytes has room for the largest alert, which a press quotes whole.
const maxCallbackBytes = 4 << 20

// NewCallbackHandler serves the Slack app's request URL. It acts on the presses
// that Slack signed in the last five minutes; with an empty secret, on none.
func NewCallbackHandler(signingSecret webhook.Secret, installation string, actor notify.Actor, log *slog.Logger) http.Handler {
	return callbackHandler{secret: signingSecret, dispatcher: dispatcher{installation: installation, actor: actor, log: log}}
}

type callbackHandler struct {
	dispatcher
	secret webhook.Secret
}

func (h callbackHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "only POST is served here", http.StatusMethodNotAllowed)
		return
	}
	// The headers are judged first, so that an unsigned request's body is never read.
	verifier, err := slackapi.NewSecretsVerifier(r.Header, h.secret.Reveal())
	if err != nil {
		h.refuse(w, r, err)
		return
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, maxCallbackBytes), &verifier))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the body is over the limit of 4 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil {
		http.Error(w, "the body was cut short", http.StatusBadRequest)
		return
	}
	if err := verifier.Ensure(); err != nil {
		h.refuse(w, r, err)
		return
	}

	form, err := url.ParseQuery(string(body))
	if err != nil {
		http.Error(w, "the body is not a form", http.StatusBadRequest)
		return
	}
	action, asked, err := h.parsePress([]byte(form.Get("payload")))
	switch {
	case err != nil:
		h.log.WarnContext(r.Context(), "could not take a press from Slack", "error", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
	case asked && !h.dispatch(r.Context(), action):
		http.Error(w, "hookgov could not carry out the action; its log says why", http.StatusInternalServerError)
	}
}

func (h callbackHandler) refuse(w http.ResponseWriter, r *http.Request, err error) {
	cause, mend := "its signature is missing or wrong", "if Slack sent it, set HOOKGOV_SLACK_SIGNING_SECRET to the Signing Secret under the app's Basic Information"
	if errors.Is(err, slackapi.ErrExpiredTimestamp) {
		cause, mend = "it is dated more than five minutes from now", "if Slack has just sent it, set this machine's clock"
	}
	h.log.WarnContext(r.Context(), "refused a Slack callback", "cause", cause, "mend", mend, "from", r.RemoteAddr)
	http.Error(w, "refused: "+cause, http.StatusUnauthorized)
}
