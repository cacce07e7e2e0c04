// Package signature lets a receiver check that a webhook came from hookgov, and
// sign its answer. It imports only the standard library.
package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
)

// The headers that a receiver reads.
const (
	// Header carries the signature of a request, and of a signed response.
	Header = "X-MUTX-Signature"
	// DeliveryIDHeader carries an ID that is the same on every retry and redelivery.
	DeliveryIDHeader = "X-MUTX-Delivery-ID"
	// EventHeader carries the event's name. Only the copy in the body is signed.
	EventHeader = "X-Webhook-Event"
	// TestHeader is "true" on a test event, whose payload is made up, and absent from a real one.
	TestHeader = "X-Webhook-Test"
)

// The errors of [Verify].
var (
	ErrNoSecret  = errors.New("no secret to verify with; configure the endpoint's secret")
	ErrMissing   = errors.New("the " + Header + " header is missing")
	ErrMalformed = errors.New("the " + Header + " header is not " + scheme + " and 64 hex digits")
	ErrMismatch  = errors.New("the signature does not match; check the secret, and that the body is verified byte for byte")
)

const scheme = "sha256="

// Sign returns the value of [Header] for a request body. The key is the secret's
// text as it stands, any "whsec_" prefix included.
func Sign(body []byte, secret string) string {
	return scheme + hex.EncodeToString(digest(body, secret))
}

// SignResponse returns the value of [Header] for a response to an endpoint that
// sets verify_response. The ID is signed too, so that one delivery's answer
// cannot stand in for another's.
func SignResponse(deliveryID string, body []byte, secret string) string {
	return Sign(append([]byte(deliveryID+"."), body...), secret)
}

// Verify checks, in constant time, that header is the signature of body under
// one of the secrets. Pass the old and the new one during a rotation. An empty
// secret verifies nothing, so an unset variable cannot let a forgery in.
func Verify(body []byte, header string, secrets ...string) error {
	claimed, err := parse(header)
	if err != nil {
		return err
	}
	err = ErrNoSecret
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		if hmac.Equal(claimed, digest(body, secret)) {
			return nil
		}
		err = ErrMismatch
	}
	return err
}

func parse(header string) ([]byte, error) {
	if header == "" {
		return nil, ErrMissing
	}
	digits, found := strings.CutPrefix(header, scheme)
	if !found || len(digits) != hex.EncodedLen(sha256.Size) {
		return nil, ErrMalformed
	}
	claimed, err := hex.DecodeString(digits)
	if err != nil {
		return nil, ErrMalformed
	}
	return claimed, nil
}

func digest(body []byte, secret string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return mac.Sum(nil)
}
