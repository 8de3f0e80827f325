package schedule

import "time"

// Timings is where the time of a run goes.
type Timings struct {
	Phases []PhaseTiming // in the order of the plan
	// DroppedTicks counts the ticks that were due beyond [Config.MaxSteps].
	DroppedTicks uint64
}

// PhaseTiming is the time of a phase from start to end, and that of its systems.
// The systems' may add up to more, if they ran at once.
type PhaseTiming struct {
	Timing
	Systems []Timing
}

// Timing is the time of one run of a system or phase. A turn that a condition holds
// back is no run. What takes less than a few microseconds for each system is timed only
// in every sixteenth run.
type Timing struct {
	Name string
	Runs uint64
	Last time.Duration
	Mean time.Duration // of recent runs
	Max  time.Duration
}

// Timings returns the times so far.
func (a *App) Timings() Timings {
	timings := Timings{DroppedTicks: a.dropped}
	for _, p := range a.phases {
		phase := PhaseTiming{Timing: p.timer.timing(p.name)}
		for _, s := range p.systems {
			phase.Systems = append(phase.Systems, s.timer.timing(s.name))
		}
		timings.Phases = append(timings.Phases, phase)
	}
	return timings
}

const (
	// Reading the clock twice costs about a hundredth of this.
	worthTiming = 5 * time.Microsecond
	sampleEvery = 16
	// The mean moves this fraction of the way to each new time.
	smoothing = 8
)

var processStart = time.Now()

func elapsed() time.Duration { return time.Since(processStart) }

type timer struct {
	runs             uint64
	last, mean, peak time.Duration
	skipped          bool // a condition held the system back at its last turn
}

// due reports whether to time the next run of a phase with that many systems.
func (t *timer) due(systems int) bool {
	return t.runs%sampleEvery == 0 || t.last > worthTiming*time.Duration(systems)
}

func (s *system) slowAndRare() bool {
	return len(s.gates) > 0 && s.timer.mean > sampleEvery*worthTiming
}

func (t *timer) add(took time.Duration) {
	if t.peak == 0 {
		t.mean = took
	}
	t.last, t.mean, t.peak = took, t.mean+(took-t.mean)/smoothing, max(t.peak, took)
}

func (t *timer) addSince(began time.Duration) { t.add(elapsed() - began) }

func (t *timer) timing(name string) Timing { return Timing{name, t.runs, t.last, t.mean, t.peak} }
