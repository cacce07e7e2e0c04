package service

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheOldestTemporal(t *testing.T) {
	for _, version := range []string{"1.9.2", "1.24.3", "1.24.0-m3.1"} {
		assert.ErrorContains(t, checkVersion(version), "version "+version+", and hookgov needs 1.25.0")
	}
	for _, version := range []string{"1.25.0", "1.25.0-115.2", "1.100.0", "2.0.0", "", "unknown"} {
		assert.NoError(t, checkVersion(version), version)
	}
}
