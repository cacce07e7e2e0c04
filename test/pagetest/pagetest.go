// Package pagetest reads HTML, for the tests of the web app's pages.
package pagetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
)

// Element is a page, or a part of one.
type Element struct{ *html.Node }

// Parse reads a page.
func Parse(tb testing.TB, document string) Element {
	root, err := html.Parse(strings.NewReader(document))
	require.NoError(tb, err)
	return Element{root}
}

// All follows a path of tags and .classes, each inside the one before.
func (e Element) All(path string) (found []Element) {
	first, rest, _ := strings.Cut(path, " ")
	for node := range e.Descendants() {
		inner := Element{node}
		class, byClass := strings.CutPrefix(first, ".")
		if node.Type != html.ElementNode || node.Data != first && (!byClass || !slices.Contains(strings.Fields(inner.Attr("class")), class)) {
			continue
		}
		if rest == "" {
			found = append(found, inner)
		} else {
			found = append(found, inner.All(rest)...)
		}
	}
	return found
}

// Attr is empty for one that it does not have.
func (e Element) Attr(name string) string {
	for _, attribute := range e.Node.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}

// Texts is the text of each element on a path, with its white space collapsed.
func (e Element) Texts(path string) (texts []string) {
	for _, found := range e.All(path) {
		var text strings.Builder
		for node := range found.Descendants() {
			if node.Type == html.TextNode {
				text.WriteString(node.Data)
			}
		}
		texts = append(texts, strings.Join(strings.Fields(text.String()), " "))
	}
	return texts
}

// Text is Texts, one on each line.
func (e Element) Text(path string) string { return strings.Join(e.Texts(path), "\n") }

// Link is where the first link that has a text leads, or empty.
func (e Element) Link(text string) string {
	if at := slices.IndexFunc(e.Texts("a"), func(label string) bool { return strings.Contains(label, text) }); at >= 0 {
		return e.All("a")[at].Attr("href")
	}
	return ""
}

// Has reports whether it has an attribute, which may be empty.
func (e Element) Has(name string) bool {
	return slices.ContainsFunc(e.Node.Attr, func(attribute html.Attribute) bool { return attribute.Key == name })
}
