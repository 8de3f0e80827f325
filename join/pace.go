package join

import "time"

const (
	// What a timing shows is trusted for this many runs.
	trustedRuns = 63
	// A shared run that is shorter than this may have lost more than it gained, by waking
	// goroutines and moving rows between caches.
	shortShare = 8 * worthSharing
)

// way is how one call of Parallel goes.
type way uint8

const (
	sampled way = iota // times its first rows, and shares the rest if they were slow
	alone              // on the calling goroutine, with no timing
	trial              // alone and timed, to compare with a short shared run
)

// pace is what a query remembers of the function that Parallel last called, so that a
// light one costs what a loop by chunks does. It never affects the results.
type pace struct {
	code      uintptr // the function's address
	trusted   int     // runs left until all here is forgotten
	aloneUpTo int     // rows
	compared  bool    // a trial was made
	toBeat    float64 // nanoseconds for each row in a short shared run, or 0
}

// next returns the way for a run of the function at that address.
func (p *pace) next(code uintptr, rows int) way {
	if p.code != code || p.trusted == 0 {
		*p = pace{code: code, trusted: trustedRuns}
	}
	p.trusted--
	switch {
	case rows <= p.aloneUpTo:
		return alone
	case p.toBeat > 0 && !p.compared:
		return trial
	}
	return sampled
}

// measured records a sampled run.
func (p *pace) measured(rows int, took time.Duration, shared bool) {
	switch {
	case !shared && took < worthSharing:
		p.aloneUpTo = withSlack(rows)
	case shared && took < shortShare:
		p.toBeat = float64(took) / float64(rows)
	}
}

// tried records a trial.
func (p *pace) tried(rows int, took time.Duration) {
	p.compared = true
	if float64(took)/float64(rows) <= p.toBeat {
		p.aloneUpTo = withSlack(rows)
	}
}

func withSlack(rows int) int { return rows + rows/4 }
