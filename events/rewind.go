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
	readers []*Reader[T]
	places  []place
}

func (ch *channel[T]) Save(old store.ChannelState, deepCopy store.DeepCopy) store.ChannelState {
	state, _ := old.(*saved[T])
	if state == nil {
		state = new(saved[T])
	}
	ch.copyFrames(&state.frames, &ch.frames, deepCopy)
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
	ch.copyFrames(&ch.frames, &state.frames, deepCopy)
	for _, r := range ch.readers {
		r.next = min(r.next, ch.end())
	}
	for i, r := range state.readers {
		r.place = state.places[i]
	}
	ch.rewinds.add(ch.end())
}

func (ch *channel[T]) copyFrames(dst, src *frames[T], deepCopy store.DeepCopy) {
	clear(dst.events)
	events := append(dst.events[:0], src.events...)
	if ch.pointers {
		clear(events)
		for i := range events {
			deepCopy(reflect.TypeFor[T](), unsafe.Pointer(&events[i]), unsafe.Pointer(&src.events[i]))
		}
	}
	*dst = *src
	dst.events = events
}

// rewinds remembers how far back a channel has gone, so that a cursor can tell
// which positions now hold other events than those it saw.
type rewinds struct {
	count uint64
	lows  []rewind // rising in both fields
}

type rewind struct{ number, to uint64 }

// Cursors that slept through more rewinds than this may see some events twice.
const rememberedRewinds = 64

func (r *rewinds) add(to uint64) {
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
func (r *rewinds) lowestSince(known uint64) uint64 {
	lowest := uint64(math.MaxUint64)
	for i := len(r.lows) - 1; i >= 0 && r.lows[i].number > known; i-- {
		lowest = r.lows[i].to
	}
	return lowest
}
