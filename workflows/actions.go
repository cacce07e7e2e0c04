package workflows

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/notify"
)

// maxActionInput is ample for a name and a note.
const maxActionInput = 4096

// actionSignals is the channel of one verb.
type actionSignals struct {
	verb notify.Verb
	// taken counts the signals received.
	taken int
	workflow.ReceiveChannel
}

// offerActions makes each verb both an update, which answers, and a signal.
func (e *escalation) offerActions(ctx workflow.Context) error {
	for _, verb := range notify.Verbs {
		description := fmt.Sprintf(`%s the incident. Input: {"by": "your name", "note": "why"}`, verb)
		e.actions = append(e.actions, &actionSignals{verb: verb,
			ReceiveChannel: workflow.GetSignalChannelWithOptions(ctx, string(verb), workflow.SignalChannelOptions{Description: description})})
		if err := workflow.SetUpdateHandlerWithOptions(ctx, string(verb),
			func(ctx workflow.Context, input json.RawMessage) (string, error) {
				return e.act(ctx, verb, input, workflow.GetInfo(ctx).FirstRunID+"/update/"+workflow.GetCurrentUpdateInfo(ctx).ID)
			},
			workflow.UpdateHandlerOptions{Description: description, Validator: checkActionSize}); err != nil {
			return err
		}
	}
	return nil
}

func checkActionSize(input json.RawMessage) error {
	if len(input) > maxActionInput {
		return fmt.Errorf("the input is %d bytes; the limit is %d", len(input), maxActionInput)
	}
	return nil
}

func (e *escalation) actionSignaled() bool {
	return slices.ContainsFunc(e.actions, func(signals *actionSignals) bool { return signals.Len() > 0 })
}

func (e *escalation) takeSignaledActions(ctx workflow.Context) {
	for _, signals := range e.actions {
		for signals.Len() > 0 {
			var input json.RawMessage
			if !signals.ReceiveAsync(&input) {
				continue
			}
			e.acting++
			signals.taken++
			// A signal has no ID that a workflow can see, but a reset sends them again in their order.
			key := fmt.Sprintf("%s/%s/%d/%x", originalRunID(ctx), signals.verb, signals.taken, crc32.ChecksumIEEE(input))
			workflow.Go(ctx, func(ctx workflow.Context) {
				_, _ = e.act(ctx, signals.verb, input, key) // a refusal shows in the details
				e.acting--
			})
		}
	}
}

func (e *escalation) act(ctx workflow.Context, verb notify.Verb, input json.RawMessage, key string) (outcome string, err error) {
	err = workflow.ExecuteActivity(step(ctx, "Action: "+string(verb)), escalations.Act,
		activities.ActInput{Endpoint: e.endpoint, Verb: verb, Input: string(input), Key: key}).Get(ctx, &outcome)
	e.stale, e.refused = true, refusalNote(string(verb), err)
	return outcome, refusal(err)
}
