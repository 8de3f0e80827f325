package events

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/store"
)

// saved implements store.ChannelState.
type saved[T any] struct {
	frames[T]
	readers  []*Reader[T]
	places   []place
	restores uint64 // how many the channel had been through
	network  networkMark[T]
}

func (ch *channel[T]) Save(old store.ChannelState, deepCopy store.DeepCopy) store.ChannelState {
	state, _ := old.(*saved[T])
	if state == nil {
		state = new(saved[T])
	}
	ch.copyFrames(&state.frames, &ch.frames, ch.sameUpTo(state), deepCopy)
	state.restores = ch.rewinds.rewritten.count
	if ch.network != nil {
		state.network = ch.network.mark()
	}
	state.readers, state.places = append(state.readers[:0], ch.readers...), state.places[:0]
	for _, r := range ch.readers {
		state.places = append(state.places, r.place)
	}
	return state
}

func (ch *channel[T]) Restore(from store.ChannelState, deepCopy store.DeepCopy) {
	var state saved[T]
	if from != nil {
		state = *from.(*saved[T])
	}
	undoing := ch.group.Timeline.Cause() == store.Undoing
	if ch.network != nil {
		ch.rewindArrivals(state.network, undoing)
	}
	same := ch.sameUpTo(&state)
	ch.rewinds.rewritten.add(same)
	ch.copyFrames(&ch.frames, &state.frames, same, deepCopy)
	for _, r := range ch.readers {
		r.next = min(r.next, ch.end())
	}
	for i, r := range state.readers {
		r.place = state.places[i]
	}
	seen := ch.end()
	if undoing && state.network.latest > 0 {
		seen = min(seen, max(state.network.handled, ch.lastFrame)) // what a cursor did with an arrival is undone too
	}
	ch.rewinds.add(seen)
}

// sameUpTo returns a position before which the channel and a saved state hold the
// same events, where both hold one. Those wait for a reader that lags: since the
// save no restore has replaced them, and nobody was handed them to write through.
func (ch *channel[T]) sameUpTo(state *saved[T]) uint64 {
	same := min(state.lastFrame, ch.rewinds.rewritten.lowestSince(state.restores))
	for i, r := range state.readers {
		if r.place != state.places[i] {
			same = min(same, state.places[i].next)
		}
	}
	return same
}

// copyFrames makes dst equal to src, given that they agree before the position same.
func (ch *channel[T]) copyFrames(dst, src *frames[T], same uint64, deepCopy store.DeepCopy) {
	same = min(same, dst.end(), src.end())
	from, to := 0, 0 // the part of dst.events that stays
	if dst.first <= src.first && src.first < same {
		from, to = int(src.first-dst.first), int(same-dst.first)
	}
	clear(dst.events[:from])
	clear(dst.events[to:])
	dst.events, dst.first = dst.events[from:to], src.first

	kept := len(dst.events)
	if !ch.pointers {
		dst.events = append(dst.events, src.events[kept:]...)
	} else {
		dst.events = slices.Grow(dst.events, len(src.events)-kept)
		for i := kept; i < len(src.events); i++ {
			longer := append(dst.events, *new(T))
			deepCopy(reflect.TypeFor[T](), unsafe.Pointer(&longer[i]), unsafe.Pointer(&src.events[i]))
			dst.events = longer // only now, as the copy can panic
		}
	}
	dst.lastFrame, dst.thisFrame = src.lastFrame, src.thisFrame
}

// rewinds remembers a channel's restores.
type rewinds struct {
	// lowPoints has the ends that it went back to, so that a cursor can tell which
	// positions hold other events than those it saw.
	lowPoints
	// rewritten has the positions from which its events were replaced by copies.
	rewritten lowPoints
}

// lowPoints gives the lowest of the positions that were added since any count.
type lowPoints struct {
	count uint64
	lows  []rewind // rising in both fields
}

type rewind struct{ number, to uint64 }

// Cursors that slept through more rewinds than this may see some events twice.
const rememberedRewinds = 64

func (r *lowPoints) add(to uint64) {
	r.count++
	for len(r.lows) > 0 && r.lows[len(r.lows)-1].to >= to {
		r.lows = r.lows[:len(r.lows)-1]
	}
	if len(r.lows) == rememberedRewinds {
		r.lows[1].to = r.lows[0].to
		r.lows = slices.Delete(r.lows, 0, 1)
	}
	r.lows = append(r.lows, rewind{r.count, to})
}

// lowestSince returns the lowest position gone back to after the first known rewinds.
func (r *lowPoints) lowestSince(known uint64) uint64 {
	lowest := uint64(math.MaxUint64)
	for i := len(r.lows) - 1; i >= 0 && r.lows[i].number > known; i-- {
		lowest = r.lows[i].to
	}
	return lowest
}
