package predict

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
)

// Screen is a [Client], or a [Server] for its host.
type Screen interface{ ends() (*screen, *referee) }

func (s *screen) ends() (*screen, *referee)  { return s, nil }
func (r *referee) ends() (*screen, *referee) { return nil, r }

// Drawing gives a component as it should be drawn. A predicted entity is between its
// last two ticks, and eases into a correction. Any other is as it was [Aids].Delay
// ago. On a server every entity is between its last two ticks.
//
// Read it between frames, or from a system that has the whole group.
type Drawing[T any] struct{ source drawingSource[T] }

type drawingSource[T any] interface {
	get(e entity.ID) (T, bool)
	all(yield func(entity.ID, T) bool)
}

// Draw returns a drawing of T. Blend returns the value a fraction t of the way from
// a to b; for smoothing t can be 2. For a teleport it returns a, which then does not glide.
// With a nil blend, values change at their tick. Draw needs the group to itself.
func Draw[T any](on Screen, blend func(a, b T, t float64) T) *Drawing[T] {
	client, server := on.ends()
	if server != nil {
		return &Drawing[T]{hostDrawing[T]{remember(server, blend)}}
	}
	d := &clientDrawing[T]{
		screen: client, blend: blend, track: netsync.NewTrack(client.timeline, blend),
		component: client.record.ComponentFor(reflect.TypeFor[T]()), easing: map[*tracked]easing[T]{},
	}
	if blend != nil {
		client.drawings = append(client.drawings, d)
	}
	return &Drawing[T]{d}
}

// Get returns e's T for drawing, and whether it has one on the screen.
func (d *Drawing[T]) Get(e entity.ID) (T, bool) { return d.source.get(e) }

// All yields each entity that has a T on the screen. Some may be dead in the group,
// so read their other components from drawings too.
func (d *Drawing[T]) All() iter.Seq2[entity.ID, T] { return d.source.all }

type hostDrawing[T any] struct{ past *Past[T] }

func (d hostDrawing[T]) get(e entity.ID) (T, bool) {
	r := d.past.referee
	if v, ok := d.past.at(e, r.drawn); ok {
		return v, true
	}
	return d.past.at(e, float64(r.group.Tick())) // it is new
}

func (d hostDrawing[T]) all(yield func(entity.ID, T) bool) {
	for e := range holdersOf(d.past.component) {
		if v, ok := d.get(e); ok && !yield(e, v) {
			return
		}
	}
}

type clientDrawing[T any] struct {
	*screen
	blend     func(a, b T, t float64) T
	track     *netsync.Track[T]
	component *store.Component
	easing    map[*tracked]easing[T]
	before    []drawnValue[T] // while a correction is made
}

type drawnValue[T any] struct {
	entity       *tracked
	exact, eased T
}

// easing is a correction that the screen has yet to catch up with. The difference
// between its two values fades from the entity's motion.
type easing[T any] struct {
	wrong, right T
	began        time.Duration
}

func (d *clientDrawing[T]) get(e entity.ID) (v T, ok bool) {
	if t := d.byEntity[e]; t != nil {
		return d.eased(t)
	}
	if _, buried := d.buried[e]; buried {
		return v, false
	}
	d.drawn = d.timeline.Tick()
	return d.track.Get(e)
}

func (d *clientDrawing[T]) all(yield func(entity.ID, T) bool) {
	d.drawn = d.timeline.Tick()
	for e, v := range d.track.All() {
		if _, buried := d.buried[e]; !buried && d.byEntity[e] == nil && !yield(e, v) {
			return
		}
	}
	for _, t := range d.tracked {
		if v, ok := d.eased(t); ok && !yield(t.entity, v) {
			return
		}
	}
}

// exact returns a predicted value between its last two ticks.
func (d *clientDrawing[T]) exact(t *tracked) (v T, ok bool) {
	present, there := t.at(d.now)
	if !there || slices.Contains(present.tags, store.Open(d.disabled)) {
		return v, false
	}
	if !hasSentValues(d.component) { // so it is in no image
		return group.Get[T](d.group, t.entity)
	}
	v, ok = valueIn[T](present, d.component)
	if !ok || d.blend == nil {
		return v, ok
	}
	previous, _ := t.at(d.now - 1)
	if from, had := valueIn[T](previous, d.component); had {
		return d.blend(from, v, d.alpha), true
	}
	return v, true
}

func (d *clientDrawing[T]) eased(t *tracked) (T, bool) {
	v, ok := d.exact(t)
	e, easing := d.easing[t]
	if !ok || !easing || d.isOver(e) || !d.glides(e.wrong, v) {
		return v, ok
	}
	// Mirroring right in the point halfway from v to wrong gives v + (wrong - right).
	shifted := d.blend(e.right, d.blend(v, e.wrong, 0.5), 2)
	return d.blend(shifted, v, float64(*d.elapsed-e.began)/float64(d.aids.Smoothing)), true
}

func (d *clientDrawing[T]) isOver(e easing[T]) bool { return *d.elapsed-e.began >= d.aids.Smoothing }

func (d *clientDrawing[T]) correcting() {
	maps.DeleteFunc(d.easing, func(_ *tracked, e easing[T]) bool { return d.isOver(e) })
	d.before = d.before[:0]
	for _, t := range d.tracked {
		if exact, ok := d.exact(t); ok {
			eased, _ := d.eased(t)
			d.before = append(d.before, drawnValue[T]{t, exact, eased})
		}
	}
}

func (d *clientDrawing[T]) corrected() {
	for _, was := range d.before {
		switch right, ok := d.exact(was.entity); {
		case !ok || reflect.DeepEqual(right, was.exact):
		case d.glides(was.eased, right):
			d.easing[was.entity] = easing[T]{wrong: was.eased, right: right, began: *d.elapsed}
		default:
			delete(d.easing, was.entity)
		}
	}
	d.before = d.before[:0]
}

// glides reports whether the blend has a value between two, which it has not for a teleport.
func (d *clientDrawing[T]) glides(from, to T) bool {
	between := d.blend(from, to, 0.5)
	return !reflect.DeepEqual(between, from) && !reflect.DeepEqual(between, to)
}
