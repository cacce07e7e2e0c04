package webhook

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Token is a bearer token without its secret.
type Token struct {
	Caller
	// Hash is HashToken of the secret.
	Hash string
	// ExpiresAt is zero for one that lasts until it is revoked.
	CreatedAt, ExpiresAt, RevokedAt time.Time
	// UsedAt and UsedFrom tell of its last use, to within a minute.
	UsedAt   time.Time
	UsedFrom string
}

// Live reports whether it is neither revoked nor expired.
func (t Token) Live(now time.Time) bool {
	return t.RevokedAt.IsZero() && (t.ExpiresAt.IsZero() || now.Before(t.ExpiresAt))
}

// HashToken is a plain hash, since a token is too random to guess.
func HashToken(secret Secret) string {
	sum := sha256.Sum256([]byte(secret.Reveal()))
	return hex.EncodeToString(sum[:])
}
