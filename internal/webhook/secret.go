package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
)

// Masked stands wherever a secret would be shown.
const Masked = "********"

// Secret is text that masks itself under every fmt verb and in logs. It does
// encode as JSON, which is how the store seals it: never put one in a type that
// a workflow or an activity takes or returns.
type Secret string

// NewSigningSecret makes a secret in the Standard Webhooks form.
func NewSigningSecret() Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	return Secret("whsec_" + base64.StdEncoding.EncodeToString(key))
}

// Reveal returns the text itself.
func (s Secret) Reveal() string { return string(s) }

// Mask returns Masked, or nothing for no secret.
func (s Secret) Mask() Secret {
	if s == "" {
		return ""
	}
	return Masked
}

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Masked) }

// LogValue implements slog.LogValuer.
func (Secret) LogValue() slog.Value { return slog.StringValue(Masked) }
