package schedule

import (
	"reflect"

	"github.com/orrery/orrery/member"
)

// Scenes returns the plugin that keeps the game in one value of S at a time,
// starting with initial. The name is the plugin's, and that of the resource in
// which the state is saved and sent.
//
// A change takes effect when the next tick starts: the systems of [OnExit] run,
// the entities that have [BelongsTo] that state are despawned, and the systems of
// [OnEnter] run. Loading a game runs no system. A replica makes the same change
// when it finds that its source is in another state, or has left it and come back.
func Scenes[S comparable](name string, initial S) Plugin {
	return withScenes[S](States(name, initial), member.Private())
}

// LocalScenes is [Scenes] for a state of one machine, such as a client's menu. It
// is not saved or sent, and a restored checkpoint leaves it as it is.
func LocalScenes[S comparable](name string, initial S) Plugin {
	return withScenes[S](states(name, initial, member.Transient()), member.Transient(), member.Transient())
}

// States is [Scenes] without [State.Restart], and with [BelongsTo] undeclared. It
// adds one resource to saves and to the schema, and nothing else.
func States[S comparable](name string, initial S) Plugin { return states(name, initial) }

func states[S comparable](name string, initial S, opts ...member.Option) Plugin {
	first := stateData[S]{Current: initial, Next: initial}
	return Plugin{
		Name:      name,
		Types:     []member.Definition{member.DefineResource[stateData[S]](name, opts...)},
		Resources: []any{first, ownState[S]{state: first, source: initial}},
		machine:   func(a *App) machine { return newState[S](a, name) },
	}
}

// withScenes puts BelongsTo in a member of its own, where it splits no table.
func withScenes[S comparable](p Plugin, belonging member.Option, visiting ...member.Option) Plugin {
	p.World = "schedule/" + p.Name
	p.Types = append(p.Types,
		member.Define[BelongsTo[S]](p.Name+"/belongs_to", belonging),
		member.DefineResource[visits[S]](p.Name+"/visits", visiting...))
	p.Resources = append(p.Resources, visits[S]{})
	return p
}

// BelongsTo is the component of an entity that is despawned, with its descendants,
// when the game leaves or restarts that state. On a replica only local ones are.
type BelongsTo[S comparable] struct{ State S }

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
	s.fault(ErrMissing, "uses the state %v; add the plugin that schedule.Scenes or schedule.States returns", reflect.TypeFor[S]())
	return &State[S]{app: s.app, data: new(stateData[S])}
}

// Current returns the present state.
func (s *State[S]) Current() S {
	if s.follows() && s.own.state.Entered {
		return s.own.state.Current
	}
	return s.data.Current
}

// Set asks for another state from the next tick on. The last request wins, and
// one for the present state changes nothing. On a replica the state then lasts
// until the source changes its own.
func (s *State[S]) Set(next S) {
	state, visit := s.driven()
	state.Next, visit.Again = next, false
}

// Restart asks for the present state to be left and entered again when the next
// tick starts. It panics if the plugin is from [States].
func (s *State[S]) Restart() {
	if !s.restartable {
		mistake("the state %v cannot restart; make its plugin with schedule.Scenes in place of schedule.States", reflect.TypeFor[S]())
	}
	state, visit := s.driven()
	state.Next, visit.Again = state.Current, true
}

// InState holds while the game is in that state.
func InState[S comparable](state S) Condition {
	return whenState(func(s *State[S]) bool { return s.Current() == state })
}

// OnEnter returns the phase that runs when the game enters or restarts the state.
func OnEnter[S comparable](state S) Phase {
	return Phase{enterPhase.spec, whenState(func(s *State[S]) bool { return s.entering && s.to == state })}
}

// OnExit returns the phase that runs when the game leaves or restarts the state.
func OnExit[S comparable](state S) Phase {
	return Phase{exitPhase.spec, whenState(func(s *State[S]) bool { return s.leaving && s.from == state })}
}

func whenState[S comparable](test func(*State[S]) bool) Condition {
	return func(s *Setup) func(Time) bool {
		state := stateOf[S](s, reads)
		return func(Time) bool { return test(state) }
	}
}
