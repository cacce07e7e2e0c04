package sim

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

// apply does what `hookgov config apply` does.
func (w *world) apply(file policyFile) error {
	text, err := json.Marshal(file.load(w.t))
	require.NoError(w.t, err)
	w.watch()
	w.note("the policy file is now:\n%s", file.text())
	w.applying = file
	_, err = w.as(operator).ApplyConfig(background, &v1.ApplyConfigRequest{Document: string(text)})
	return err
}

// editEntry is an edit of the endpoint's, if the file has it. A rollback mostly follows.
func editEntry(name string, edit func(d *doing, e *v1.Endpoint) *v1.Endpoint) *operation {
	return &operation{name: name, weight: 2, undo: (*doing).rollBack, do: func(d *doing) {
		if e := d.live.entry(d.endpoint); e != nil {
			_ = d.apply(d.live.with(d.endpoint, edit(d, e)))
		}
	}}
}

// rollBack mostly looks first, and mostly sends what the revision broke.
func (d *doing) rollBack() {
	api := d.as(onCall)
	request := &v1.RollBackConfigRequest{}
	if d.dice.IntN(3) > 0 {
		preview, _ := api.PreviewRollBack(background, &v1.PreviewRollBackRequest{})
		request.From = preview.GetLiveRevision()
	}
	restored, err := api.RollBackConfig(background, request)
	if err != nil {
		return
	}
	open := d.openIncidents()
	switch luck := d.dice.IntN(4); {
	case luck == 0:
	case luck == 1 && len(open) > 0:
		_, _ = api.RedeliverIncident(background, &v1.RedeliverIncidentRequest{Id: pick(d.dice, open).GetId()})
	default:
		_, _ = api.RedeliverRevision(background, &v1.RedeliverRevisionRequest{Revision: restored.GetRevision().GetNumber() - 1})
	}
}

var policyOperations = []*operation{
	editEntry("remove from the file", func(*doing, *v1.Endpoint) *v1.Endpoint { return nil }),
	editEntry("rewrite in the file", func(d *doing, e *v1.Endpoint) *v1.Endpoint { return drawEndpoint(d.dice, e.GetName(), e.GetTenant()) }),
	editEntry("give to another tenant", func(d *doing, e *v1.Endpoint) *v1.Endpoint {
		return drawEndpoint(d.dice, e.GetName(), pick(d.dice, []string{"", "acme", "globex"}))
	}),
	{name: "change the policy", weight: 1, do: func(d *doing) {
		file := drawPolicy(d.dice)
		file.endpoints = d.live.endpoints
		_ = d.apply(file)
	}},
	{
		name: "rotate the store's key", weight: 1,
		do: func(d *doing) {
			key := fmt.Sprintf("%s-of-the-store-%020d", promises.SecretMark, d.dice.Uint64())
			_, _ = d.as(operator).RotateKey(background, &v1.RotateKeyRequest{Key: key})
		},
		undo: func(d *doing) { _, _ = d.as(operator).FinishKeyRotation(background, &v1.FinishKeyRotationRequest{}) },
	},
}

// mendTransform leaves alone a file whose transform no endpoint has chosen.
func (w *world) mendTransform() {
	chosen := func(name string) bool { return w.setups[name].Transform == promises.OwnTransform }
	if !w.live.transformMended && slices.ContainsFunc(w.existing(), chosen) {
		mended := w.live
		mended.transformMended = true
		_ = w.apply(mended)
	}
}

// stopExpecting lets a run end, in which no producer sends any more.
func (w *world) stopExpecting() {
	if file := w.live; file.expectEvery != 0 {
		file.expectEvery = 0
		_ = w.apply(file)
	}
}
