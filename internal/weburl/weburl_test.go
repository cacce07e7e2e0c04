package weburl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMask(t *testing.T) {
	assert.Equal(t, "https://example.com/p?k=********&********", Mask("https://u:hush@example.com/p?k=hush&hush#hush"))
	assert.Equal(t, "https://bücher.test/a%2Fb/é", Mask("https://bücher.test/a%2Fb/é"))
}
