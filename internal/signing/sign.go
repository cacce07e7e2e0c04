package signing

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Message is what a scheme can sign of a request.
type Message struct {
	ID, Event, Timestamp string
	Body                 webhook.Body
}

// TimestampOf is a time as a request has it.
func TimestampOf(at time.Time) string { return strconv.FormatInt(at.Unix(), 10) }

var hashes = map[Hash]func() hash.Hash{SHA1: sha1.New, SHA256: sha256.New, SHA512: sha512.New}

// Sign returns what stands for Signatures, given the secrets in force with the oldest first.
func (s Scheme) Sign(m Message, secrets []webhook.Secret) string {
	switch {
	case s.Rotation == OnlyNew:
		return s.signWith(m, secrets[len(secrets)-1])
	case s.Rotation == OnlyOld, len(secrets) == 1:
		return s.signWith(m, secrets[0])
	}
	return s.signWith(m, secrets[0]) + s.Separator + s.signWith(m, secrets[1])
}

// signWith does not copy the body.
func (s Scheme) signWith(m Message, secret webhook.Secret) string {
	key, _ := s.Key.Read(secret) // one that a later policy cannot read signs as its text, since nothing leaves unsigned
	before, after, _ := strings.Cut(s.Signs, Body)
	mac := hmac.New(hashes[s.Hash], key)
	mac.Write([]byte(m.Fill(before, "")))
	for _, piece := range m.Body {
		mac.Write(piece)
	}
	mac.Write([]byte(m.Fill(after, "")))
	if s.Encoding == Base64 {
		return s.Prefix + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return s.Prefix + hex.EncodeToString(mac.Sum(nil))
}

// Read returns a secret's key or else, with the reason, its text.
func (k KeyForm) Read(secret webhook.Secret) (key []byte, err error) {
	text := secret.Reveal()
	encoded, prefixed := strings.CutPrefix(text, "whsec_")
	var complaint string
	switch {
	case k == StandardKey && prefixed:
		key, err = base64.StdEncoding.DecodeString(encoded)
		complaint = "begins with whsec_, but the rest is not base64; copy it whole, with any = at its end"
	case k == Base64Key:
		key, err = base64.StdEncoding.DecodeString(encoded)
		complaint = "is not base64, as its signature needs; copy it whole, with any = at its end"
	case k == HexKey:
		key, err = hex.DecodeString(text)
		complaint = "is not pairs of hex digits, as its signature needs; copy it whole"
	default:
		return []byte(text), nil
	}
	if err != nil || len(key) == 0 {
		return []byte(text), errors.New(complaint)
	}
	return key, nil
}

// NewSecret makes one that each of some schemes can read.
func NewSecret(schemes []Scheme) webhook.Secret {
	secret := webhook.NewSigningSecret()
	if !slices.ContainsFunc(schemes, func(s Scheme) bool { return s.Key == HexKey || s.Key == Base64Key }) {
		return secret
	}
	key, _ := StandardKey.Read(secret)
	return webhook.Secret(hex.EncodeToString(key)) // whose 64 digits are base64 too
}

// Parts takes a text apart into its placeholders and what stands between them.
func Parts(text string) (parts []string) {
	for text != "" {
		part := firstPart(text)
		parts = append(parts, part)
		text = text[len(part):]
	}
	return parts
}

func firstPart(text string) string {
	switch open := strings.IndexByte(text, '{'); {
	case open < 0:
		return text
	case open > 0:
		return text[:open]
	}
	if end := strings.IndexByte(text, '}'); end > 0 {
		return text[:end+1]
	}
	return text
}

// Fill puts values in a text's placeholders. What looks like one within a value stays as it is.
func (m Message) Fill(text, signatures string) (filled string) {
	for text != "" {
		part := firstPart(text)
		text = text[len(part):]
		if value := m.valueOf(part); value != nil {
			part = *value
		} else if part == Signatures {
			part = signatures
		}
		filled += part
	}
	return filled
}

func (m *Message) valueOf(placeholder string) *string {
	switch placeholder {
	case ID:
		return &m.ID
	case Event:
		return &m.Event
	case Timestamp:
		return &m.Timestamp
	}
	return nil
}

// Pattern matches a header's value, with a group for each of the placeholders that it returns. Go, JavaScript and Python read it alike.
func (h Header) Pattern() (pattern string, placeholders []string) {
	for _, part := range Parts(h.Text) {
		switch part {
		case Timestamp:
			pattern += "([0-9]+)"
		case ID, Event, Signatures:
			pattern += "(.+?)"
		default:
			pattern += regexp.QuoteMeta(part)
			continue
		}
		placeholders = append(placeholders, part)
	}
	return "^" + pattern + "$", placeholders
}

// Tolerance is how far a signed time may be from the receiver's own.
const Tolerance = 5 * time.Minute

// Verify checks a request as a receiver would, and returns what its headers say.
func (s Scheme) Verify(header func(name string) string, body []byte, secret webhook.Secret, now time.Time) (Message, error) {
	m := Message{Body: webhook.Body{body}}
	var claimed string
	for _, h := range slices.Backward(s.Headers) { // so that the first to have a value gives it
		pattern, placeholders := h.Pattern()
		for n, value := range groupsOf(pattern, header(h.Name)) {
			if placeholders[n] == Signatures {
				claimed = value
			} else {
				*m.valueOf(placeholders[n]) = value
			}
		}
	}
	if carrier, _ := s.Carrier(Signatures); claimed == "" {
		return m, errors.New("the " + carrier.Name + " header is missing, or is not " + carrier.Text)
	}
	claims := []string{claimed}
	if s.Separator != "" {
		claims = strings.Split(claimed, s.Separator)
	}
	expected := []byte(s.signWith(m, secret))
	if !slices.ContainsFunc(claims, func(claim string) bool { return hmac.Equal([]byte(claim), expected) }) {
		return m, errors.New("the signature does not match; check the secret, and that the body is verified byte for byte")
	}
	if seconds, _ := strconv.ParseInt(m.Timestamp, 10, 64); s.SignsTime() && now.Sub(time.Unix(seconds, 0)).Abs() > Tolerance {
		return m, errors.New("the signed time is not within five minutes of now; check both clocks")
	}
	return m, nil
}

func groupsOf(pattern, text string) []string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	return match[1:]
}
