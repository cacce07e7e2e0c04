// Package chaos holds a fleet of real processes to the promises in
// docs/guarantees.md, while it kills, freezes and cuts off their parts.
//
// A run only gathers records. The checker, a pure function of them, judges it.
package chaos
