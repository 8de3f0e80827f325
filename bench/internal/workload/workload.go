// Package workload defines the measured workloads and how they are timed. It
// uses Orrery from outside, as a game would. What it exports besides is
// shared with bench/peers, so that other libraries do the same work.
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
func All() []Workload { return slices.Concat(queries, games, joins, edits, states) }

// Expect returns an error unless got is want.
func Expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// ExpectEach returns an error unless every entity has the value that is wanted at its position.
func ExpectEach[E any, T comparable](what string, entities []E, got func(E) T, want func(i int) T) error {
	for i, e := range entities {
		if got(e) != want(i) {
			return Expect(fmt.Sprint(what, " of ", e), got(e), want(i))
		}
	}
	return nil
}

// Try runs the case a few times without timing it, and checks the result.
func (c Case) Try() error {
	const runs = 3
	for range runs {
		if c.Prepare != nil {
			c.Prepare()
		}
		c.Run()
	}
	return c.Check(runs)
}
