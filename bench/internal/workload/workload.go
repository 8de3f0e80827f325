// Package workload defines the measured workloads and how they are timed. It
// uses Orrery from outside, as a game would.
package workload

import (
	"fmt"
	"slices"
)

// Standard is the number of entities at which targets are set.
const Standard = 16_384

// Workload is one kind of work, at any number of entities.
type Workload struct {
	Name   string
	Size   int     // the number of entities at which Target holds
	Target float64 // the most that it should cost, or 0
	Setup  func(n int) Case
}

// Ratio is a workload whose cost is a share of another's, and not in floor rows.
type Ratio struct {
	Workload
	Against func(n int) Case
}

// Case is a workload that is ready to run.
type Case struct {
	Prepare func() // if set, it comes before each Run and is not timed
	Run     func()
	Check   func(runs int) error // whether that many runs had the right effect
}

// All returns the workloads that are measured in floor rows.
func All() []Workload { return slices.Concat(queries, joins, edits, states) }

func expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}
