package pagerduty

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/PagerDuty/go-pagerduty/webhookv3"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxCallbackBytes = 1 << 20
	// maxEventAge is PagerDuty's 48 hours of retries, and a margin. No header is
	// signed, so the body's own date is all there is to judge a replay by.
	maxEventAge = 50 * time.Hour
	// actTimeout is inside PagerDuty's five seconds. It sends the event again
	// after a 500, and the action's key makes that harmless.
	actTimeout = 4 * time.Second
)

var verbs = map[string]notify.Verb{
	"incident.acknowledged": notify.Acknowledge,
	"incident.resolved":     notify.Resolve,
}

// NewCallbackHandler serves v3 webhooks that are signed with any of the secrets.
//
// It answers 2xx to every well-formed event of PagerDuty's, wanted or not, since
// three refusals in a row turn the subscription off for a day.
func NewCallbackHandler(secrets []webhook.Secret, installation string, actor notify.PageWatcher, log *slog.Logger) http.Handler {
	return callbackHandler{secrets: secrets, installation: installation, actor: actor, log: log}
}

type callbackHandler struct {
	secrets      []webhook.Secret
	installation string
	actor        notify.PageWatcher
	log          *slog.Logger
}

// webhookEvent is the little of a v3 webhook that is used. A null leaves its field zero.
type webhookEvent struct {
	ID         string    `json:"id"`
	Type       string    `json:"event_type"`
	OccurredAt time.Time `json:"occurred_at"`
	Agent      struct {
		Type    string `json:"type"`
		Summary string `json:"summary"`
	} `json:"agent"`
	Data struct {
		IncidentKey string `json:"incident_key"`
		Title       string `json:"title"`
		// ResolveReason is set by a merge.
		ResolveReason *json.RawMessage `json:"resolve_reason"`
	} `json:"data"`
}

func (h callbackHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "only POST is served here", http.StatusMethodNotAllowed)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxCallbackBytes)
	if err := h.verify(r); err != nil {
		h.refuse(w, r, err)
		return
	}
	var body struct {
		Event webhookEvent `json:"event"`
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, "the body is not a v3 webhook: "+err.Error(), http.StatusBadRequest)
		return
	}
	if err := h.handle(r.Context(), body.Event); err != nil {
		h.log.ErrorContext(r.Context(), "could not carry out an action from PagerDuty", "event", body.Event.ID, "error", err)
		http.Error(w, "hookgov could not carry out the action; its log says why", http.StatusInternalServerError)
	}
}

func (h callbackHandler) verify(r *http.Request) error {
	for _, secret := range h.secrets {
		if secret == "" {
			continue // anyone could sign with it
		}
		if err := webhookv3.VerifySignature(r, secret.Reveal()); !errors.Is(err, webhookv3.ErrNoValidSignatures) {
			return err
		}
	}
	return webhookv3.ErrNoValidSignatures
}

func (h callbackHandler) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the body is over the limit of 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	h.log.WarnContext(r.Context(), "refused a PagerDuty callback", "cause", err, "from", r.RemoteAddr,
		"mend", "if PagerDuty sent it, add its subscription's secret to HOOKGOV_PAGERDUTY_WEBHOOK_SECRET")
	http.Error(w, "refused: its signature is missing or wrong", http.StatusUnauthorized)
}

// handle returns an error only for a fault of our own.
func (h callbackHandler) handle(ctx context.Context, event webhookEvent) error {
	verb, wanted := verbs[event.Type]
	incident, audience, ours := pageOf(h.installation, event.Data.IncidentKey, event.Data.Title)
	if !wanted || !ours {
		return nil
	}
	log := h.log.With("incident", incident, "verb", verb, "event", event.ID)
	if event.ID == "" || time.Since(event.OccurredAt) > maxEventAge {
		log.WarnContext(ctx, "ignored a PagerDuty event that may be a replay", "occurred_at", event.OccurredAt)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, actTimeout)
	defer cancel()
	var err error
	switch key, byPerson := "pagerduty/"+event.ID, strings.HasPrefix(event.Agent.Type, "user"); {
	case byPerson && event.Data.ResolveReason == nil:
		_, err = h.actor.Act(ctx, notify.Action{
			Incident: incident, Verb: verb, By: event.Agent.Summary, Via: notify.ViaPagerDuty, At: event.OccurredAt, Key: key, Page: audience,
		})
	case verb == notify.Acknowledge && event.Agent.Type != "": // the echo of our own call to the Events API
	default:
		err = h.actor.HearOfPage(ctx, notify.PageNews{Incident: incident, Audience: audience, Fate: event.fate(verb), At: event.OccurredAt, Key: key})
	}
	if rejection, ok := errors.AsType[*webhook.Rejection](err); ok {
		log.InfoContext(ctx, "refused an action from PagerDuty", "reason", rejection.Message)
		return nil
	}
	return err
}

// fate is what came of a page that no person acted on.
func (e webhookEvent) fate(verb notify.Verb) notify.PageFate {
	switch {
	case e.Data.ResolveReason != nil:
		return notify.PageMerged
	case verb == notify.Acknowledge:
		return notify.PageSilenced
	default:
		return notify.PageClosed
	}
}
