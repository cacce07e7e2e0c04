package web

import (
	"cmp"
	"slices"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/transform"
)

// This file is the choice of a transform in an endpoint's form, whose result is shown before it is saved.

// preview is what the form comes back with.
type preview struct {
	Examples []*v1.TransformPreview
	// Suggested names the chat service whose URL has brought it back, if one has.
	Suggested string
}

// formatOptions takes nil for an endpoint that is being added.
func (v *visit) formatOptions(stored *v1.Endpoint) ([]option, error) {
	listed, err := v.config().ListTransforms(v.ctx, &v1.ListTransformsRequest{})
	if err != nil {
		return nil, err
	}
	options := []option{{"", "The usual format"}}
	inherits := stored.GetTransform() == "" && stored.GetTransformInForce() != ""
	if inherits || stored.GetTransform() == policy.NoTransform {
		options = append(options, option{policy.NoTransform, "The event as it is, in no other format"})
	}
	for _, t := range listed.GetTransforms() {
		label := cmp.Or(t.GetDescription(), t.GetName())
		if !t.GetBuiltIn() && t.GetDescription() != "" {
			label = t.GetName() + ": " + label
		}
		options = append(options, option{t.GetName(), label})
	}
	offered := slices.ContainsFunc(options, func(o option) bool { return o.Value == v.Typed("transform") })
	if !offered { // or saving any other field would change it
		options = append(options, option{v.Typed("transform"), v.Typed("transform")})
	}
	return options, nil
}

// chatCalledFor asks the API about a URL that stays, since its endpoint's body may be made for that chat already.
func (v *visit) chatCalledFor(stored *v1.Endpoint) (string, error) {
	if stored == nil || v.Typed("url") != stored.GetUrl() {
		return transform.Suggest(v.Typed("url")), nil
	}
	found, err := v.endpoints().GetEndpoint(v.ctx, &v1.GetEndpointRequest{Name: stored.GetName(), IncludeHealth: true})
	return found.GetHealth().GetSuggestedTransform(), err
}

// suggestFormat chooses a chat's for its URL, once, so that the reader may still choose another.
func (v *visit) suggestFormat(chat string) (service string) {
	usual := v.Typed("transform") == "" || v.Typed("transform") == policy.NoTransform
	if chat == "" || chat == v.Typed("suggested") || !usual && transform.ChatName(v.Typed("transform")) == "" {
		return ""
	}
	v.typed.Set("suggested", chat)
	if chat == v.Typed("transform") {
		return ""
	}
	v.typed.Set("transform", chat)
	return transform.ChatName(chat)
}

// previewsFirst shows the form again in place of saving it, if that is asked for or its format has yet to be seen. It reports whether it has.
func (v *visit) previewsFirst(given, stored *v1.Endpoint) (bool, error) {
	chat, err := v.chatCalledFor(stored)
	if err != nil {
		return true, err
	}
	suggested := v.suggestFormat(chat)
	chosen := v.Typed("transform")
	seen := chosen == stored.GetTransform() || v.typed.Has("previewed") && chosen == v.Typed("previewed")
	if seen && suggested == "" && v.Typed("do") != "preview" {
		return false, nil
	}
	previewed, err := v.config().PreviewTransform(v.ctx, &v1.PreviewTransformRequest{
		Transform: chosen, Events: given.GetEvents(), Endpoint: stored.GetName(), Tenant: given.GetTenant(),
	})
	if err != nil {
		return true, err
	}
	v.typed.Set("previewed", chosen)
	return true, v.renderForm(stored, &preview{previewed.GetPreviews(), suggested})
}
