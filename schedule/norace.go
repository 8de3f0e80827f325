//go:build !race

package schedule

const alwaysShare = false
