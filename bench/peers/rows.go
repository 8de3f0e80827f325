package main

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/orrery/orrery/bench/internal/workload"
	"github.com/orrery/orrery/bench/peers/internal/ark"
	"github.com/orrery/orrery/bench/peers/internal/donburi"
)

// targets has the most that a row should take of Ark's time, where that is not 1.
var targets = map[string]float64{
	"transform from the parent's, by key": 0.95,
	"transform, parents first":            0.6,
	"transform, a few changed":            0.1,
	"frame of 50 queries":                 0.6,
	"get with no key, shuffled":           1.5,
	"spawn, 2 components of 48 bytes":     0.55,
	"spawn, 6 components of 160 bytes":    0.7,
	"spawn with no bundle":                2,
	"despawn":                             0.65,
}

// The libraries, as positions in row.setups and result.nanoseconds.
const (
	ofOrrery = iota
	ofArk
	ofDonburi
)

// row is one workload, as each library does it.
type row struct {
	name    string
	target  float64
	sized   bool // false if the work has no entities
	setups  []func(n int) workload.Case
	results []result // by size; only one if the row is not sized
}

// result is the medians of a row's trials at one size.
type result struct {
	nanoseconds []float64 // for each entity
	overArk     float64
}

// rows returns the wanted workloads that Ark has a way for.
func rows(wanted *regexp.Regexp, withDonburi bool) (chosen []*row) {
	for _, w := range workload.All() {
		if ark.Workloads[w.Name] == nil || !wanted.MatchString(w.Name) {
			continue
		}
		r := &row{name: w.Name, target: cmp.Or(targets[w.Name], 1), sized: w.Size > 1}
		r.setups = append(r.setups, w.Setup, ark.Workloads[w.Name])
		if setup := donburi.Workloads[w.Name]; setup != nil && withDonburi {
			r.setups = append(r.setups, setup)
		}
		chosen = append(chosen, r)
	}
	return chosen
}

func (r *row) measure(sizes []int, trials int, budget time.Duration) error {
	if !r.sized {
		sizes = []int{1}
	}
	for _, n := range sizes {
		measured, err := r.measureAt(n, trials, budget)
		if err != nil {
			return fmt.Errorf("%s gave a wrong result with %d entities: %w", r.name, n, err)
		}
		r.results = append(r.results, measured)
	}
	return nil
}

// measureAt sets the row up afresh for each trial, as its speed also depends on where its memory falls.
func (r *row) measureAt(n, trials int, budget time.Duration) (result, error) {
	times := make([][]float64, len(r.setups))
	var ratios []float64
	for range trials {
		var stopwatches []*workload.Stopwatch
		for _, setup := range r.setups {
			stopwatches = append(stopwatches, workload.NewStopwatch(setup, n))
		}
		nanoseconds, err := workload.Race(stopwatches, budget)
		if err != nil {
			return result{}, err
		}
		for library, t := range nanoseconds {
			times[library] = append(times[library], t)
		}
		ratios = append(ratios, nanoseconds[ofOrrery]/nanoseconds[ofArk])
	}
	medians := result{overArk: workload.Median(ratios)}
	for _, t := range times {
		medians.nanoseconds = append(medians.nanoseconds, workload.Median(t))
	}
	return medians, nil
}

// middle returns the result at the middle size.
func (r *row) middle() result { return r.results[len(r.results)/2] }
