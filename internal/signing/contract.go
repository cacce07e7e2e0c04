package signing

import (
	"slices"
	"strings"
)

// Contract is how a company's requests are signed and named. The zero value is the default policy's. Its JSON is a stored format.
type Contract struct {
	Signatures []Scheme `json:"signatures,omitempty"`
	UserAgent  string   `json:"user_agent,omitempty"`
	// Headers has canonical names, and no credentials.
	Headers map[string]string `json:"headers,omitempty"`
	// IDHeader and EventHeader, if set, name further headers for the delivery's ID and the event's name.
	IDHeader    string `json:"id_header,omitempty"`
	EventHeader string `json:"event_header,omitempty"`
}

var byDefault = []Scheme{row(MUTX), row(Standard)}

// AllBuiltIn has every row, the default ones first.
func AllBuiltIn() Contract {
	all := Contract{Signatures: slices.Clone(byDefault)}
	for _, name := range BuiltInNames() {
		if name != MUTX && name != Standard {
			all.Signatures = append(all.Signatures, row(name))
		}
	}
	return all
}

// AnswerHeader carries the signature of a receiver's answer. MUTX's is taken under any contract.
func (c Contract) AnswerHeader() string {
	if c.Unbranded() {
		return "X-Webhook-Signature"
	}
	return "X-MUTX-Signature"
}

func row(name string) Scheme {
	scheme, _ := Named(name)
	return scheme
}

// Schemes are those of an endpoint, which may have asked for Svix's headers too. The caller must not change them.
func (c Contract) Schemes(withSvix bool) []Scheme {
	schemes := c.Signatures
	if schemes == nil {
		schemes = byDefault
	}
	if withSvix && !slices.ContainsFunc(schemes, func(s Scheme) bool { return s.Name == Svix }) {
		return append(slices.Clip(schemes), row(Svix))
	}
	return schemes
}

// Sends reports whether it gives a header its text, whatever else has that name.
func (c Contract) Sends(header string, withSvix bool) bool {
	named := func(h Header) bool { return strings.EqualFold(h.Name, header) }
	inScheme := slices.ContainsFunc(c.Schemes(withSvix), func(s Scheme) bool { return slices.ContainsFunc(s.Headers, named) })
	return inScheme || strings.EqualFold(header, c.IDHeader) || strings.EqualFold(header, c.EventHeader)
}

// Unbranded reports whether nothing that a customer sees may name MUTX or hookgov. A scheme that is
// on its way out counts as gone, so that a delivery's body does not change at that moment.
func (c Contract) Unbranded() bool {
	return !slices.ContainsFunc(c.Schemes(false), func(s Scheme) bool { return s.Name == MUTX && s.Until.IsZero() })
}

// Source is that of its CloudEvents.
func (c Contract) Source() string {
	if c.Unbranded() {
		return "/webhooks"
	}
	return "/hookgov"
}

// TestEvent names the plain one.
func (c Contract) TestEvent() string {
	if c.Unbranded() {
		return "webhook.test"
	}
	return "hookgov.test"
}

// Agent is its User-Agent, given hookgov's own.
func (c Contract) Agent(own string) string {
	switch {
	case c.UserAgent != "":
		return c.UserAgent
	case c.Unbranded():
		return "Webhooks"
	}
	return own
}
