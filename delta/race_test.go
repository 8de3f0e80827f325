//go:build race

package delta_test

// allocationsAreExact is false here, as the race detector adds allocations of its own.
const allocationsAreExact = false
