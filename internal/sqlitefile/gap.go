package sqlitefile

import (
	"encoding/binary"
	"slices"
)

// The kinds of b-tree page, by their first byte. Every other page of a file under 128 GB begins with 0 or 1, but
// for the first and the pointer maps, which are never a table's.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13
)

// ZeroGap clears the unused space between a b-tree page's cell pointers and its cells, as SQLite's file
// format lays them out, and reports whether any byte was there. It leaves other pages alone.
func ZeroGap(page []byte) bool {
	header := 8
	switch page[0] {
	case indexInterior, tableInterior:
		header += 4
	case indexLeaf, tableLeaf:
	default:
		return false
	}
	from, to := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if from >= to || to > len(page) || !slices.ContainsFunc(page[from:to], func(b byte) bool { return b != 0 }) {
		return false
	}
	clear(page[from:to])
	return true
}
