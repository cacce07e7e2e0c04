package web

import (
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Overlaps are the choices of a rotation.
func (*visit) Overlaps() []option {
	return []option{
		{"24h", "Stays valid for 24 hours"},
		{"1h", "Stays valid for 1 hour"},
		{"7d", "Stays valid for 7 days"},
		{"0s", "Stops at once, because it has leaked"},
	}
}

func (v *visit) showRotate() error { return v.confirm("Rotate the secret of "+v.name(), "rotate.html") }

func (v *visit) rotate() error {
	overlap, err := webhook.ParseDuration(v.Typed("overlap"))
	if err != nil {
		return webhook.Reject(webhook.Invalid, "overlap", "has no choice; make one")
	}
	request := &v1.RotateSecretRequest{Name: v.name(), Overlap: durationpb.New(overlap), ReplaceUnused: v.typed.Has("replace-unused")}
	rotated, err := v.endpoints().RotateSecret(v.ctx, request)
	if err != nil {
		return err
	}
	return v.reveal(v.name()+" has a new secret", rotated.GetEndpoint(), rotated.GetSecret())
}

func (v *visit) finishRotation() error {
	_, err := v.endpoints().FinishRotation(v.ctx, &v1.FinishRotationRequest{Name: v.name()})
	return v.goTo(v.here(), "The old secret no longer signs.", err)
}

// reveal answers the form itself. A redirect would have to carry the secret, or store it.
func (v *visit) reveal(title string, endpoint *v1.Endpoint, secret string) error {
	return v.render(title, "secret.html", struct {
		*visit
		Endpoint *v1.Endpoint
		Secret   string
	}{v, endpoint, secret})
}
