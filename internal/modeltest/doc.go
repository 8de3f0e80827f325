// Package modeltest holds one test: a plain map-based model and real groups take
// the same random operations, and must agree on every query, log and event.
//
// Package sim, below it, does the same for a whole game with a server and clients.
//
// The seed is fixed. To search further:
//
//	go test ./internal/modeltest -rapid.seed 0 -rapid.checks 2000
package modeltest
