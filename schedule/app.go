package schedule

import (
	"cmp"
	"context"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// Config adjusts an [App]. The zero value of each field stands for its default.
type Config struct {
	// Step is the game time of one tick. The default is a sixtieth of a second.
	Step time.Duration
	// MaxSteps is the most ticks that one frame runs to catch up. Time beyond
	// that is dropped, and counted in [Timings]. The default is 8.
	MaxSteps int
	// Frame is the time between the frames of [App.Run]. The default is Step.
	Frame time.Duration
	// Workers is the most systems that run at once. The default is GOMAXPROCS.
	Workers int
	// Seed decides the numbers of [Setup.Random]. A loaded game brings its own.
	Seed uint64
	// Transactional undoes every tick in which a system fails. It costs a
	// checkpoint each tick.
	Transactional bool
	// OnError is given each error and panic of a system, in the order of the plan,
	// once the tick or the phases around it have ended. If it returns nil the game
	// goes on. Anything else is returned by Update, and ends Run. The default
	// returns what it is given. If it panics, the panic reaches Update's caller and
	// the other failures wait for the next call.
	OnError func(*Error) error
	// ProfileLabels sets the runtime/pprof labels "system" and "phase". They
	// replace those of the goroutine that calls Update.
	ProfileLabels bool
}

// App is a composed game. Its methods belong to the goroutine that drives it and
// to systems that have the whole group, unless they say otherwise.
type App struct {
	group  *group.Group
	record *store.Group
	config Config

	plugins  []Plugin // in dependency order
	systems  map[string]*system
	phases   []*phase // in the order of a run
	stages   [stageCount][]*phase
	handlers map[reflect.Type]Handler
	channels map[*store.Channel]flusher
	machines []machine
	// lifecycles are those of all systems, in the order of the plan.
	lifecycles []*lifecycle
	bookmarks  []*bookmark // of the systems that run in ticks
	fresh      freshness
	components int // how many the group had when access was last declared

	clock
	progress    *progress
	epoch       uint64        // when the resources were last looked over
	lastTick    store.Moment  // when the last tick ended
	phaseName   string        // of the phase that is running, or ""
	namePhase   func() string // returns phaseName, for the logs
	origin      origin
	firstValues []firstValue
	dice        dice

	recording *recording
	journal   journaling

	context  context.Context // of Run, for labels and trace regions
	tracing  bool
	crew     crew
	now      Time
	current  *system // the system that has the whole group
	busy     bool    // a call that runs systems is in progress
	applying bool    // the commands of a system are being applied
	failures []*Error
	undoable bool // a failure ends the tick, which is then rolled back
}

// New composes the plugins into a game on g. It adds their worlds, types and
// resources, and sets up their systems, but runs none. The error names every
// fault found; g may then have been changed, and is best thrown away.
func New(g *group.Group, config Config, plugins ...Plugin) (*App, error) {
	a := &App{
		group: g, record: store.Open(g), context: context.Background(),
		systems: map[string]*system{}, handlers: map[reflect.Type]Handler{}, channels: map[*store.Channel]flusher{},
	}
	a.namePhase = func() string { return a.phaseName }
	a.crew.init(a)
	a.SetTimeScale(1)
	a.config, a.plugins = config, slices.Clone(plugins)
	for _, step := range []func(*faults){a.configure, a.sortPlugins, a.checkOwners, a.sortSystems, a.install, a.setUpAll} {
		var found faults
		step(&found)
		if len(found) > 0 {
			return nil, found.err()
		}
	}
	a.origin.keep(g)
	if err := a.openJournal(); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *App) configure(found *faults) {
	c := &a.config
	if c.Step < 0 || c.MaxSteps < 0 || c.Frame < 0 || c.Workers < 0 {
		found.add(ErrInvalid, "Step %v, MaxSteps %d, Frame %v and Workers %d may not be negative", c.Step, c.MaxSteps, c.Frame, c.Workers)
	}
	if a.record.ResourceNamed(progressName) != nil {
		found.add(ErrDuplicate, "the group has an App already; give all the plugins to one call of New")
	}
	c.Step = cmp.Or(c.Step, time.Second/60)
	c.Frame = cmp.Or(c.Frame, c.Step)
	c.MaxSteps = cmp.Or(c.MaxSteps, 8)
	c.Workers = cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	if c.OnError == nil {
		c.OnError = func(failure *Error) error { return failure }
	}
}

// Group returns the group that the game runs on.
func (a *App) Group() *group.Group { return a.group }

// FixedStep returns the game time of one tick.
func (a *App) FixedStep() time.Duration { return a.config.Step }
