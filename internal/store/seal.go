package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/hookgov/hookgov/internal/webhook"
)

// sealer encrypts with AES-256-GCM, under the SHA-256 of the key's text. A sealed
// value is its nonce, then its ciphertext.
type sealer struct{ aead cipher.AEAD }

func newSealer(key webhook.Secret) sealer {
	sum := sha256.Sum256([]byte(key.Reveal()))
	// Neither can fail: the key is 32 bytes, and the cipher is AES.
	block, _ := aes.NewCipher(sum[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead}
}

func (s sealer) seal(plain []byte) []byte { return s.aead.Seal(nil, nil, plain, nil) }

func (s sealer) openJSON(sealed []byte, value any) error {
	plain, err := s.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return fmt.Errorf("open a sealed value: %w", err)
	}
	return json.Unmarshal(plain, value)
}
