package apiserver

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnEventInABatchHasTheLimitOfOneAlone(t *testing.T) {
	const start, end = `{"specversion":"1.0","id":"7","source":"/shop","type":"e","dropped":"`, `"}`
	ofSize := func(size int) string { return start + strings.Repeat("x", size-len(start+end)) + end }
	_, err := cloudEventsBatch.decode([]byte("[" + ofSize(maxEventRequestBytes) + "," + ofSize(maxEventRequestBytes+1) + "]"))
	assert.ErrorContains(t, err, "events[1]: is over the limit of 2 MiB")
}
