package healthpage

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPanicInAReadFailsOnlyThePage(t *testing.T) {
	require.ErrorContains(t, inParallel(func() error { return nil }, func() error { panic("no such row") }), "panic: no such row")
}
