package netsync

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

// Interpolator shows a component as it was a moment ago on the server, between
// the two states received on either side of that moment, so that it moves
// smoothly at any frame rate. It never writes the component and never guesses
// ahead. The moment advances with each [Client.Update].
type Interpolator[T any] struct {
	client  *Client
	delay   time.Duration
	blend   func(a, b T, t float64) T
	key     group.Key[T]
	all     *join.Query1[join.Read[T]]
	added   *join.Query0
	changed *join.Query1[join.Read[T]]
	tracks  map[entity.ID][]sample[T]
	latest  time.Duration // the clock of the last state
}

type sample[T any] struct {
	clock time.Duration
	value T
}

// Interpolate returns an interpolator of T that runs delay behind the states as
// they arrive; two or three of the server's ticks hide jitter and a lost packet.
// Blend returns the value a fraction t of the way from a to b.
func Interpolate[T any](c *Client, delay time.Duration, blend func(a, b T, t float64) T) *Interpolator[T] {
	if delay < 0 {
		panic(fmt.Sprintf("netsync: a delay of %v; an Interpolator does not guess ahead, so make it at least zero", delay))
	}
	p := &Interpolator[T]{
		client: c, delay: delay, blend: blend,
		key:     group.KeyOf[T](c.group),
		all:     join.New1[join.Read[T]](c.group),
		added:   join.New0(c.group, join.Added[T]()),
		changed: join.New1[join.Read[T]](c.group, join.Changed[T]()),
		tracks:  map[entity.ID][]sample[T]{},
	}
	p.record(c.clock.latest, true)
	c.recorders = append(c.recorders, p.record)
	return p
}

// Get returns e's T for drawing. An entity appears and disappears without delay,
// and a local one has its present value.
func (p *Interpolator[T]) Get(e entity.ID) (T, bool) {
	present, ok := p.key.Get(e)
	if !ok {
		return present, false
	}
	return p.valueOf(e, present), true
}

// All yields what Get would for each entity that has a T.
func (p *Interpolator[T]) All() iter.Seq2[entity.ID, T] {
	return func(yield func(entity.ID, T) bool) {
		for e, row := range p.all.All() {
			if !yield(e, p.valueOf(e, row.Get().Get())) {
				return
			}
		}
	}
}

func (p *Interpolator[T]) valueOf(e entity.ID, present T) T {
	track, moment := p.tracks[e], p.client.clock.shown-p.delay
	for i, next := range track {
		if next.clock <= moment {
			continue
		}
		if i == 0 {
			return next.value
		}
		last := track[i-1]
		return p.blend(last.value, next.value, float64(moment-last.clock)/float64(next.clock-last.clock))
	}
	return present
}

// record notes what the state just applied has changed. The first state of a
// connection has a clock that cannot be compared with those before it.
func (p *Interpolator[T]) record(clock time.Duration, first bool) {
	for e := range p.added.All() {
		delete(p.tracks, e)
	}
	for e, row := range p.changed.All() {
		if !e.IsLocal() && !first {
			p.tracks[e] = p.extend(p.tracks[e], sample[T]{clock, row.Get().Get()})
		}
	}
	if first {
		clear(p.tracks)
		for e, row := range p.all.All() {
			if !e.IsLocal() {
				p.tracks[e] = []sample[T]{{clock, row.Get().Get()}}
			}
		}
	}
	p.latest = clock
	p.forgetTheDead()
}

func (p *Interpolator[T]) extend(track []sample[T], next sample[T]) []sample[T] {
	if n := len(track); n > 0 && track[n-1].clock < p.latest {
		track = append(track, sample[T]{p.latest, track[n-1].value}) // it stood still until then
	}
	track = append(track, next)
	past := 0
	for past+1 < len(track) && track[past+1].clock <= p.client.clock.shown-p.delay {
		past++
	}
	return slices.Delete(track, 0, max(past, len(track)-maxSamples))
}

// maxSamples bounds a track even if the server's clock stands still.
const maxSamples = 1024

func (p *Interpolator[T]) forgetTheDead() {
	if len(p.tracks) <= 2*p.all.Count()+64 {
		return
	}
	for e := range p.tracks {
		if !p.key.Has(e) {
			delete(p.tracks, e)
		}
	}
}

// serverClock estimates the server's clock, less the time that a state takes to arrive.
type serverClock struct {
	origin time.Time     // when a state of clock zero would have arrived
	latest time.Duration // of the last state
	shown  time.Duration // as of the last Update; it never runs backwards on one connection
}

func (c *serverClock) observe(clock time.Duration, arrived time.Time, first bool) {
	origin := arrived.Add(-clock)
	switch late := origin.Sub(c.origin); {
	case first:
		c.origin, c.shown = origin, clock
	case late < 0: // nothing arrives early, so the estimate was late
		c.origin = c.origin.Add(late / 4)
	default:
		c.origin = c.origin.Add(late / 16)
	}
	c.latest = clock
}

func (c *serverClock) advance(now time.Time) {
	if !c.origin.IsZero() {
		c.shown = max(c.shown, now.Sub(c.origin))
	}
}
