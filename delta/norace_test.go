//go:build !race

package delta_test

const allocationsAreExact = true
