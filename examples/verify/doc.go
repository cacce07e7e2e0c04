// Package verify holds verification in Node and Python, and the test that runs
// it as docs/receiving.md shows it.
package verify
