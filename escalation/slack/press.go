package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// answerWithin leaves the network a second of the three that Slack allows.
	answerWithin = 2 * time.Second
	// actTimeout bounds an action that outlasts its answer.
	actTimeout = 30 * time.Second
)

// interaction is the little of Slack's payload that is used. Its response_url is
// left out on purpose: hookgov calls no address that a request names.
type interaction struct {
	Type string `json:"type"`
	User struct {
		ID       string `json:"id"`
		Username string `json:"username"`
		Name     string `json:"name"`
	} `json:"user"`
	Actions []struct {
		ID        string `json:"action_id"`
		Value     string `json:"value"`
		Timestamp string `json:"action_ts"`
	} `json:"actions"`
}

// buttonValue is a stored format: Slack keeps it for as long as the message.
func buttonValue(installation string, incident webhook.IncidentID) string {
	return fmt.Sprintf("%s/%d", installation, incident)
}

var errForeignButton = errors.New("the button is that of another hookgov, which shares this Slack app; give each installation an app of its own")

// parsePress returns the action that a payload asks for. A link's button, or any
// other kind of interaction, asks for none.
func (d dispatcher) parsePress(payload []byte) (action notify.Action, asked bool, err error) {
	var in interaction
	if err := json.Unmarshal(payload, &in); err != nil {
		return action, false, fmt.Errorf("the payload is not an interaction: %w", err)
	}
	if in.Type != "block_actions" || len(in.Actions) == 0 {
		return action, false, nil
	}
	button := in.Actions[0]
	verb := notify.Verb(button.ID)
	if !slices.Contains(notify.Verbs[:], verb) {
		return action, false, nil
	}
	number, ours := strings.CutPrefix(button.Value, d.installation+"/")
	if !ours {
		return action, false, errForeignButton
	}
	incident, err := strconv.ParseInt(number, 10, 64)
	if err != nil || incident < 1 {
		return action, false, errors.New("the button's value is not an incident's number")
	}
	action = notify.Action{
		Incident: webhook.IncidentID(incident),
		Verb:     verb,
		By:       cmp.Or(in.User.Username, in.User.Name, in.User.ID),
		Member:   in.User.ID,
		Via:      notify.ViaSlack,
		Key:      fmt.Sprintf("slack/%d/%s/%s/%s", incident, verb, in.User.ID, button.Timestamp),
	}
	// The timestamp is seconds since the epoch, with a fraction that a float would round.
	if sinceEpoch, err := time.ParseDuration(button.Timestamp + "s"); err == nil {
		action.At = time.Unix(0, 0).Add(sinceEpoch).UTC()
	}
	return action, true, nil
}

// dispatcher hands presses to the actor, whichever way they came.
type dispatcher struct {
	installation string
	actor        notify.Actor
	log          *slog.Logger
}

// dispatch returns in time for Slack's answer, and says whether to report success.
// An action that takes longer goes on, and counts as one: told of a failure, the
// person would press again, and escalate twice.
func (d dispatcher) dispatch(ctx context.Context, action notify.Action) bool {
	outcome := make(chan bool, 1)
	go func() { outcome <- d.act(context.WithoutCancel(ctx), action) }()
	select {
	case ok := <-outcome:
		return ok
	case <-time.After(answerWithin):
		return true
	}
}

func (d dispatcher) act(ctx context.Context, action notify.Action) bool {
	ctx, cancel := context.WithTimeout(ctx, actTimeout)
	defer cancel()
	log := d.log.With("incident", action.Incident, "verb", action.Verb, "by", action.By)
	_, err := d.actor.Act(ctx, action)
	if rejection, ok := errors.AsType[*webhook.Rejection](err); ok {
		log.InfoContext(ctx, "refused an action from Slack", "reason", rejection.Message)
		return rejection.Reason != webhook.NotFound // which has no thread to be explained in
	}
	if err != nil {
		log.ErrorContext(ctx, "could not carry out an action from Slack", "error", err)
	}
	return err == nil
}
