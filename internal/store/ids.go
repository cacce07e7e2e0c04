package store

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"github.com/google/uuid"
)

// NewID returns a version 7 UUID that sorts by the given time, to the microsecond.
func NewID(at time.Time) string {
	id := timePrefix(at)
	_, _ = rand.Read(id[8:]) // documented never to fail
	id[8] = id[8]&0x3f | 0x80
	return id.String()
}

// FirstID sorts before every ID made at or after the time, and after all others.
func FirstID(at time.Time) string { return timePrefix(at).String() }

func timePrefix(at time.Time) (id uuid.UUID) {
	micros := uint64(max(0, at.UnixMicro()))
	binary.BigEndian.PutUint64(id[:], micros/1000<<16|0x7000|micros%1000*4096/1000)
	return id
}

// TimeOf undoes timePrefix.
func TimeOf(id string) time.Time {
	parsed, _ := uuid.Parse(id) // as every stored one does
	prefix := binary.BigEndian.Uint64(parsed[:])
	return time.UnixMicro(int64(prefix>>16*1000 + (prefix&0xfff*1000+4095)/4096)).UTC()
}
