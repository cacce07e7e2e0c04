package delivery

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Shape is what an endpoint's settings make of its requests, with no credential's value. Each attempt names the one that
// it had, so that it can be shown as it went, whatever has become of the endpoint. Its JSON is a stored format.
type Shape struct {
	Endpoint string `json:"endpoint"`
	URL      string `json:"url"`
	// Headers names the endpoint's own, and the one that its login or its OAuth 2 token goes in.
	Headers     []string           `json:"headers,omitempty"`
	Body        webhook.BodyFormat `json:"body,omitempty"`
	SvixHeaders bool               `json:"svix_headers,omitempty"`
	TokenURL    string             `json:"token_url,omitempty"`
	Contract    signing.Contract   `json:"contract,omitzero"`
	// Transform is as Revision has it, so that thousands of shapes need no copy of it each.
	Transform string `json:"transform,omitempty"`
	Revision  int64  `json:"revision,omitempty"`
	// These decide who may see how much of the URLs, and of what came from them.
	Owner      webhook.Owner  `json:"owner"`
	URLBy      tenancy.Author `json:"url_by,omitempty"`
	TokenURLBy tenancy.Author `json:"token_url_by,omitempty"`
}

// Shape is that of a request made now.
func (e *Endpoint) Shape() Shape {
	shape := e.unmaskedShape()
	shape.URL = weburl.Mask(shape.URL)
	shape.TokenURL = weburl.Origin(shape.TokenURL)
	return shape
}

func (e *Endpoint) unmaskedShape() Shape {
	headers := slices.Sorted(maps.Keys(e.Headers))
	if e.Username != "" || e.OAuth2.TokenURL != "" {
		headers = append(headers, "Authorization")
	}
	return Shape{
		Endpoint: e.Name, URL: e.URL, Headers: headers, Body: e.Rules.Body, SvixHeaders: e.Rules.SvixHeaders,
		Contract: e.Rules.Contract, Transform: e.Rules.Transform, Revision: e.Rules.Reshaping.Revision,
		TokenURL: e.OAuth2.TokenURL, Owner: e.Owner, URLBy: e.URLBy, TokenURLBy: e.TokenURLBy,
	}
}

// ShapeID is a digest of that. It is worked out for each request, so that no way of changing a setting has to
// remember it. The secret keeps anyone who reads the store from testing guesses at the URL.
func (e *Endpoint) ShapeID() webhook.ShapeID {
	digest := hmac.New(sha256.New, []byte(e.Secret))
	_ = json.NewEncoder(digest).Encode(e.unmaskedShape()) // texts and switches always encode
	const positive = 1<<63 - 1
	return webhook.ShapeID(binary.BigEndian.Uint64(digest.Sum(nil))&positive | 1)
}

// AsItWasFor is the endpoint if an attempt had its present shape, and otherwise one of which nothing is known.
func (e *Endpoint) AsItWasFor(attempt webhook.Attempt) *Endpoint {
	if attempt.Shape != e.ShapeID() {
		return &Endpoint{}
	}
	return e
}

// AsEndpoint is one whose requests have the shape, with every credential masked. It lacks its transform's Reshaping.
func (s Shape) AsEndpoint() Endpoint {
	e := Endpoint{Owner: s.Owner, URLBy: s.URLBy, TokenURLBy: s.TokenURLBy}
	e.Name = s.Endpoint
	e.URL = s.URL
	e.OAuth2.TokenURL = s.TokenURL
	e.Rules.Body = s.Body
	e.Rules.SvixHeaders = s.SvixHeaders
	e.Rules.Contract = s.Contract
	e.Rules.Transform = s.Transform
	e.Headers = map[string]webhook.Secret{}
	for _, name := range s.Headers {
		e.Headers[name] = webhook.Masked
	}
	return e
}
