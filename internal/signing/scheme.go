// Package signing signs and verifies requests. A scheme is data, so the well-known ones and a company's own are rows of one table.
package signing

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Scheme is one way to sign a request. Its JSON is a stored format.
type Scheme struct {
	Name string `json:"name"`
	// Signs is the text under the HMAC. It has Body once, and may have ID, Event and Timestamp.
	Signs    string   `json:"signs"`
	Hash     Hash     `json:"hash"`
	Encoding Encoding `json:"encoding"`
	Key      KeyForm  `json:"key"`
	// Prefix comes before each signature, and Separator between two.
	Prefix    string   `json:"prefix,omitempty"`
	Separator string   `json:"separator,omitempty"`
	Rotation  Rotation `json:"rotation"`
	Headers   []Header `json:"headers"`
	// Until, if set, is when it stops being sent.
	Until time.Time `json:"until,omitzero"`
}

// Header is one that a scheme sends. Its Text may have Signatures, ID, Event and Timestamp.
type Header struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// The placeholders. Timestamp is in seconds since 1970.
const (
	ID         = "{id}"
	Event      = "{event}"
	Timestamp  = "{timestamp}"
	Body       = "{body}"
	Signatures = "{signatures}"
)

// Hash is that of the HMAC.
type Hash string

// The hashes.
const (
	SHA1   Hash = "sha1"
	SHA256 Hash = "sha256"
	SHA512 Hash = "sha512"
)

// Encoding is how the HMAC is written.
type Encoding string

// The encodings.
const (
	Hex    Encoding = "hex"
	Base64 Encoding = "base64"
)

// KeyForm is how a secret is read as a key.
type KeyForm string

// The forms.
const (
	TextKey KeyForm = "text"
	// StandardKey is the base64 after whsec_ or, without that prefix, the text.
	StandardKey KeyForm = "standard"
	Base64Key   KeyForm = "base64"
	HexKey      KeyForm = "hex"
)

// Rotation is which secrets sign while two are valid.
type Rotation string

// The choices. With room for one signature, the old secret keeps a receiver working that has not switched yet.
const (
	Both    Rotation = "both"
	OnlyOld Rotation = "old"
	OnlyNew Rotation = "new"
)

// The names of the rows that the code has to know.
const (
	MUTX     = "mutx"
	Standard = "standard"
	Svix     = "svix"
)

var builtIn = map[string]Scheme{
	MUTX: {
		Signs: Body, Hash: SHA256, Encoding: Hex, Key: TextKey, Prefix: "sha256=", Rotation: OnlyOld,
		Headers: []Header{
			{"X-MUTX-Signature", Signatures}, {"X-MUTX-Delivery-ID", ID},
			{"X-Webhook-Signature", Signatures}, {"X-Webhook-Delivery-Id", ID}, {"X-Webhook-Event", Event},
		},
	},
	Standard: standardUnder("webhook-"),
	Svix:     standardUnder("svix-"),
	"stripe": {
		Signs: Timestamp + "." + Body, Hash: SHA256, Encoding: Hex, Key: TextKey, Prefix: "v1=", Separator: ",", Rotation: Both,
		Headers: []Header{{"Stripe-Signature", "t=" + Timestamp + "," + Signatures}},
	},
	"github": {
		Signs: Body, Hash: SHA256, Encoding: Hex, Key: TextKey, Prefix: "sha256=", Rotation: OnlyOld,
		Headers: []Header{{"X-Hub-Signature-256", Signatures}, {"X-GitHub-Delivery", ID}, {"X-GitHub-Event", Event}},
	},
	"shopify": {
		Signs: Body, Hash: SHA256, Encoding: Base64, Key: TextKey, Rotation: OnlyOld,
		Headers: []Header{{"X-Shopify-Hmac-Sha256", Signatures}, {"X-Shopify-Webhook-Id", ID}, {"X-Shopify-Topic", Event}},
	},
}

// standardUnder is Standard Webhooks 1.0.
func standardUnder(prefix string) Scheme {
	return Scheme{
		Signs: ID + "." + Timestamp + "." + Body, Hash: SHA256, Encoding: Base64, Key: StandardKey, Prefix: "v1,", Separator: " ", Rotation: Both,
		Headers: []Header{{prefix + "signature", Signatures}, {prefix + "id", ID}, {prefix + "timestamp", Timestamp}},
	}
}

// BuiltInNames lists the rows.
func BuiltInNames() []string { return slices.Sorted(maps.Keys(builtIn)) }

// Named returns a copy of a built-in row or, for another name, the defaults of a company's own.
func Named(name string) (scheme Scheme, known bool) {
	scheme, known = builtIn[name]
	if !known {
		scheme = Scheme{Signs: Body, Hash: SHA256, Encoding: Hex, Key: TextKey, Rotation: OnlyOld}
	}
	scheme.Name = name
	scheme.Headers = slices.Clone(scheme.Headers)
	return scheme, known
}

// Carrier is the first of its headers that has a placeholder.
func (s Scheme) Carrier(placeholder string) (header Header, found bool) {
	at := slices.IndexFunc(s.Headers, func(h Header) bool { return strings.Contains(h.Text, placeholder) })
	if at < 0 {
		return header, false
	}
	return s.Headers[at], true
}

// SignsTime reports whether a receiver can refuse a request that is replayed.
func (s Scheme) SignsTime() bool { return strings.Contains(s.Signs, Timestamp) }

// Preferred is the one that a new receiver should verify: of those that last, the first that signs the time, or else the first.
func Preferred(schemes []Scheme) Scheme {
	lasting := slices.DeleteFunc(slices.Clone(schemes), func(s Scheme) bool { return !s.Until.IsZero() })
	return lasting[max(0, slices.IndexFunc(lasting, Scheme.SignsTime))]
}
