// Package platform tests the built binary as producers, receivers and their
// operators use it from day to day.
package platform
