package sender

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

func (s *Sender) setHeaders(post *http.Request, request Request, secrets []webhook.Secret, now time.Time) {
	header, endpoint := post.Header, request.Endpoint
	header.Set("User-Agent", s.userAgent)
	for name, value := range endpoint.Headers {
		header.Set(name, value.Reveal())
	}
	if endpoint.Username != "" {
		post.SetBasicAuth(endpoint.Username, endpoint.Password.Reveal())
	}
	header.Set("Content-Type", request.Settings.Body.ContentType())
	header.Set("Accept-Encoding", "identity") // to say nothing is to accept any
	propagation.TraceContext{}.Inject(post.Context(), propagation.HeaderCarrier(header))

	// Not Set, which would respell the names that receivers know.
	id := []string{string(request.DeliveryID)}
	signed := []string{"sha256=" + hex.EncodeToString(digest([]byte(secrets[0]), "", request.Body))}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	header[signature.Header] = signed
	header[signature.DeliveryIDHeader] = id
	header[signature.EventHeader] = []string{request.Event}
	header["X-Webhook-Signature"] = signed
	header["X-Webhook-Delivery-Id"] = id
	header["webhook-id"] = id
	header["webhook-timestamp"] = []string{timestamp}
	header["webhook-signature"] = []string{standardSignatures(request, timestamp, secrets)}
	if request.Test {
		header.Set(signature.TestHeader, "true")
	}
	if request.Settings.SvixHeaders {
		for _, name := range []string{"id", "timestamp", "signature"} {
			header.Del("svix-" + name) // in case the endpoint's own headers have it
			header["svix-"+name] = header["webhook-"+name]
		}
	}
}

// Headers returns those that a request has when it is signed at a time, with the signatures masked. So is a zero time.
func (request Request) Headers(signedAt time.Time) map[string]string {
	post := &http.Request{Header: http.Header{}}
	request.Body = nil // whose signature is not wanted
	new(Sender).setHeaders(post, request, []webhook.Secret{""}, signedAt)
	headers := map[string]string{}
	for name, values := range post.Header {
		switch lower := strings.ToLower(name); {
		case lower == "authorization", strings.HasSuffix(lower, "-signature"), strings.HasSuffix(lower, "-timestamp") && signedAt.IsZero():
			headers[name] = webhook.Masked
		case values[0] != "":
			headers[name] = values[0]
		}
	}
	return headers
}

// standardSignatures follows Standard Webhooks 1.0.
func standardSignatures(request Request, timestamp string, secrets []webhook.Secret) string {
	signatures := make([]string, len(secrets))
	for i, secret := range secrets {
		sum := digest(standardKey(secret), string(request.DeliveryID)+"."+timestamp+".", request.Body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(sum)
	}
	return strings.Join(signatures, " ")
}

// digest is the HMAC of a prefix and the body, which it does not copy.
func digest(key []byte, prefix string, body webhook.Body) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	for _, piece := range body {
		mac.Write(piece)
	}
	return mac.Sum(nil)
}

func standardKey(secret webhook.Secret) []byte {
	if encoded, found := strings.CutPrefix(secret.Reveal(), "whsec_"); found {
		if key, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return key
		}
	}
	return []byte(secret)
}
