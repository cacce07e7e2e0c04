//go:build integration && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// payload is 1 KiB.
var payload = order(1024)

// order is a shop's, with as many items as fit in a size. Its keys and its links repeat, and its IDs and figures do not.
// Of 8 KB it compresses about as GitHub's example payloads do, and of 1 KiB to a half.
func order(size int) string {
	chance := rand.New(rand.NewPCG(1, 1))
	id := func() string { return fmt.Sprintf("%016x", chance.Uint64()) }
	text := fmt.Sprintf(`{"id":"ord_%s","status":"paid","currency":"EUR","created_at":"2026-03-14T09:26:53Z",`+
		`"customer":{"id":"cus_%s","locale":"en-GB","tax_exempt":false},"items":[`, id(), id())
	var items []string
	const end = `],"note":""}`
	for {
		product := id()
		item := fmt.Sprintf(`{"id":"itm_%s","product":"prd_%s","url":"https://shop.example/products/prd_%[2]s",`+
			`"quantity":%d,"unit_amount":%d,"tax_rate":0.2,"shipped":%t,"discount":null}`,
			id(), product, 1+chance.IntN(9), chance.IntN(100_000), chance.IntN(2) == 0)
		left := size - len(text) - len(strings.Join(items, ",")) - len(end)
		if len(item) >= left {
			return text + strings.Join(items, ",") + `],"note":"` + strings.Repeat("-", left) + `"}`
		}
		items = append(items, item)
	}
}
