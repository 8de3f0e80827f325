package netsync

import (
	"iter"
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

// Track shows one component as it was at a [Timeline]'s moment: an entity is there
// from the tick at which it got the component until that at which it lost it, died
// or left the view. It never writes the component.
type Track[T any] struct {
	history history[T]
	removed map[entity.ID]struct{} // since the last state
	// departed lists, oldest first, the entities that are gone and may still be shown.
	departed []departure
}

type departure struct {
	entity entity.ID
	step   float64
}

// NewTrack returns a track of T. Blend returns the value a fraction t of the way
// from a to b. For a teleport it returns a, which then stays until the tick of b.
// With a nil blend, values change at their tick.
func NewTrack[T any](timeline *Timeline, blend func(a, b T, t float64) T) *Track[T] {
	g := timeline.client.group
	t := &Track[T]{history: newHistory(g, &timeline.playhead, blend), removed: map[entity.ID]struct{}{}}
	stop := group.OnRemove(g, func(e entity.ID, _ T) {
		if t.history.samples[e] != nil {
			t.removed[e] = struct{}{}
		}
	})
	timeline.recorders, timeline.closers = append(timeline.recorders, t.record), append(timeline.closers, stop)
	t.followOwnChanges(timeline)
	return t
}

// followOwnChanges keeps the next state from being taken to bring what the client adds or removes between two.
func (t *Track[T]) followOwnChanges(timeline *Timeline) {
	c, h := timeline.client, &t.history
	transient := c.record.ComponentFor(reflect.TypeFor[T]()).Transient
	isOwn := func() bool { return !c.updating && (transient || !c.record.Timeline.Rewinding()) } // a state that is undone comes again
	timeline.closers = append(timeline.closers,
		group.OnAdd(c.group, func(e entity.ID, v T) {
			if isOwn() && !e.IsLocal() {
				h.samples[e] = []sample[T]{{step: h.playhead.shown, value: v}}
			}
		}),
		group.OnRemove(c.group, func(e entity.ID, _ T) {
			if isOwn() {
				delete(h.samples, e)
			}
		}))
}

// Get returns e's T for drawing, and whether it had one at that moment. What the
// client has spawned, added or removed itself is shown as it is.
func (t *Track[T]) Get(e entity.ID) (value T, ok bool) {
	h := &t.history
	samples := h.samples[e]
	if len(samples) == 0 {
		return h.key.Get(e)
	}
	if !samples[len(samples)-1].absent && !h.key.Has(e) {
		return value, false
	}
	if shown, present := h.valueIn(samples); present {
		return shown, true
	}
	return value, false
}

// All yields each entity for which Get has a value, unless it is disabled. Some may be dead in the group.
func (t *Track[T]) All() iter.Seq2[entity.ID, T] {
	return func(yield func(entity.ID, T) bool) {
		show := func(e entity.ID) bool {
			value, ok := t.Get(e)
			return !ok || yield(e, value)
		}
		for e := range t.history.all.All() {
			if !show(e) {
				return
			}
		}
		for _, d := range t.departed {
			if t.isLast(d) && !t.history.key.Has(d.entity) && !show(d.entity) {
				return
			}
		}
	}
}

// isLast reports whether nothing has happened to an entity since a departure.
func (t *Track[T]) isLast(d departure) bool {
	samples := t.history.samples[d.entity]
	return len(samples) > 0 && samples[len(samples)-1].absent && samples[len(samples)-1].step == d.step
}

func (t *Track[T]) record(state applied) {
	h := &t.history
	h.record(state)
	if state.restart {
		t.departed = nil
	}
	first := len(t.departed)
	for e := range t.removed {
		if samples := h.samples[e]; len(samples) > 0 && !samples[len(samples)-1].absent && !h.key.Has(e) {
			h.add(e, state, sample[T]{step: state.step, absent: true})
			t.departed = append(t.departed, departure{e, state.step})
		}
	}
	clear(t.removed)
	slices.SortFunc(t.departed[first:], func(a, b departure) int { return entity.Compare(a.entity, b.entity) })
	for len(t.departed) > 0 && t.departed[0].step <= h.playhead.shown {
		if t.isLast(t.departed[0]) {
			delete(h.samples, t.departed[0].entity)
		}
		t.departed = t.departed[1:]
	}
}
