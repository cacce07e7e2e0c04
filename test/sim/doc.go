// Package sim runs the real engine, dispatcher, rules, activities and SQLite store through weeks of a made-up
// company's life, on a clock that jumps to the next thing due. Package promises then judges what the outside saw.
//
// A seed decides everything, so any failure repeats exactly. That rests on three things:
//
//   - Time is that of a testing/synctest bubble, and crypto/rand is seeded.
//   - One goroutine moves at a time. Wherever the product's goroutines meet the outside, they wait for the clock's word.
//   - The loops that a process runs several times a second are stepped only when a time in the store has come.
package sim
