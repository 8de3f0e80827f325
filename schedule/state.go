package schedule

import (
	"reflect"

	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
)

// States returns the plugin that keeps the game in one value of S at a time,
// starting with initial. The name is the plugin's, and that of the resource in
// which the state is saved and sent.
//
// A change takes effect when the next tick starts: the systems of [OnExit] run,
// then those of [OnEnter]. Loading a game runs neither.
func States[S comparable](name string, initial S) Plugin {
	return Plugin{
		Name:      name,
		Types:     []member.Definition{member.DefineResource[stateData[S]](name)},
		Resources: []any{stateData[S]{Current: initial, Next: initial}},
		machine:   func(a *App) machine { return &State[S]{data: resources.Must[stateData[S]](a.group)} },
	}
}

type stateData[S comparable] struct {
	Current, Next S
	Entered       bool // false until the first tick
}

// State is the game's state of type S.
type State[S comparable] struct {
	data *stateData[S]
	// The change under way, fixed when the tick starts.
	leaving, entering bool
	target            S
}

// StateOf returns the state, for a system that changes it.
func StateOf[S comparable](s *Setup) *State[S] { return stateOf[S](s, writes) }

func stateOf[S comparable](s *Setup, m mode) *State[S] {
	s.open()
	for _, candidate := range s.app.machines {
		if state, ok := candidate.(*State[S]); ok {
			obtain[stateData[S]](&Setup{s.Group, s.Group, s.session}, m)
			return state
		}
	}
	s.fault(ErrMissing, "uses the state %v; add the plugin that schedule.States returns", reflect.TypeFor[S]())
	return &State[S]{data: new(stateData[S])}
}

// Current returns the present state.
func (s *State[S]) Current() S { return s.data.Current }

// Set asks for another state from the next tick on. The last request wins, and
// one for the present state changes nothing.
func (s *State[S]) Set(next S) { s.data.Next = next }

// InState holds while the game is in that state.
func InState[S comparable](state S) Condition {
	return whenState(func(s *State[S]) bool { return s.data.Current == state })
}

// OnEnter returns the phase that runs when the game enters the state.
func OnEnter[S comparable](state S) Phase {
	return Phase{enterPhase.spec, whenState(func(s *State[S]) bool { return s.entering && s.data.Current == state })}
}

// OnExit returns the phase that runs when the game leaves the state for another.
func OnExit[S comparable](state S) Phase {
	return Phase{exitPhase.spec, whenState(func(s *State[S]) bool { return s.leaving && s.data.Current == state })}
}

func whenState[S comparable](test func(*State[S]) bool) Condition {
	return func(s *Setup) func(Time) bool {
		state := stateOf[S](s, reads)
		return func(Time) bool { return test(state) }
	}
}

// machine is a State of any type.
type machine interface {
	// prepare fixes the change for this tick, and reports whether there is one.
	prepare() bool
	change()
}

func (s *State[S]) prepare() bool {
	d := s.data
	s.target, s.entering = d.Next, !d.Entered || d.Next != d.Current
	s.leaving = s.entering && d.Entered
	return s.entering
}

func (s *State[S]) change() {
	if s.entering {
		s.data.Current, s.data.Entered = s.target, true
	}
}

func (a *App) changeStates() {
	changing := false
	for _, m := range a.machines {
		changing = m.prepare() || changing
	}
	if !changing {
		return
	}
	a.runStage(exiting)
	for _, m := range a.machines {
		m.change()
	}
	a.runStage(entering)
}
