package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

// whoseContract are the flags that say how the requests to a receiver are signed.
type whoseContract struct {
	Config   string `placeholder:"FILE" predictor:"file" help:"Verify as this policy file signs; hookgov.yaml with either of the next two. Without it, by any built-in scheme."`
	Endpoint string `placeholder:"NAME" xor:"whose" help:"As it signs for this endpoint of the file's."`
	Profile  string `placeholder:"NAME" xor:"whose" help:"As it signs under this profile."`
}

func (flags whoseContract) contract() (signing.Contract, error) {
	if flags == (whoseContract{}) {
		return signing.AllBuiltIn(), nil
	}
	path := cmp.Or(flags.Config, "hookgov.yaml")
	document, err := config.LoadWithoutSecrets(path)
	if err != nil {
		return signing.Contract{}, err
	}
	e, listed := document.ByName()[flags.Endpoint]
	if flags.Endpoint != "" && !listed {
		return signing.Contract{}, fmt.Errorf("%s has no endpoint %q; for one made through the API, give its --profile", path, flags.Endpoint)
	}
	e.Profile = cmp.Or(flags.Profile, e.Profile)
	rules := document.For(e)
	rules.Signatures = rules.Schemes()
	return rules.Contract, config.CheckUnder(document.Policy, e)
}

// verifyByAny takes one good signature for enough, since during a rotation the schemes may sign with different secrets.
func verifyByAny(c signing.Contract, header http.Header, body []byte, secret webhook.Secret) (signing.Message, error) {
	sent := slices.DeleteFunc(slices.Clone(c.Signatures), func(s signing.Scheme) bool {
		carrier, _ := s.Carrier(signing.Signatures)
		return header.Get(carrier.Name) == ""
	})
	if len(sent) == 0 {
		carrier, _ := c.Signatures[0].Carrier(signing.Signatures)
		return signing.Message{}, fmt.Errorf(
			"the %s header is missing, and so is any other scheme's; for one that a profile names, give --profile", carrier.Name)
	}
	named := signing.Message{ID: header.Get(c.IDHeader), Event: header.Get(c.EventHeader)}
	var failures []error
	for _, scheme := range sent {
		message, err := scheme.Verify(header.Get, body, secret, time.Now())
		named.ID = cmp.Or(named.ID, message.ID)
		named.Event = cmp.Or(named.Event, message.Event)
		if err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) == len(sent) {
		return named, failures[0]
	}
	return named, nil
}
