package node

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/log/tag"
)

func TestAssignColumns(t *testing.T) {
	type attributes = map[string]enumspb.IndexedValueType
	const keyword, integer = enumspb.INDEXED_VALUE_TYPE_KEYWORD, enumspb.INDEXED_VALUE_TYPE_INT

	got, err := assignColumns(map[string]string{"Keyword01": "Theirs", "Keyword03": "Old"},
		attributes{"Old": keyword, "New": keyword, "Tier": integer})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"Keyword01": "Theirs", "Keyword02": "New", "Keyword03": "Old", "Int01": "Tier"}, got)

	_, err = assignColumns(got, attributes{"Tier": keyword})
	require.ErrorContains(t, err, "Tier is registered as Int, not Keyword")

	_, err = assignColumns(got, attributes{"A": integer, "B": integer, "C": integer})
	require.ErrorContains(t, err, "no room for search attribute C")
}

func TestFatalBecomesAnError(t *testing.T) {
	l := newLogger(slog.New(slog.DiscardHandler))
	err := l.catchFatal(func() error {
		l.Fatal("no listener", tag.Error(os.ErrPermission))
		panic("Fatal returned")
	})
	require.EqualError(t, err, "no listener: permission denied")
}

func TestFatalWhileServingIsReported(t *testing.T) {
	n := &Node{logger: newLogger(slog.New(slog.DiscardHandler))}
	n.logger.serving.Store(true)
	go n.logger.Fatal("the listener closed")
	require.EqualError(t, <-n.Failed(), "the listener closed")
}

func TestOnlyRealErrorsAreLogged(t *testing.T) {
	var out strings.Builder
	l := newLogger(slog.New(slog.NewTextHandler(&out, nil)))
	l.Error("while starting")
	l.serving.Store(true)
	l.Warn("a warning")
	l.Error("a poller left", tag.Error(fmt.Errorf("poll: %w", context.Canceled)))
	require.Empty(t, out.String())

	l.Error("write failed", tag.Error(os.ErrPermission))
	require.Contains(t, out.String(), `level=ERROR msg="write failed" component=temporal error="permission denied"`)
}
