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
	disabled  *tags.Set
	copier    *codec.Copier
	changed   *join.Query1[join.Read[T]]

	tracks  map[entity.ID][]sample[T]
	latest  uint64 // the tick of the last record
	moment  store.Moment
	sweepAt int // the number of tracks at which those of the dead are dropped
}

// sample is a value as it was before a tick.
type sample[T any] struct {
	tick  uint64
	value T
}

// Remember has the server keep each entity's T for [ServerConfig].MaxLag. Give it
// the blend that clients give [Draw]. It needs the group to itself.
func Remember[T, I any](s *Server[I], blend func(a, b T, t float64) T) *Past[T] {
	return remember(&s.referee, blend)
}

func remember[T any](r *referee, blend func(a, b T, t float64) T) *Past[T] {
	p := &Past[T]{
		referee: r, blend: orStepwise(blend), component: store.Open(r.group).ComponentFor(reflect.TypeFor[T]()),
		changed:  join.New1[join.Read[T]](r.group, join.Changed[T](), join.IncludeDisabled()),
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
// in the present, so read those from the group.
func (p *Past[T]) Get(client netsync.ClientID, e entity.ID) (T, bool) {
	moment := p.seenBy(client)
	return p.within(p.referee.sights[client].at(moment), e, moment)
}

// All yields what Get would for each entity that has a T. The loop may not change the group's structure.
func (p *Past[T]) All(client netsync.ClientID) iter.Seq2[entity.ID, T] {
	return func(yield func(entity.ID, T) bool) {
		moment := p.seenBy(client)
		sight := p.referee.sights[client].at(moment)
		for e := range holdersOf(p.component) {
			if v, ok := p.within(sight, e, moment); ok && !yield(e, v) {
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

func (p *Past[T]) seenBy(client netsync.ClientID) float64 {
	r := p.referee
	return float64(r.group.Tick()) - min(r.lag(client), float64(r.reach))
}

// within is at for what a sight shows. A nil one shows everything.
func (p *Past[T]) within(sight *netseam.Sight, e entity.ID, moment float64) (v T, ok bool) {
	if sight != nil && !sight.Shows(e, p.component.Type) {
		return v, false
	}
	return p.at(e, moment)
}

func (p *Past[T]) at(e entity.ID, moment float64) (v T, ok bool) {
	track := p.tracks[e]
	next := sort.Search(len(track), func(i int) bool { return float64(track[i].tick) > moment })
	switch {
	case next == 0 || p.component.Pointer(e) == nil || p.disabled.Has(e):
		return v, false
	case next == len(track):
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
		p.tracks[e] = extend(p.tracks[e], sample[T]{tick, deepCopy(p.copier, row.Get().Peek())}, p.referee.reach)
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
		p.tracks[e] = slices.DeleteFunc(track, func(s sample[T]) bool { return s.tick > tick })
	}
}

func (p *Past[T]) forgetTheDead() {
	for e := range p.tracks {
		if p.component.Pointer(e) == nil {
			delete(p.tracks, e)
		}
	}
	p.sweepAt = 2*len(p.tracks) + 64
}
