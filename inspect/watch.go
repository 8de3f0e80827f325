package inspect

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

// mostSourcesAtAGlance is how many links to an entity a quick look still compares.
const mostSourcesAtAGlance = 64

// watch follows one entity.
type watch struct {
	tracer *tracer
	entity entity.ID
	since  uint64
	ended  string // why the handle has lost its meaning, if it has
	terms  []*pauseTerm
	rewind store.Cause // what has put a state back since the last look, if anything
	history

	// The entity as it was at the last look.
	alive   bool
	version uint64 // of the group
	copies  []*copied
	tags    []*store.Tag
	sources map[*store.Component][]entity.ID // in handle order
	scratch []entity.ID
}

// copied is a component's value as it was last seen.
type copied struct {
	component *store.Component
	copier    *codec.Copier // nil if other goroutines may be using the value, which is then not compared
	value     reflect.Value // a pointer
	large     bool
}

func newWatch(t *tracer, e entity.ID) *watch {
	w := &watch{tracer: t, entity: e, since: t.group.Tick}
	w.remember()
	store.Follow(t.group, w, (*watch).jumped)
	return w
}

// remember takes the living entity as it is, and records nothing.
func (w *watch) remember() {
	g := w.tracer.group
	w.alive, w.version, w.copies, w.tags = true, g.Version, nil, w.presentTags()
	for c := range w.presentComponents {
		w.copies = append(w.copies, copyOf(c, w.entity))
	}
	w.sources = map[*store.Component][]entity.ID{}
	for c := range w.tracer.game.relationComponents {
		w.sources[c] = w.tracer.game.appendSources(nil, c, w.entity)
	}
}

func copyOf(c *store.Component, e entity.ID) *copied {
	made := &copied{component: c, value: reflect.New(c.Type)}
	if !reachesLock(c.Type) {
		made.copier = codec.CopierFor(c.Type)
		made.copier.Copy(made.value.UnsafePointer(), c.Pointer(e), 1)
		made.large = preview(made.value.Elem(), inEvents).Large
	}
	return made
}

func (c *copied) show() *value {
	if c.copier == nil {
		var note previewer
		note.omit("%v", c.component.Type)
		return &note.value
	}
	v := valueOf(c.value, briefly)
	return &v
}

func (w *watch) presentComponents(yield func(*store.Component) bool) {
	for _, world := range w.tracer.group.Worlds {
		for _, column := range world.TableOf(w.entity).Columns {
			if !yield(column.Component) {
				return
			}
		}
	}
}

func (w *watch) presentTags() []*store.Tag {
	return slices.DeleteFunc(w.tracer.group.AppendTags(nil, w.entity), func(t *store.Tag) bool { return t.Note })
}

// jumped ends the watch if its handle may come to name another entity.
func (w *watch) jumped(jump store.Jump) {
	w.rewind = jump.Cause
	if w.ended != "" || !jump.Voids(w.entity) {
		return
	}
	if w.alive {
		w.record(change{Change: "despawned"})
	}
	w.alive, w.ended = false, "the game went back to before its birth"
	if jump.NewEpoch {
		w.ended = "the game loaded another state"
	}
}

func (w *watch) look(how glance) {
	if w.ended != "" {
		return
	}
	defer w.survive()
	g := w.tracer.group
	switch alive := g.Entities.Alive(w.entity); {
	case alive && w.alive:
		if w.version != g.Version {
			w.version = g.Version
			w.lookAtComponents()
			w.lookAtTags()
		}
		w.lookAtValues(how.quick)
		if !how.midway {
			w.lookAtSources(how.quick)
		}
	case alive:
		w.remember()
		// The tracer may not have seen by whom, but only a rewind or a delta brings a handle back.
		cause := group.Cause(cmp.Or(w.rewind, store.Applying))
		w.record(change{Change: "spawned", author: author{Cause: cause.String()}})
	case w.alive:
		w.alive = false
		w.record(change{Change: "despawned"})
	}
	w.rewind = store.Playing
}

// survive keeps a marshaler that panics from failing whichever system has just run.
func (w *watch) survive() {
	if cause := recover(); cause != nil {
		w.alive, w.ended = false, fmt.Sprint("reading it panicked: ", cause)
	}
}

func (w *watch) lookAtComponents() {
	w.copies = slices.DeleteFunc(w.copies, func(c *copied) bool {
		gone := c.component.Pointer(w.entity) == nil
		if gone {
			w.record(change{Change: "removed", Name: c.component.Name, Before: c.show()})
		}
		return gone
	})
	for c := range w.presentComponents {
		if !slices.ContainsFunc(w.copies, func(known *copied) bool { return known.component == c }) {
			added := copyOf(c, w.entity)
			w.copies = append(w.copies, added)
			w.record(change{Change: "added", Name: c.Name, After: added.show()})
		}
	}
}

func (w *watch) lookAtTags() {
	before := w.tags
	w.tags = w.presentTags()
	for _, t := range before {
		if !slices.Contains(w.tags, t) {
			w.record(change{Change: "untagged", Name: t.Name})
		}
	}
	for _, t := range w.tags {
		if !slices.Contains(before, t) {
			w.record(change{Change: "tagged", Name: t.Name})
		}
	}
}

func (w *watch) lookAtValues(quick bool) {
	for i, before := range w.copies {
		c := before.component
		if before.copier == nil || quick && before.large || before.copier.Equal(before.value.UnsafePointer(), c.Pointer(w.entity)) {
			continue
		}
		after := copyOf(c, w.entity)
		w.copies[i] = after
		fields, more := difference(before.value.Elem(), after.value.Elem())
		if len(fields) > 0 {
			w.record(change{
				Change: "set", Name: c.Name, Before: before.show(), After: after.show(), Fields: fields, MoreFields: more,
				was: before.value, is: after.value,
			})
		}
	}
}

// lookAtSources finds the links to the entity that have come or gone. Its own are components.
func (w *watch) lookAtSources(quick bool) {
	game := w.tracer.game
	for c := range game.relationComponents {
		before := w.sources[c]
		if quick && len(before) > mostSourcesAtAGlance {
			continue
		}
		w.scratch = game.appendSources(w.scratch[:0], c, w.entity)
		if slices.Equal(before, w.scratch) {
			continue
		}
		w.sources[c] = slices.Clone(w.scratch)
		w.recordAbsent("unlinked", c, before, w.scratch)
		w.recordAbsent("linked", c, w.scratch, before)
	}
}

func (w *watch) recordAbsent(what string, c *store.Component, sources, from []entity.ID) {
	for _, source := range sources {
		if _, found := slices.BinarySearchFunc(from, source, entity.Compare); !found {
			w.record(change{Change: what, Name: c.Name, Other: source})
		}
	}
}

func (w *watch) record(c change) {
	t := w.tracer
	t.sequence++
	c.Sequence, c.Tick, c.author = t.sequence, t.group.Tick, cmp.Or(t.author(), c.author)
	c.epoch = t.group.Timeline.Epoch()
	if !t.editing {
		c.Phase = phaseOf(t.group)
	}
	for _, term := range w.terms {
		if term.trips(w, &c) && !t.editing {
			t.pause(trigger{ID: w.entity, Term: term.text, Change: c.kept()})
		}
	}
	w.add(c.kept())
}
