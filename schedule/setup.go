package schedule

import (
	"context"
	"fmt"
	"reflect"
	"runtime/pprof"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// Setup is where a system obtains what it will use. Obtaining a thing declares
// the access, and is possible only until the set-up function returns.
type Setup struct {
	// Group is for making queries, keys, indices, tag sets, and bundles to queue. A
	// key counts as a write; [ReadKey] does not. While it runs, a system may ask the
	// group who is alive and read any tag. The rest needs [Setup.TakeGroup].
	Group *group.Group

	host store.Host // of resources and events
	*session
}

// session is one call of a system's set-up.
type session struct {
	app    *App
	system *system
	made   *instance
	found  *faults        // nil once the set-up has returned
	calls  []reflect.Type // the requests whose handlers are being set up
	dice   int            // how many random sources it has
}

func (s *Setup) open() *instance {
	if s.found == nil {
		mistake("system %q uses its Setup while running; obtain what it needs before returning its Func", s.system.name)
	}
	return s.made
}

func (s *Setup) fault(kind error, format string, args ...any) {
	s.found.add(kind, "system %q of plugin %q %s", s.system.name, s.system.plugin, fmt.Sprintf(format, args...))
}

// In returns a Setup whose resources and events are those of a member world, not
// of the group.
func (s *Setup) In(world string) *Setup {
	s.open()
	w := s.Group.World(world)
	if w == nil {
		s.fault(ErrMissing, "uses the world %q, which no plugin brings", world)
		return s
	}
	return &Setup{s.Group, w, s.session}
}

// App returns the app, for the methods that any goroutine may call, such as [App.Finish].
func (s *Setup) App() *App { return s.app }

// TakeGroup declares that the system may do anything to the group. It then runs
// alone, after all that earlier systems queued has been applied.
func (s *Setup) TakeGroup() *group.Group {
	s.open().exclusive = true
	return s.Group
}

// Commands returns the system's queue of structural changes. Queues are applied
// in the order of the plan, when the phase ends or before a system that has the
// whole group.
func (s *Setup) Commands() *group.Commands {
	made := s.open()
	if made.commands == nil {
		made.commands = group.NewCommands(s.Group)
	}
	return made.commands
}

// ReservingCommands is Commands for a system that calls Reserve or ReserveLocal.
// Such systems take turns, so each gets the same handles in every run.
func (s *Setup) ReservingCommands() *group.Commands {
	s.open().access.add(subject{allocator: true}, writes)
	return s.Commands()
}

func (a *App) setUpAll(found *faults) {
	for _, p := range a.phases {
		for _, s := range p.systems {
			s.labels = pprof.WithLabels(context.Background(), pprof.Labels("system", s.name, "phase", p.name))
			s.instance = a.setUp(s, s.setUp, found)
			s.attach()
		}
		p.plan()
	}
	a.gather()
}

func (a *App) setUp(s *system, setUp func(*Setup) Func, found *faults) *instance {
	made := &instance{access: accessSet{}, exclusive: s.home.stage == starting || s.home.stage == stopping}
	setup := &Setup{a.group, a.group, &session{app: a, system: s, made: made, found: found}}
	a.record.OnAccess = made.declare
	found.catch(fmt.Sprintf("the set-up of system %q of plugin %q", s.name, s.plugin), func() {
		for _, condition := range s.conditions {
			made.gates = append(made.gates, condition(setup))
		}
		made.run = setUp(setup)
		if made.run == nil {
			setup.fault(ErrInvalid, "has a set-up that returns nil")
		}
	})
	a.record.OnAccess, setup.found = nil, nil
	made.queues = made.commands != nil || len(made.outboxes) > 0 || len(made.lifecycles) > 0
	return made
}

// attach connects a system's new instance to the app.
func (s *system) attach() {
	for _, out := range s.outboxes {
		out.attach()
	}
	for _, l := range s.lifecycles {
		l.watch()
	}
}

// gather lists the lifecycles, bookmarks and fresh readers of all systems.
func (a *App) gather() {
	a.lifecycles, a.bookmarks, a.fresh.inTicks, a.fresh.inFrames = nil, nil, nil, nil
	for _, p := range a.phases {
		for _, s := range p.systems {
			a.lifecycles = append(a.lifecycles, s.lifecycles...)
			if len(s.skips) > 0 {
				a.fresh.add(a, s)
			}
			if p.stage.inTick() {
				a.bookmarks = append(a.bookmarks, s.bookmarks...)
			}
		}
	}
}

// Replace gives a system a new set-up, between frames or from another system that
// has the whole group. The system keeps its name, place and conditions, its
// position in each channel, and the entities that [Each] has begun, if they
// still match. On an error the old one stays.
func (a *App) Replace(name string, setUp func(*Setup) Func) error {
	var found faults
	s := a.systems[name]
	betweenPhases := a.phaseName == ""
	hasWholeGroup := a.current != nil && a.current.exclusive
	switch {
	case s == nil:
		found.add(ErrMissing, "there is no system %q to replace", name)
	case s == a.current:
		found.add(ErrInvalid, "system %q cannot replace itself; do it from another, or between frames", name)
	case a.record.Timeline.Watching() || !betweenPhases && !hasWholeGroup:
		found.add(ErrInvalid, "system %q can be replaced only between frames, or by a system that called Setup.TakeGroup", name)
	}
	if len(found) > 0 {
		return found.err()
	}
	old, made := s.instance, a.setUp(s, setUp, &found)
	if len(found) > 0 {
		made.closeInboxes(old)
		return found.err()
	}
	for _, l := range old.lifecycles {
		l.handOver(made.lifecycles)
	}
	a.drain()
	old.closeInboxes(made)
	for _, out := range old.outboxes {
		out.detach()
	}
	s.instance = made
	s.attach()
	s.home.plan()
	a.gather()
	return nil
}
