package netsync

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

// maxSamples bounds an entity's history even if the playhead stands still.
const maxSamples = 1024

// applied says where in time a state that has just been applied lies.
type applied struct {
	step float64
	// settled is the step up to which the states before had left no change for later.
	settled float64
	restart bool // the steps before it cannot be compared with it
}

// history keeps the values that one component has had since a playhead.
type history[T any] struct {
	playhead *playhead
	blend    func(a, b T, t float64) T
	key      group.Key[T]
	all      *join.Query1[join.Read[T]]
	every    *join.Query1[join.Read[T]] // all, and those that are disabled
	changed  *join.Query1[join.Read[T]]
	samples  map[entity.ID][]sample[T]
}

type sample[T any] struct {
	step   float64
	value  T
	absent bool
}

func newHistory[T any](g *group.Group, at *playhead, blend func(a, b T, t float64) T) history[T] {
	h := history[T]{
		playhead: at, blend: blend,
		key:     group.KeyOf[T](g),
		all:     join.New1[join.Read[T]](g),
		every:   join.New1[join.Read[T]](g, join.IncludeDisabled()),
		changed: join.New1[join.Read[T]](g, join.Changed[T](), join.IncludeDisabled()),
		samples: map[entity.ID][]sample[T]{},
	}
	h.record(applied{restart: true})
	return h
}

// record notes what a state has changed.
func (h *history[T]) record(state applied) {
	for e, row := range h.changed.All() {
		if !e.IsLocal() && !state.restart {
			h.add(e, state, sample[T]{step: state.step, value: row.Get().Get()})
		}
	}
	if state.restart {
		clear(h.samples)
		for e, row := range h.every.All() {
			if !e.IsLocal() {
				h.samples[e] = []sample[T]{{value: row.Get().Get()}}
			}
		}
	}
}

func (h *history[T]) add(e entity.ID, state applied, next sample[T]) {
	samples, shown := h.samples[e], h.playhead.shown
	for len(samples) > 0 && samples[len(samples)-1].step >= next.step {
		samples = samples[:len(samples)-1]
	}
	// It stood still for as long as is known, and for as long as it has been drawn so.
	// Under a budget the states since then say nothing about it.
	if n, still := len(samples), max(state.settled, shown); n > 0 && samples[n-1].step < still && still < next.step {
		rest := samples[n-1]
		rest.step = still
		samples = append(samples, rest)
	}
	samples = append(samples, next)
	past := 0
	for past+1 < len(samples) && samples[past+1].step <= shown {
		past++
	}
	h.samples[e] = slices.Delete(samples, 0, max(past, len(samples)-maxSamples))
}

// valueIn returns the value at the playhead, if there was one. Before the first
// sample it returns that sample's value, and false.
func (h *history[T]) valueIn(samples []sample[T]) (value T, present bool) {
	shown, i := h.playhead.shown, 0
	for i < len(samples) && samples[i].step <= shown {
		i++
	}
	if i == 0 {
		return samples[0].value, false
	}
	last := samples[i-1]
	if i == len(samples) || last.absent {
		return last.value, !last.absent
	}
	next := samples[i]
	if next.absent || h.blend == nil {
		return last.value, true
	}
	return h.blend(last.value, next.value, (shown-last.step)/(next.step-last.step)), true
}
