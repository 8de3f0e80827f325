package netsync

import (
	"iter"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
)

// Interpolator shows a component as it was a moment ago on the server, between
// the two states received on either side of that moment, so that it moves
// smoothly at any frame rate. It never writes the component and never guesses
// ahead. The moment advances with each [Client.Update].
//
// Entities appear and disappear without the delay. A [Timeline] delays that too.
type Interpolator[T any] struct {
	history history[T]
	added   *join.Query0
}

// Interpolate returns an interpolator of T that runs delay behind the states as
// they arrive; two or three of the server's ticks hide jitter and a lost packet.
// Blend returns the value a fraction t of the way from a to b, or a for a teleport.
func Interpolate[T any](c *Client, delay time.Duration, blend func(a, b T, t float64) T) *Interpolator[T] {
	timeline := NewTimeline(c, delay)
	p := &Interpolator[T]{history: newHistory(c.group, &timeline.playhead, blend), added: join.New0(c.group, join.Added[T](), join.IncludeDisabled())}
	for range p.added.All() {
		continue // those that are there have their first sample
	}
	timeline.recorders = append(timeline.recorders, p.record)
	return p
}

// Get returns e's T for drawing. An entity appears and disappears without delay,
// and a local one has its present value.
func (p *Interpolator[T]) Get(e entity.ID) (T, bool) {
	present, ok := p.history.key.Get(e)
	if !ok {
		return present, false
	}
	return p.valueOf(e, present), true
}

// All yields what Get would for each entity that has a T and is not disabled.
func (p *Interpolator[T]) All() iter.Seq2[entity.ID, T] {
	return func(yield func(entity.ID, T) bool) {
		for e, row := range p.history.all.All() {
			if !yield(e, p.valueOf(e, row.Get().Get())) {
				return
			}
		}
	}
}

func (p *Interpolator[T]) valueOf(e entity.ID, present T) T {
	samples := p.history.samples[e]
	if len(samples) == 0 || samples[len(samples)-1].step <= p.history.playhead.shown {
		return present
	}
	value, _ := p.history.valueIn(samples)
	return value
}

func (p *Interpolator[T]) record(state applied) {
	h := &p.history
	for e := range p.added.All() {
		delete(h.samples, e)
	}
	h.record(state)
	if len(h.samples) > 2*h.every.Count()+64 {
		for e := range h.samples {
			if !h.key.Has(e) {
				delete(h.samples, e)
			}
		}
	}
}
