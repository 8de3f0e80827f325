package predict

import (
	"iter"
	"reflect"
	"slices"
	"sort"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/tags"
)

// Past reads a component on a server as a client saw it. It changes nothing in the
// group, and costs what the component's writes do. Any system may read it.
type Past[T any] struct {
	referee   *referee
	blend     func(a, b T, t float64) T
	component *store.Component
	owner     *store.Component
	disabled  *tags.Set
	copier    *codec.Copier
	changed   *join.Query1[join.Read[T]]
	removed   *join.Query0

	tracks  map[entity.ID][]sample[T]
	latest  uint64 // the tick of the last record
	moment  store.Moment
	sweepAt int // the number of tracks at which those of the dead are dropped
}

// sample is a value as it was before a tick.
type sample[T any] struct {
	tick   uint64
	value  T
	absent bool // there was none
}

// Remember has the server keep each entity's T for [ServerConfig].MaxLag, and two seconds more for
// the ticks that a restore plays again. Give it the blend that clients give [Draw]. It needs the group to itself.
func Remember[T, I any](s *Server[I], blend func(a, b T, t float64) T) *Past[T] {
	return remember(&s.referee, blend)
}

func remember[T any](r *referee, blend func(a, b T, t float64) T) *Past[T] {
	p := &Past[T]{
		referee: r, blend: orStepwise(blend), component: store.Open(r.group).ComponentFor(reflect.TypeFor[T]()),
		owner:    store.Open(r.group).ComponentFor(reflect.TypeFor[Owner]()),
		changed:  join.New1[join.Read[T]](r.group, join.Changed[T](), join.IncludeDisabled()),
		removed:  join.New0(r.group, join.Removed[T](), join.IncludeDisabled()),
		disabled: tags.Disabled(r.group), copier: codec.CopierFor(reflect.TypeFor[T]()), tracks: map[entity.ID][]sample[T]{},
	}
	r.pasts = append(r.pasts, p.record)
	return p
}

func orStepwise[T any](blend func(a, b T, t float64) T) func(a, b T, t float64) T {
	if blend == nil {
		return func(a, _ T, _ float64) T { return a }
	}
	return blend
}

// Get returns e's T as the client's screen showed it when the player gave the
// input of this tick. It reports false if e had none then, if the client's view
// hid it then, or if it now has none or is disabled. A client draws its own entities
// in the present, so read those from the group. One that it marks with [Client.Predict]
// is given as it was half a tick ago.
func (p *Past[T]) Get(client netsync.ClientID, e entity.ID) (T, bool) {
	return p.within(p.screenOf(client), e)
}

// All yields what Get would for each entity that has a T. The loop may not change the group's structure.
func (p *Past[T]) All(client netsync.ClientID) iter.Seq2[entity.ID, T] {
	return func(yield func(entity.ID, T) bool) {
		seen := p.screenOf(client)
		for e := range holdersOf(p.component) {
			if v, ok := p.within(seen, e); ok && !yield(e, v) {
				return
			}
		}
	}
}

// holdersOf reads only which entities have a component, as any system may.
func holdersOf(c *store.Component) iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		for _, column := range c.Columns {
			if column == nil {
				continue
			}
			for _, e := range column.Table.Entities {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// picture is what a client's screen showed when its player gave this tick's input.
type picture struct {
	moment float64
	sight  *netseam.Sight // nil shows everything
	marked map[entity.ID]bool
}

func (p *Past[T]) screenOf(client netsync.ClientID) picture {
	r := p.referee
	moment := float64(r.group.Tick()) - min(r.lag(client), float64(r.reach))
	return picture{moment, r.sights[client].at(moment), r.required.marksOf(client)}
}

func (p *Past[T]) within(seen picture, e entity.ID) (v T, ok bool) {
	if seen.sight != nil && !seen.sight.Shows(e, p.component.Type) {
		return v, false
	}
	if seen.marked[e] && p.owner.Pointer(e) != nil {
		return p.at(e, float64(p.referee.group.Tick())-0.5) // it was drawn somewhere between its last two ticks
	}
	return p.at(e, seen.moment)
}

func (p *Past[T]) at(e entity.ID, moment float64) (v T, ok bool) {
	track := p.tracks[e]
	next := sort.Search(len(track), func(i int) bool { return float64(track[i].tick) > moment })
	switch {
	case next == 0 || track[next-1].absent || p.component.Pointer(e) == nil || p.disabled.Has(e):
		return v, false
	case next == len(track) || track[next].absent:
		return track[next-1].value, true
	}
	from, to := track[next-1], track[next]
	part := moment - float64(to.tick-1) // the value stood still until the tick before it changed
	if part <= 0 {
		return from.value, true
	}
	return p.blend(from.value, to.value, part), true
}

// record notes what has changed since the last call as being so before the group's tick.
func (p *Past[T]) record() {
	tick, now := p.referee.group.Tick(), store.Open(p.referee.group).Timeline.Now()
	switch {
	case !now.SameEpoch(p.moment):
		clear(p.tracks)
	case tick < p.latest:
		p.forgetAfter(tick)
	}
	p.latest, p.moment = tick, now
	for e, row := range p.changed.All() {
		p.tracks[e] = extend(p.tracks[e], sample[T]{tick: tick, value: deepCopy(p.copier, row.Get().Peek())}, p.referee.memory)
	}
	for e := range p.removed.All() {
		if track := p.tracks[e]; len(track) > 0 && p.component.Pointer(e) == nil {
			p.tracks[e] = extend(track, sample[T]{tick: tick, absent: true}, p.referee.memory)
		}
	}
	if len(p.tracks) > p.sweepAt {
		p.forgetTheDead()
	}
}

// extend adds a sample, and drops those that no moment within reach ticks of it needs.
func extend[T any](track []sample[T], next sample[T], reach uint64) []sample[T] {
	if n := len(track); n > 0 && track[n-1].tick == next.tick {
		track = track[:n-1]
	}
	expired := 0
	for expired+1 < len(track) && track[expired+1].tick+reach <= next.tick {
		expired++
	}
	return append(track[expired:], next)
}

func (p *Past[T]) forgetAfter(tick uint64) {
	for e, track := range p.tracks {
		track = slices.DeleteFunc(track, func(s sample[T]) bool { return s.tick > tick })
		if at := p.component.Pointer(e); len(track) == 0 && at != nil { // a restore writes only what differs
			track = append(track, sample[T]{tick: tick, value: deepCopy(p.copier, (*T)(at))})
		}
		p.tracks[e] = track
	}
}

// forgetTheDead keeps those that a restore may yet bring back.
func (p *Past[T]) forgetTheDead() {
	for e, track := range p.tracks {
		if p.component.Pointer(e) == nil && (len(track) == 0 || track[len(track)-1].tick+p.referee.memory < p.latest) {
			delete(p.tracks, e)
		}
	}
	p.sweepAt = 2*len(p.tracks) + 64
}
