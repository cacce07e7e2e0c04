package cli

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func afterNoon(d time.Duration) *timestamppb.Timestamp { return timestamppb.New(noon.Add(d)) }

func TestParseMoment(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-02T15:04:05Z":      "2026-01-02T15:04:05Z",
		"2026-01-02t15:04:05+02:00": "2026-01-02T13:04:05Z",
		"2026-01-02":                "2026-01-02T00:00:00Z",
		"90m":                       "2026-03-10T10:30:00Z",
		"7D":                        "2026-03-03T12:00:00Z",
		"2h ago":                    "2026-03-10T10:00:00Z",
	} {
		got, err := parseMoment(text, noon)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.UTC().Format(time.RFC3339), text)
	}
	for _, text := range []string{"", "yesterday", "2026-01-02T15:04:05", "2026-02-30", "-1h", "2026"} {
		_, err := parseMoment(text, noon)
		assert.ErrorContains(t, err, "is not a time", text)
	}
}

func TestStatusSpellings(t *testing.T) {
	for _, text := range []string{"failed", "Failed", "DELIVERY_FAILED", "delivery_status_failed"} {
		var status enumValue[v1.DeliveryStatus]
		require.NoError(t, status.UnmarshalText([]byte(text)))
		assert.Equal(t, v1.DeliveryStatus_DELIVERY_STATUS_FAILED, status.value)
	}
	assert.Error(t, new(enumValue[v1.DeliveryStatus]).UnmarshalText([]byte("unspecified")))
	assert.Equal(t, "half-open", word(v1.CircuitState_CIRCUIT_STATE_HALF_OPEN))
}

func TestRelative(t *testing.T) {
	for gap, want := range map[time.Duration]string{
		200 * time.Millisecond:           "now",
		90 * time.Second:                 "in 1m30s",
		-12*time.Minute - 20*time.Second: "12m ago",
		-100 * time.Hour:                 "4d ago",
	} {
		assert.Equal(t, want, relative(afterNoon(gap), noon))
	}
}

func TestAttainmentNeverRoundsUpToPerfect(t *testing.T) {
	assert.Equal(t, "99.99%", percent(999_999, 1_000_000))
	assert.Equal(t, "100.00%", percent(3, 3))
	assert.Equal(t, "0.00%", percent(0, 3))
	assert.Empty(t, percent(0, 0))
}

func TestJSONIsInertAndKeepsItsValue(t *testing.T) {
	var out screen
	text := hostile + "é\U000e0001<&>"
	(&console{stdout: &out}).printJSON(&v1.Delivery{Event: text})
	assert.Regexp(t, `^[ -~é]+\n$`, out.String())
	var got map[string]any
	require.NoError(t, json.Unmarshal([]byte(out.String()), &got))
	assert.Equal(t, text, got["event"])
	assert.Equal(t, false, got["sla_breached"])
}
