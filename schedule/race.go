//go:build race

package schedule

// Under the race detector even light systems run at once, so that it sees them.
const alwaysShare = true
