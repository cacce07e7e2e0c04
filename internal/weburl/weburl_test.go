package weburl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMask(t *testing.T) {
	assert.Equal(t, "https://example.com/p?k=********&********", Mask("https://u:hush@example.com/p?k=hush&hush#hush"))
	assert.Equal(t, "https://bücher.test/a%2Fb/é", Mask("https://bücher.test/a%2Fb/é"))
}

func TestWhichURLsLookInternal(t *testing.T) {
	for host, want := range map[string]bool{
		"10.1.2.3": true, "100.64.0.1:8080": true, "[::ffff:127.0.0.1]": true, "[fd00::1]": true, "billing": true, "relay.prod.SVC": true, "db.internal.": true,
		"8.8.8.8": false, "[2606:4700::1]": false, "example.com:8443": false, "internal.example.com": false,
	} {
		assert.Equal(t, want, LooksInternal("https://"+host+"/hooks"), host)
	}
}
