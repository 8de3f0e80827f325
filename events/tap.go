package events

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/store"
)

// tap implements store.Tap.
type tap[T any] struct {
	reader *Reader[T]
	missed uint64
}

// turns has those of a channel's events from the position first on.
type turns struct {
	list  []store.Turn
	first uint64
}

func (ch *channel[T]) Tap() store.Tap[T] {
	t := &tap[T]{reader: ch.newReader()}
	ch.network.taps = append(ch.network.taps, t)
	ch.scope.ChannelsByType.Get(reflect.TypeFor[T]()).Tapped = true
	return t
}

func (ch *channel[T]) SendIn(turn store.Turn, event T) {
	ch.network.turns.set(ch.end(), turn)
	ch.add(event)
	ch.network.turns.forgetBefore(ch.first)
}

// set gives a turn to the event that is about to be sent at a position.
func (t *turns) set(position uint64, turn store.Turn) {
	if position < t.first || position > t.first+uint64(len(t.list)) {
		t.first = position
	}
	t.list = append(t.list[:position-t.first], turn)
}

func (t *turns) forgetBefore(position uint64) {
	if position > t.first {
		t.list = t.list[min(position-t.first, uint64(len(t.list))):]
		t.first = position
	}
}

// at returns zero for an event that is older than the taps.
func (t *turns) at(position uint64) store.Turn {
	if position < t.first || position >= t.first+uint64(len(t.list)) {
		return store.Turn{}
	}
	return t.list[position-t.first]
}

// skipTo passes over events that are counted as dropped, and so are not missed.
func (t *tap[T]) skipTo(position uint64) {
	r := t.reader
	r.place = place{next: max(r.next, position), missed: r.Missed()}
}

func (t *tap[T]) Drain(yield func(event *T, turn store.Turn)) uint64 {
	sent := t.reader.Consume()
	start := t.reader.next - uint64(len(sent))
	for i := range sent {
		yield(&sent[i], t.reader.channel.network.turns.at(start+uint64(i)))
	}
	before := min(t.missed, t.reader.Missed()) // a rollback takes the count back
	t.missed = t.reader.Missed()
	return t.missed - before
}

func (t *tap[T]) Close() {
	t.reader.Close()
	n := t.reader.channel.network
	n.taps = slices.DeleteFunc(n.taps, func(other *tap[T]) bool { return other == t })
}
