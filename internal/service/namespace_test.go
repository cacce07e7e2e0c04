package service

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestTheOldestTemporal(t *testing.T) {
	for _, version := range []string{"1.9.2", "1.24.3", "1.24.0-m3.1"} {
		assert.ErrorContains(t, checkVersion(version), "version "+version+", and hookgov needs 1.25.0")
	}
	for _, version := range []string{"1.25.0", "1.25.0-115.2", "1.100.0", "2.0.0", "", "unknown"} {
		assert.NoError(t, checkVersion(version), version)
	}
}

func TestTemporalCloudIsNotAskedToKeepMoreThanItCan(t *testing.T) {
	const day = webhook.Day
	assert.Contains(t, mendRetention("temporal.internal:7233", "hooks", day, 365*day), "namespace update --address temporal.internal:7233 --namespace hooks --retention 365d")
	assert.Contains(t, mendRetention("hooks.a1b2c.tmprl.cloud:7233", "hooks.a1b2c", day, 30*day), "--namespace hooks.a1b2c --retention-days 30")
	assert.Contains(t, mendRetention("us-east-1.aws.api.temporal.io:7233", "hooks.a1b2c", day, 365*day), "--retention-days 90")
	assert.NotContains(t, mendRetention("hooks.a1b2c.tmprl.cloud:7233", "hooks.a1b2c", 90*day, 365*day), "run:")
}
