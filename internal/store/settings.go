package store

import (
	"encoding/json"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookgov/hookgov/internal/webhook"
)

// settingsOpener makes an endpoint's of what its row has.
type settingsOpener = func(sealed []byte) (webhook.Endpoint, error)

func (t *Tx) openSettings(sealed []byte) (settings webhook.Endpoint, err error) {
	spec, err := t.unseal(sealed)
	if err != nil {
		return settings, err
	}
	err = json.Unmarshal(spec, &settings)
	return settings, err
}

// These bound the memory of openedSettings.
const (
	mostOpened    = 16 << 10
	largestOpened = 1 << 10
)

// openedSettings are kept by their sealed bytes. Each write seals them anew, so none is ever out of date.
type openedSettings = lru.Cache[string, webhook.Endpoint]

func newOpenedSettings() *openedSettings {
	opened, _ := lru.New[string, webhook.Endpoint](mostOpened) // which fails only for a size of zero
	return opened
}

// recallSettings spares a busy endpoint's being decrypted and parsed in each transaction.
func (t *Tx) recallSettings(sealed []byte) (webhook.Endpoint, error) {
	key := string(sealed)
	if settings, known := t.opened.Get(key); known {
		return settings, nil
	}
	settings, err := t.openSettings(sealed)
	if err == nil && len(sealed) <= largestOpened {
		t.opened.Add(key, settings)
	}
	return settings, err
}
