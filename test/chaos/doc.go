// Package chaos holds a fleet of real processes to the promises in
// docs/guarantees.md, while it kills, freezes and cuts off their parts.
//
// A run only gathers records. Package promises judges them, as it does the simulator's.
package chaos
