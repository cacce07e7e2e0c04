package web

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withTransforms = "endpoints: []" + catalog + `transforms: {v1: {description: "The <b>old</b> one", events: {invoice.*: '{"number": payload.id}'}}}`

// resent sends a form again as it stands, with the format that it has chosen.
func (b *browser) resent(p shown, changes ...string) shown {
	form := p.form()
	for _, option := range p.All("option") {
		if option.Has("selected") {
			form.Set("transform", option.Attr("value"))
		}
	}
	for n := 0; n < len(changes); n += 2 {
		form.Set(changes[n], changes[n+1])
	}
	return b.do(http.MethodPost, p.address.String(), form)
}

func TestAFormatIsShownBeforeItIsSaved(t *testing.T) {
	s := newSite(t, rootToken)
	s.apply(withTransforms)
	s.create("acme.crm", "acme")
	b := s.customer("acme")
	stored := func() string { return must(s.engine.Endpoint(t.Context(), root, "acme.crm")).Transform }

	form := b.get(endpointsPath + "/acme.crm/edit")
	assert.Contains(t, form.Texts("option"), "v1: The <b>old</b> one")
	previewed := b.resent(form, "transform", "v1", "description", "typed meanwhile")
	assert.Contains(t, previewed.Text("pre"), `"number": 7`)
	assert.Equal(t, "typed meanwhile", previewed.form().Get("description"))
	assert.Empty(t, stored())

	other := b.resent(previewed, "transform", "teams")
	assert.Contains(t, other.Text("pre"), "AdaptiveCard")
	assert.Empty(t, stored())
	assert.Contains(t, b.resent(other).Text("main"), "A message in Microsoft Teams")
	assert.Equal(t, "teams", stored())

	assert.Contains(t, b.resent(b.get(endpointsPath+"/acme.crm/edit"), "description", "alone").Text("main"), "Saved.")
	assert.Contains(t, b.resent(form, "transform", "nope").Text("main"), `no transform "nope"`)
}

func TestAChatsURLSuggestsItsFormatOnce(t *testing.T) {
	s := newSite(t, rootToken)
	b := s.customer("acme")
	suggested := b.post("/app/add-endpoint", "url", "https://hooks.slack.com/services/T0/B0/key", "type", "*", "name", "chat")
	require.Contains(t, suggested.Text("main"), "This is a Slack URL")
	assert.Contains(t, suggested.Text("pre"), `"text": "id: 7"`)

	overruled := b.resent(suggested, "transform", "")
	require.Contains(t, overruled.Text("main"), "acme.chat is added")
	assert.Contains(t, b.get(endpointsPath+"/acme.chat").Text("main"), "Its URL is Slack's")
	assert.Contains(t, b.resent(b.resent(b.get(endpointsPath+"/acme.chat/edit"))).Text("main"), "A message in Slack")
}

func TestAProfilesFormatIsShownAndKeptAndCanBeLeft(t *testing.T) {
	s := newSite(t, rootToken)
	s.apply(withTransforms + "\ntransform: v1")
	b := s.customer("acme")
	suggested := b.post("/app/add-endpoint", "url", "https://hooks.slack.com/services/T0/B0/key", "type", "*", "name", "chat")
	require.Contains(t, b.resent(suggested, "transform", "").Text("main"), "acme.chat is added")
	const edit = endpointsPath + "/acme.chat/edit"

	saved := b.resent(b.get(edit), "description", "alone")
	assert.Contains(t, saved.Text("main"), "Saved.")
	assert.Contains(t, saved.Texts("dd"), "v1")

	assert.Contains(t, b.get(edit).Texts("option"), "The event as it is, in no other format")
	b.resent(b.resent(b.get(edit), "transform", "none"))
	assert.Empty(t, must(s.engine.Endpoint(t.Context(), root, "acme.chat")).Rules.Transform)
}
