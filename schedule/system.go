package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/orrery/orrery/group"
)

// Func is what a system does each time it runs. If it returns an error or
// panics, its queued commands and events are dropped and [Config.OnError] is told.
type Func func(Time) error

// Time is when a system runs.
type Time struct {
	// Tick is how many ticks have ended.
	Tick uint64
	// Delta is [Config.Step] in a tick, and in a per-frame phase the real time since
	// the last frame, whatever the time scale.
	Delta time.Duration
	// Alpha, in [FrameEnd], is how far the clock is towards the next tick, from 0 up
	// to 1. Draw that far between the last two states.
	Alpha float64
}

// System is a named function in a phase, for [Plugin.Systems].
type System struct {
	name          string
	phase         *phaseSpec
	setUp         func(*Setup) Func
	after, before []string
	conditions    []Condition
}

// System returns a system of this phase. The name is unique in the app. [New]
// calls setUp once.
func (p Phase) System(name string, setUp func(*Setup) Func) System {
	s := System{name: name, phase: p.spec, setUp: setUp}
	if p.when != nil {
		return s.If(p.when)
	}
	return s
}

// After returns the system, set to start when the named ones have ended. It sees
// their writes and events. Their commands may still be queued, if they share its phase.
func (s System) After(systems ...string) System {
	s.after = slices.Concat(s.after, systems)
	return s
}

// Before returns the system, set to end before the named ones start.
func (s System) Before(systems ...string) System {
	s.before = slices.Concat(s.before, systems)
	return s
}

// If returns the system, set to run only when all the conditions hold.
func (s System) If(conditions ...Condition) System {
	s.conditions = slices.Concat(s.conditions, conditions)
	return s
}

// Exclusive returns the set-up of a system that has the whole group, as after
// [Setup.TakeGroup].
func Exclusive(run func(g *group.Group, t Time) error) func(*Setup) Func {
	return func(s *Setup) Func {
		g := s.TakeGroup()
		return func(t Time) error { return run(g, t) }
	}
}

// system is a System in one app.
type system struct {
	*instance
	failure *Error // of the present run
	held    bool   // it has not run in this tick or frame; see NewFreshReader
	timer   timer
	batch   *batch

	System
	plugin           string
	pluginRank, rank int
	home             *phase
	stated           []*system // of its phase, which it is to follow
	labels           context.Context

	// Its place in the batch's graph.
	waitsFor, unblocks []*system
	holdsUp            *system // while planning, the last one found to wait for it through another
	waiting            int
	endsAt             time.Duration // with a core for each system
}

// instance is what one call of a system's set-up made and obtained.
type instance struct {
	run       Func
	gates     []func(Time) bool
	exclusive bool
	queues    bool // whether it has commands, outboxes or lifecycles
	access    accessSet
	renewals  []func() // see store.Access.Renew
	bookmarks []*bookmark

	commands   *group.Commands
	outboxes   []outbox
	turns      uint64 // how many its outboxes have taken
	inboxes    []inbox
	skips      []func() // each moves a fresh reader past the events that wait
	lifecycles []*lifecycle
}
