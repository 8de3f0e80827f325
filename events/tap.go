package events

import (
	"slices"
	"sync/atomic"

	"github.com/orrery/orrery/internal/store"
)

// tap implements store.Tap.
type tap[T any] struct {
	reader  *Reader[T]
	missed  uint64
	counter *atomic.Uint64 // shared with channels that other systems may be sending on
	numbers []uint64       // of the events from the position first on
	first   uint64
}

func (ch *channel[T]) Tap(counter *atomic.Uint64) store.Tap[T] {
	t := &tap[T]{reader: ch.newReader(), counter: counter}
	ch.network.taps = append(ch.network.taps, t)
	return t
}

// number gives the next number to the event that is about to be sent at a position.
func (t *tap[T]) number(position uint64) {
	if position < t.first || position > t.first+uint64(len(t.numbers)) {
		t.first = position
	}
	t.numbers = append(t.numbers[:position-t.first], t.counter.Add(1))
	t.forgetBefore(t.reader.channel.first)
}

func (t *tap[T]) forgetBefore(position uint64) {
	if position > t.first {
		t.numbers = t.numbers[min(position-t.first, uint64(len(t.numbers))):]
		t.first = position
	}
}

// numberAt returns zero for an event that is older than the tap.
func (t *tap[T]) numberAt(position uint64) uint64 {
	if position < t.first || position >= t.first+uint64(len(t.numbers)) {
		return 0
	}
	return t.numbers[position-t.first]
}

// skipTo passes over events that are counted as dropped, and so are not missed.
func (t *tap[T]) skipTo(position uint64) {
	r := t.reader
	r.place = place{next: max(r.next, position), missed: r.Missed()}
}

func (t *tap[T]) Drain(yield func(event *T, number uint64)) uint64 {
	sent := t.reader.Consume()
	start := t.reader.next - uint64(len(sent))
	for i := range sent {
		yield(&sent[i], t.numberAt(start+uint64(i)))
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
