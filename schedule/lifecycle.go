package schedule

import (
	"fmt"
	"iter"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
)

// Lifecycle is what [Each] does for one entity. Row is the query's row type, such
// as join.Row2[A, B]. Any of the functions may be nil.
type Lifecycle[Row any] struct {
	// Init is called before the entity's first Frame.
	Init func(e entity.ID, row Row) error
	// Frame is called for every match each time the system runs.
	Frame func(e entity.ID, row Row, t Time) error
	// Done is called once for each Init that succeeded, with the last values, when
	// the entity stops matching or the run finishes. Like a watcher it runs within
	// the change that causes it, beside no other system. A load or a rollback calls
	// none: it brings back who had begun, as it does everything else. But if the query
	// requires a transient component, which no save or checkpoint holds, Done is
	// called for the entities that a load or a restore takes away.
	Done func(e entity.ID, row Row) error
}

// Each returns the function of a system that follows each match of a query from
// its first frame to its last. It makes the query with newQuery, such as
// join.New2[A, B], and the filters, among which Changed and Added may not be.
//
// The entities that have begun are a private tag, saved under the system's name.
func Each[Row any, Query interface {
	All() iter.Seq2[entity.ID, Row]
	Lookup(entity.ID) (Row, bool)
}](s *Setup, newQuery func(*group.Group, ...join.Filter) Query, steps Lifecycle[Row], filters ...join.Filter) Func {
	var matching Query
	l := newLifecycle(s, func() { matching = newQuery(s.Group, filters...) })
	l.filters = join.New0(s.Group, filters...)
	unfiltered := newQuery(s.Group, join.IncludeDisabled())
	l.done = func(e entity.ID) error {
		if row, ok := unfiltered.Lookup(e); ok && steps.Done != nil {
			return steps.Done(e, row)
		}
		return nil
	}

	var now Time
	var err error
	rows := matching.All()
	visit := func(e entity.ID, row Row) bool {
		if l.members.Members.Has(e.Index()) {
			l.seen++
		} else {
			if steps.Init != nil {
				err = steps.Init(e, row)
			}
			if err == nil {
				l.begun = append(l.begun, e)
			}
		}
		if err == nil && steps.Frame != nil {
			err = steps.Frame(e, row, now)
		}
		if err != nil {
			err = fmt.Errorf("entity %v: %w", e, err)
		}
		return err == nil
	}
	return func(t Time) error {
		now, err = t, nil
		l.beginRun()
		defer l.endRun()
		rows(visit)
		return err
	}
}

// lifecycle is the part of Each that is the same for every query.
type lifecycle struct {
	app     *App
	system  *system
	uses    []store.Access
	members *store.Tag // the entities that have begun
	// definition is that of members once the set-up has succeeded. A load or an
	// earlier set-up may have made the tag.
	definition *store.Definition
	filters    *join.Query0
	done       func(entity.ID) error
	stops      []func()

	// What the last run found, until it is settled.
	begun  []entity.ID
	seen   int
	strays bool // some members were not visited, and may have lost their match by a value

	// ended has the entities that got their Done. Their tag goes only when the operation ends.
	ended  map[entity.ID]struct{}
	moment store.Moment // ended is void once the state has jumped from here
}

func newLifecycle(s *Setup, makeQuery func()) *lifecycle {
	made, g := s.open(), s.app.record
	l := &lifecycle{app: s.app, system: s.system, ended: map[entity.ID]struct{}{}}
	declare := g.OnAccess
	g.OnAccess = func(a store.Access) { declare(a); l.uses = append(l.uses, a) }
	makeQuery()
	g.OnAccess = declare
	if slices.ContainsFunc(l.uses, func(a store.Access) bool { return a.Position != nil }) {
		s.fault(ErrInvalid, "gives Each a Changed or Added filter, under which no entity goes on matching")
	}

	tag := &store.Definition{Role: store.AsTag, Name: "schedule/" + s.system.name, Private: true, Note: true}
	if n := len(made.lifecycles); n > 0 {
		tag.Name += fmt.Sprintf("/%d", n+1)
	}
	// A load takes transient components away, so their entities begin again.
	tag.Transient = slices.ContainsFunc(l.uses, func(a store.Access) bool { return a.Required && a.Component.Transient })
	l.definition, l.members = tag, g.TagNamed(tag.Name)
	if l.members == nil {
		l.members = g.NewTag(tag)
	}
	made.lifecycles = append(made.lifecycles, l)
	return l
}

// watch has Done called by every structural change that ends a match.
func (l *lifecycle) watch() {
	l.members.Definition = l.definition
	on := func(kind store.Kind, a store.Access, call func(entity.ID)) {
		l.stops = append(l.stops, l.app.record.Watch(kind, a.Component, a.Tag, call))
	}
	for _, a := range l.uses {
		switch {
		case a.Required:
			on(store.Removed, a, l.end) // told before the value goes
		case a.Tag != nil:
			on(store.Tagged, a, l.review)
			on(store.Untagged, a, l.review)
		default:
			on(store.Added, a, l.review)
		}
	}
	on(store.Despawned, store.Access{}, l.end)
}

func (l *lifecycle) beginRun() {
	l.seen = 0
	l.forgetEnded()
}

// forgetEnded lets go of a large map, as clearing one costs all that it ever held.
func (l *lifecycle) forgetEnded() {
	if len(l.ended) > 256 {
		l.ended = map[entity.ID]struct{}{}
	}
	clear(l.ended)
}

// endRun settles at once where it may, as the system can go on to change structure.
func (l *lifecycle) endRun() {
	l.strays = l.seen < l.members.Members.Len()
	if l.system.exclusive {
		l.settle()
	}
}

// settle records who began in the last run, and ends who was missing from it.
func (l *lifecycle) settle() {
	if len(l.begun) == 0 && !l.strays {
		return
	}
	if l.strays {
		l.strays = false
		l.eachMember(l.review)
	}
	for _, e := range l.begun {
		l.mark(e, true)
	}
	l.begun = l.begun[:0]
}

func (l *lifecycle) mark(e entity.ID, member bool) {
	l.app.guard(l.system, func() error { l.app.record.SetTag(e, l.members, member); return nil })
}

func (l *lifecycle) eachMember(visit func(entity.ID)) {
	for index := range l.members.Members.All() {
		visit(l.app.record.Entities.Occupant(index))
	}
}

func (l *lifecycle) active(e entity.ID) bool {
	g := l.app.record
	if !l.moment.SameBranch(g.Timeline.Now()) {
		l.moment = g.Timeline.Now()
		l.forgetEnded()
	}
	// Only an undone transaction brings back a transient tag. Otherwise its members really end.
	cause := g.Timeline.Cause()
	comesBack := cause == store.Undoing || cause.PutsBack() && !l.members.Transient
	if comesBack || !l.members.Members.Has(e.Index()) {
		return false
	}
	_, ended := l.ended[e]
	return !ended
}

// matches is the query's Lookup, but counts as no write.
func (l *lifecycle) matches(e entity.ID) bool {
	lacks := func(a store.Access) bool { return a.Required && a.Component.Pointer(e) == nil }
	return !slices.ContainsFunc(l.uses, lacks) && l.filters.Matches(e)
}

func (l *lifecycle) review(e entity.ID) { l.endUnless(e, l) }

// endUnless ends e if it does not match the query of judge.
func (l *lifecycle) endUnless(e entity.ID, judge *lifecycle) {
	l.app.guard(l.system, func() error {
		if l.active(e) && !judge.matches(e) {
			l.end(e)
		}
		return nil
	})
}

func (l *lifecycle) end(e entity.ID) {
	if !l.active(e) {
		return
	}
	l.ended[e] = struct{}{}
	l.app.guard(l.system, func() error {
		if err := l.done(e); err != nil {
			return fmt.Errorf("entity %v: %w", e, err)
		}
		return nil
	})
	l.mark(e, false)
	if l.causedFromOutside() {
		l.app.apply(l.system)
	}
}

// causedFromOutside reports whether the change being watched was made between
// frames, or by another system with the whole group. A save or a load may follow
// at once, so nothing may be left in a queue.
func (l *lifecycle) causedFromOutside() bool {
	a := l.app
	if !a.record.Timeline.Watching() || a.applying {
		return false
	}
	betweenFrames := !a.busy || a.record.Timeline.Cause().PutsBack()
	byAnotherSystem := a.current != nil && a.current != l.system && a.current.exclusive
	return betweenFrames || byAnotherSystem
}

func (l *lifecycle) endAll() { l.eachMember(l.end) }

// handOver stops the lifecycle. Its entities go on under a successor with the
// same tag if they match its query, or else end.
func (l *lifecycle) handOver(successors []*lifecycle) {
	if i := slices.IndexFunc(successors, func(next *lifecycle) bool { return next.members == l.members }); i >= 0 {
		l.eachMember(func(e entity.ID) { l.endUnless(e, successors[i]) })
	} else {
		l.endAll()
	}
	for _, stop := range l.stops {
		stop()
	}
}
