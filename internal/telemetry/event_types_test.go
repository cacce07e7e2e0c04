package telemetry

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySoManyDeclaredTypesGetLabels(t *testing.T) {
	counters := typeCounters{labelled: map[string]bool{}}
	counters.follow(func(event string) bool { return strings.HasPrefix(event, "declared.") })
	assert.Equal(t, otherTypes, counters.label("undeclared"))
	for n := range maxTypeLabels {
		event := fmt.Sprint("declared.", n)
		assert.Equal(t, event, counters.label(event))
	}
	assert.Equal(t, otherTypes, counters.label("declared.more"))
	assert.Equal(t, "declared.0", counters.label("declared.0"))
}
