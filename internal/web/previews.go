package web

import (
	"cmp"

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

func (v *visit) formatOptions() ([]option, error) {
	listed, err := v.config().ListTransforms(v.ctx, &v1.ListTransformsRequest{})
	if err != nil {
		return nil, err
	}
	options := []option{{"", "The usual format"}}
	offered := v.Typed("transform") == ""
	for _, t := range listed.GetTransforms() {
		label := cmp.Or(t.GetDescription(), t.GetName())
		if !t.GetBuiltIn() && t.GetDescription() != "" {
			label = t.GetName() + ": " + label
		}
		options = append(options, option{t.GetName(), label})
		offered = offered || t.GetName() == v.Typed("transform")
	}
	if !offered { // or saving any other field would change it
		options = append(options, option{v.Typed("transform"), v.Typed("transform")})
	}
	return options, nil
}

// suggestFormat chooses a chat's for its URL, once, so that the reader may still choose another.
func (v *visit) suggestFormat() (service string) {
	chat := transform.Suggest(v.Typed("url"))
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
	suggested := v.suggestFormat()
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
