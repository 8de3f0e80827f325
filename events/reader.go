package events

import "slices"

// Reader is a consumer that the host knows of. Events wait for it beyond their
// two frames, up to the group's event limit, and restoring a checkpoint puts it
// back where it was.
type Reader[T any] struct {
	channel *channel[T]
	place
}

type place struct{ next, missed uint64 }

// NewReader returns a reader that starts at the oldest event held. It needs the
// group to itself. Close a reader that is no longer read.
func NewReader[T any](h Host) *Reader[T] { return open[T](h).newReader() }

func (ch *channel[T]) newReader() *Reader[T] {
	r := &Reader[T]{channel: ch, place: place{next: ch.lastFrame}}
	ch.readers = append(ch.readers, r)
	return r
}

// Consume returns the events that the reader has not seen, and moves it past them.
func (r *Reader[T]) Consume() []T {
	ch := r.channel
	from := min(max(r.next, ch.first), ch.end())
	r.place = place{next: ch.end(), missed: r.Missed()}
	return ch.handOut(from, r.next)
}

// Missed returns how many events were dropped unread, by the limit or by Clear.
func (r *Reader[T]) Missed() uint64 { return r.missed + max(r.next, r.channel.first) - r.next }

// Close stops events from waiting for the reader. It needs the group to itself.
func (r *Reader[T]) Close() {
	r.channel.readers = slices.DeleteFunc(r.channel.readers, func(other *Reader[T]) bool { return other == r })
}
