package schedule

import (
	"fmt"

	"github.com/orrery/orrery/internal/store"
)

// subject is one thing that systems can compete for.
type subject struct {
	component *store.Component
	tag       *store.Tag
	resource  *store.Resource
	channel   *store.Channel
	allocator bool
}

func subjectOf(a store.Access) subject {
	return subject{a.Component, a.Tag, a.Resource, a.Channel, a.Allocator}
}

func (s subject) String() string {
	switch {
	case s.component != nil:
		return s.component.Type.String()
	case s.tag != nil:
		return "tag " + s.tag.Name
	case s.resource != nil:
		return "resource " + s.resource.Type.String()
	case s.channel != nil:
		return "event " + s.channel.Type.String()
	}
	return "handles"
}

type mode uint8

const (
	reads mode = 1 << iota
	writes
	sends // into a buffer of the system's own, so senders do not conflict
)

func (m mode) conflicts(other mode) bool {
	eitherWrites := other != 0 && (m|other)&writes != 0
	oneReadsWhatTheOtherSends := m&reads != 0 && other&sends != 0 || m&sends != 0 && other&reads != 0
	return eitherWrites || oneReadsWhatTheOtherSends
}

type accessSet map[subject]mode

func (set accessSet) add(s subject, m mode) { set[s] |= m }

// declare takes note of what a query, key or index uses.
func (i *instance) declare(a store.Access) {
	switch {
	case a.Renew != nil:
		i.renewals = append(i.renewals, a.Renew)
	case a.Write:
		i.access.add(subjectOf(a), writes)
	default:
		i.access.add(subjectOf(a), reads)
	}
	if a.Position != nil {
		i.bookmarks = append(i.bookmarks, &bookmark{position: a.Position})
	}
}

// renewAccess gives the components that were registered since the last call to the
// systems that use join.Implementing, and plans their phases again.
func (a *App) renewAccess() {
	a.components = len(a.record.Components)
	for _, p := range a.phases {
		renewed := false
		for _, s := range p.systems {
			for _, renew := range s.renewals {
				a.record.OnAccess, renewed = s.declare, true
				renew()
			}
		}
		if renewed {
			p.plan()
		}
	}
	a.record.OnAccess = nil
}

func (set accessSet) conflicts(other accessSet) bool {
	for s, m := range set {
		if m.conflicts(other[s]) {
			return true
		}
	}
	return false
}

// check panics unless the set covers an access. Tags change only between systems,
// so anyone may read them.
func (set accessSet) check(a store.Access) {
	s := subjectOf(a)
	covered := set[s]&writes != 0 || set[s]&reads != 0 && !a.Write
	if covered || a.Tag != nil {
		return
	}
	verb, fix := "reads", "make a query or a key for it in the set-up"
	if a.Write {
		verb = "writes"
	}
	switch {
	case a.Resource != nil:
		fix = "obtain it with schedule.Resource or schedule.ReadResource"
	case a.Channel != nil:
		verb, fix = "uses", "go through schedule.NewReader or schedule.NewWriter"
	case a.Allocator:
		verb, fix = "reserves", "obtain the queue with Setup.ReservingCommands"
	}
	panic(fmt.Errorf("%w: it %s %v; %s", ErrUndeclared, verb, s, fix))
}

// watchPeeks begins the check, in a checked build, for a system's writes through Peek.
func (a *App) watchPeeks(s *system) {
	a.guard(&outside, a.record.Peeks.Check)
	for on, m := range s.access {
		if on.resource != nil && m == reads && !s.exclusive {
			a.record.Peeks.NoteResource(on.resource)
		}
	}
}

func (a *App) checkPeeks(s *system) {
	if err := a.record.Peeks.Check(); err != nil && s.failure == nil {
		s.fail(a.errorOf(s, fmt.Errorf("%w: %w", ErrUndeclared, err)))
	}
}

// outside takes the blame for a write through Peek that no system made.
var outside = system{System: System{name: "between systems"}}

var errStructural = fmt.Errorf("%w: it changed the group's structure; queue that in Setup.Commands, or call Setup.TakeGroup", ErrUndeclared)
