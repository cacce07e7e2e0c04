package rig

import (
	"encoding/base64"
	"math/rand/v2"
)

// Noise is a JSON string of so many bytes, of which compression saves only a quarter.
func Noise(size int) string {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random) // which never fails
	return `"` + base64.StdEncoding.EncodeToString(random)[:size-2] + `"`
}
