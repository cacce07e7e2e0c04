package platform

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	pageLink    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9_ -]`)
)

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/reference/*.md"} {
		files, err := filepath.Glob(filepath.Join(rig.Root(), pattern))
		require.NoError(t, err)
		require.NotEmpty(t, files, pattern)
		for _, file := range files {
			checkLinks(t, path.Join(path.Dir(pattern), filepath.Base(file)))
		}
	}
}

func checkLinks(t *testing.T, page string) {
	for _, link := range pageLink.FindAllStringSubmatch(readProse(t, page), -1) {
		target, anchor := page, link[2]
		if link[1] != "" {
			target = path.Join(path.Dir(page), link[1])
		}
		_, err := os.Stat(filepath.Join(rig.Root(), target))
		if assert.NoError(t, err, "a link in %s", page) && anchor != "" {
			assert.Contains(t, anchorsOf(t, target), anchor, "a link from %s to %s", page, target)
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(readProse(t, page), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(found[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func readProse(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(readPage(t, page), "")
}

func readPage(t *testing.T, page string) string {
	text, err := os.ReadFile(filepath.Join(rig.Root(), page))
	require.NoError(t, err)
	return string(text)
}
