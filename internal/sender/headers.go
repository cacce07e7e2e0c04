package sender

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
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
	header.Set("Content-Type", "application/json")
	propagation.TraceContext{}.Inject(post.Context(), propagation.HeaderCarrier(header))

	// Not Set, which would respell the names that receivers know.
	id := []string{string(request.DeliveryID)}
	signed := []string{signature.Sign(request.Body, secrets[0].Reveal())}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	header[signature.Header] = signed
	header[signature.DeliveryIDHeader] = id
	header[signature.EventHeader] = []string{request.Event}
	header["X-Webhook-Signature"] = signed
	header["X-Webhook-Delivery-Id"] = id
	header["webhook-id"] = id
	header["webhook-timestamp"] = []string{timestamp}
	header["webhook-signature"] = []string{standardSignatures(request, timestamp, secrets)}
}

// standardSignatures follows Standard Webhooks 1.0.
func standardSignatures(request Request, timestamp string, secrets []webhook.Secret) string {
	signatures := make([]string, len(secrets))
	for i, secret := range secrets {
		mac := hmac.New(sha256.New, standardKey(secret))
		mac.Write([]byte(string(request.DeliveryID) + "." + timestamp + "."))
		mac.Write(request.Body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return strings.Join(signatures, " ")
}

func standardKey(secret webhook.Secret) []byte {
	if encoded, found := strings.CutPrefix(secret.Reveal(), "whsec_"); found {
		if key, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return key
		}
	}
	return []byte(secret)
}
