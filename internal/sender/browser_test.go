//go:build integration

package sender

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChromiumAgreesOnEachURL(t *testing.T) {
	var given []string
	for _, c := range browserCases {
		given = append(given, "http://"+c.host+c.path)
	}
	list, err := json.Marshal(given)
	require.NoError(t, err)
	page := filepath.Join(t.TempDir(), "urls.html")
	script := fmt.Sprintf(`<meta charset="utf-8"><body><script>document.body.append(%s.map(url => " " + new URL(url).href + " ").join(""))</script>`, list)
	require.NoError(t, os.WriteFile(page, []byte(script), 0o600))

	shown, err := exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir="+t.TempDir(), "--dump-dom", "file://"+page).Output()
	require.NoError(t, err)
	for _, c := range browserCases {
		assert.Contains(t, html.UnescapeString(string(shown)), " http://"+c.sentHost+c.sentPath+" ")
	}
}
