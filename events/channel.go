package events

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

// channel implements store.ChannelOps. Positions in it count events from the first ever sent.
type channel[T any] struct {
	frames[T]
	group    *store.Group
	scope    *store.Scope
	limit    int
	pointers bool // whether a T can refer to other memory
	readers  []*Reader[T]
	rewinds  rewinds
	network  *network[T] // nil unless the events cross one
}

// frames is the part of a channel that a checkpoint covers.
type frames[T any] struct {
	events               []T
	first                uint64 // position of events[0]; before lastFrame only for a Reader that lags
	lastFrame, thisFrame uint64 // where each starts; never before first
}

func find[T any](h Host) *channel[T] {
	if record := store.ScopeOf(h).ChannelsByType.Get(reflect.TypeFor[T]()); record != nil {
		if store.Checked {
			store.ScopeOf(h).Group.Use(store.Access{Channel: record, Write: true})
		}
		return record.ChannelOps.(*channel[T])
	}
	return nil
}

func open[T any](h Host) *channel[T] {
	ch := find[T](h)
	if ch == nil {
		scope, t := store.ScopeOf(h), reflect.TypeFor[T]()
		layout := store.LayoutOf(t)
		ch = &channel[T]{group: scope.Group, scope: scope, limit: scope.Group.EventLimit, pointers: layout.HasPointers()}
		record := &store.Channel{ChannelOps: ch, Type: t}
		if store.Checked {
			scope.Group.Use(store.Access{Channel: record, Write: true})
		}
		scope.Channels = append(scope.Channels, record)
		scope.ChannelsByType.Put(t, record)
		store.Follow(scope.Group, ch, (*channel[T]).jumped)
	}
	return ch
}

func (f *frames[T]) end() uint64 { return f.first + uint64(len(f.events)) }

func (f *frames[T]) between(from, to uint64) []T {
	if from == to {
		return nil
	}
	return slices.Clip(f.events[from-f.first : to-f.first])
}

func (f *frames[T]) startAt(position uint64) {
	f.first = position
	f.lastFrame, f.thisFrame = max(f.lastFrame, position), max(f.thisFrame, position)
}

func (ch *channel[T]) send(event T) {
	if ch.network != nil && len(ch.network.taps) > 0 {
		ch.SendIn(store.Turn{Clock: ch.scope.TurnClock.Add(1)}, event)
		return
	}
	ch.add(event)
}

func (ch *channel[T]) add(event T) {
	if len(ch.events) >= ch.limit {
		ch.events = ch.events[1:] // not moved down: the sender may be ranging over them
		ch.startAt(ch.first + 1)
	}
	ch.events = append(ch.events, event)
}

func (ch *channel[T]) dropBefore(position uint64) {
	if position > ch.first {
		ch.events = slices.Delete(ch.events, 0, int(position-ch.first))
		ch.startAt(position)
	}
}

func (ch *channel[T]) Step() {
	ch.lastFrame, ch.thisFrame = ch.thisFrame, ch.end()
	keep := ch.lastFrame
	for _, r := range ch.readers {
		keep = min(keep, r.next)
	}
	ch.dropBefore(keep)
	if ch.network != nil {
		ch.forgetExpired()
	}
}

// Clear is for a load. What crosses the network is left to jumped.
func (ch *channel[T]) Clear() {
	if ch.network == nil {
		ch.dropBefore(ch.end())
	}
}

// jumped drops the events whose handles have lost their meaning, and puts back
// what the network had delivered.
func (ch *channel[T]) jumped(jump store.Jump) {
	switch {
	case ch.network == nil:
		if jump.NewEpoch && len(ch.events) > 0 && codec.CopierFor(reflect.TypeFor[T]()).HasHandles() {
			ch.dropBefore(ch.end())
		}
	case jump.NewEpoch:
		ch.network.owed = nil
		ch.Drop(func(entity.ID) bool { return true })
	default:
		ch.repay(jump.Voids)
	}
}

func (f *frames[T]) Len() int { return int(f.end() - f.lastFrame) }

func (f *frames[T]) Event(i int) unsafe.Pointer {
	return unsafe.Pointer(&f.events[int(f.lastFrame-f.first)+i])
}
