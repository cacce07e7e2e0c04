package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"

	"github.com/hookgov/hookgov/internal/webhook"
)

// ErrWrongKey is the error of a process whose key is not the one that sealed the store.
var ErrWrongKey = errors.New("the encryption key is not the one that sealed this store's secrets")

// sealer encrypts with AES-256-GCM, under the SHA-256 of the key's text. A sealed
// value is its nonce, then its ciphertext.
type sealer struct {
	key  webhook.Secret
	aead cipher.AEAD
}

func newSealer(key webhook.Secret) sealer {
	sum := sha256.Sum256([]byte(key.Reveal()))
	// Neither can fail: the key is 32 bytes, and the cipher is AES.
	block, _ := aes.NewCipher(sum[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{key, aead}
}

func (s sealer) seal(plain []byte) []byte { return s.aead.Seal(nil, nil, plain, nil) }

// keyring has the key that a process was started with, and those that rotations have shown it since.
type keyring struct {
	mutex sync.RWMutex
	// known has the latest first.
	known []sealer
}

func (k *keyring) learn(key webhook.Secret) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if !slices.ContainsFunc(k.known, func(s sealer) bool { return s.key == key }) {
		k.known = slices.Insert(k.known, 0, newSealer(key))
	}
}

// open also says which key it took.
func (k *keyring) open(sealed []byte) (plain []byte, by sealer, err error) {
	k.mutex.RLock()
	defer k.mutex.RUnlock()
	for _, s := range k.known {
		if plain, err := s.aead.Open(nil, nil, sealed, nil); err == nil {
			return plain, s, nil
		}
	}
	return nil, sealer{}, ErrWrongKey
}
