package web

import (
	"reflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/signing"
)

// verifier is the scheme that an endpoint's owner is shown how to check.
type verifier struct {
	signing.Scheme
	// IDHeader has the delivery's ID and nothing else, or is empty.
	IDHeader string
}

func verifierOf(e *v1.Endpoint) verifier {
	var schemes []signing.Scheme
	for _, message := range e.GetSignatures() {
		schemes = append(schemes, schemeOf(message))
	}
	v := verifier{Scheme: signing.Preferred(schemes)}
	v.IDHeader = e.GetIdHeader()
	if carrier, _ := v.Carrier(signing.ID); carrier.Text == signing.ID {
		v.IDHeader = carrier.Name
	}
	return v
}

// IsStandard reports whether it is Standard Webhooks, unchanged.
func (v verifier) IsStandard() bool {
	standard, _ := signing.Named(signing.Standard)
	return reflect.DeepEqual(v.Scheme, standard)
}

// OldSecret says what that does during a rotation.
func (v verifier) OldSecret() string {
	return map[signing.Rotation]string{
		signing.Both: "signs too", signing.OnlyOld: "still signs in place of the new one", signing.OnlyNew: "no longer signs, but is kept",
	}[v.Rotation]
}

// HowToRotate says what the receiver must do meanwhile.
func (v verifier) HowToRotate() string {
	return map[signing.Rotation]string{
		signing.Both: "While the old one signs too, your receiver can verify with either.",
		signing.OnlyOld: "A request has one signature, which is the old secret's for as long as that stays valid. " +
			"Have your receiver accept either secret until then.",
		signing.OnlyNew: "A request has one signature, which is the new secret's at once. Those that your receiver refuses before it has that can be resent.",
	}[v.Rotation]
}

func schemeOf(message *v1.SignatureScheme) signing.Scheme {
	scheme := signing.Scheme{
		Name: message.GetName(), Signs: message.GetSigns(), Prefix: message.GetPrefix(), Separator: message.GetSeparator(),
		Hash: signing.Hash(message.GetHash()), Encoding: signing.Encoding(message.GetEncoding()),
		Key: signing.KeyForm(message.GetKey()), Rotation: signing.Rotation(message.GetRotation()),
	}
	if message.GetUntil() != nil {
		scheme.Until = message.GetUntil().AsTime()
	}
	for _, header := range message.GetHeaders() {
		scheme.Headers = append(scheme.Headers, signing.Header{Name: header.GetName(), Text: header.GetText()})
	}
	return scheme
}
