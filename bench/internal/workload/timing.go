package workload

import (
	"errors"
	"runtime"
	"slices"
	"time"
)

// Stopwatch times a workload in samples that are long enough to trust the clock.
type Stopwatch struct {
	cases   []Case
	n       int
	repeats int // runs of each case in a sample
	runs    int // of each case so far
}

// NewStopwatch sets a workload up with n entities, and warms it.
func NewStopwatch(setup func(n int) Case, n int) *Stopwatch {
	s := &Stopwatch{cases: []Case{setup(n)}, n: n, repeats: 1}
	if s.cases[0].Prepare != nil { // it cannot repeat while timed, so small ones get copies
		for len(s.cases)*n < 64 {
			s.cases = append(s.cases, setup(n))
		}
	}
	s.Sample()
	for s.Sample()*float64(n*s.repeats) < 200e3 && s.cases[0].Prepare == nil {
		s.repeats *= 2
	}
	runtime.GC()
	return s
}

// Sample returns the nanoseconds that one entity took in one more measurement.
func (s *Stopwatch) Sample() float64 {
	for _, c := range s.cases {
		if c.Prepare != nil {
			c.Prepare()
		}
	}
	began := time.Now()
	for _, c := range s.cases {
		for range s.repeats {
			c.Run()
		}
	}
	elapsed := time.Since(began)
	s.runs += s.repeats
	return float64(elapsed) / float64(len(s.cases)*s.repeats*s.n)
}

// Check returns an error unless the runs so far had the right effect.
func (s *Stopwatch) Check() (err error) {
	for _, c := range s.cases {
		err = errors.Join(err, c.Check(s.runs))
	}
	return err
}

// Compare samples two stopwatches in turn for about the given time, and returns
// the median nanoseconds per entity of the first and the median ratio to the
// second. Each gets a sample that is thrown away first, to fill the caches.
func Compare(subject, reference *Stopwatch, budget time.Duration) (nanoseconds, ratio float64, err error) {
	var times, ratios []float64
	for began := time.Now(); len(times) < 3 || time.Since(began) < budget; {
		reference.Sample()
		base := reference.Sample()
		subject.Sample()
		t := subject.Sample()
		times, ratios = append(times, t), append(ratios, t/base)
	}
	return Median(times), Median(ratios), errors.Join(subject.Check(), reference.Check())
}

// Race samples the stopwatches in short turns, giving each about the same share of
// the budget, and returns the nanoseconds per entity of each. That is the lowest
// decile of its samples, since other programs can only make a sample slower.
func Race(stopwatches []*Stopwatch, budget time.Duration) (nanoseconds []float64, err error) {
	const turn = 2 * time.Millisecond
	samples, spent := make([][]float64, len(stopwatches)), make([]time.Duration, len(stopwatches))
	for share := budget / time.Duration(len(stopwatches)); slices.Min(spent) <= share; {
		i, began := slices.Index(spent, slices.Min(spent)), time.Now()
		stopwatches[i].Sample() // fills the caches
		for taken := 0; taken < 2 || time.Since(began) < turn; taken++ {
			samples[i] = append(samples[i], stopwatches[i].Sample())
		}
		spent[i] += time.Since(began)
	}
	for i, s := range stopwatches {
		slices.Sort(samples[i])
		nanoseconds = append(nanoseconds, samples[i][len(samples[i])/10])
		err = errors.Join(err, s.Check())
	}
	return nanoseconds, err
}

// Median sorts the values and returns the middle one.
func Median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// Floor is the loop that costs are multiples of.
func Floor(n int) Case {
	positions, velocities := make([]Position, n), slices.Repeat([]Velocity{Unit}, n)
	return Case{
		Run:   func() { movePlain(positions, velocities) },
		Check: func(runs int) error { return Expect("last position", positions[n-1], Travelled(runs)) },
	}
}

//go:noinline
func movePlain(p []Position, v []Velocity) {
	for i := range p {
		p[i].X += v[i].X
		p[i].Y += v[i].Y
	}
}
