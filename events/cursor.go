package events

// Cursor is one consumer's position in one host's channel. The zero value
// starts at the oldest event held.
type Cursor[T any] struct {
	next    uint64
	missed  uint64
	rewinds uint64 // how many of the channel's rewinds it knows of
	started bool
	rewound bool
}

// Missed returns how many events have expired unread, as of the last Consume.
func (c *Cursor[T]) Missed() uint64 { return c.missed }

// Rewound reports whether the last Consume found that the group had gone back
// to a checkpoint. The cursor does not go back with it, as a [Reader] does:
// it goes on with the events sent since.
func (c *Cursor[T]) Rewound() bool { return c.rewound }

// Consume returns the events that the cursor has not seen, and moves it past them.
func Consume[T any](h Host, c *Cursor[T]) []T {
	ch := find[T](h)
	if ch == nil {
		c.started = true
		return nil
	}
	return ch.handOut(c.advance(ch))
}

// advance moves the cursor to the end, and returns the positions that it has passed.
func (c *Cursor[T]) advance(ch *channel[T]) (from, to uint64) {
	if !c.started {
		*c = Cursor[T]{next: ch.lastFrame, rewinds: ch.rewinds.count, started: true}
	}
	c.rewound = c.rewinds != ch.rewinds.count
	from = min(c.next, ch.rewinds.lowestSince(c.rewinds), ch.end())
	if from < ch.lastFrame {
		c.missed += ch.lastFrame - from
		from = ch.lastFrame
	}
	c.next, c.rewinds = ch.end(), ch.rewinds.count
	return from, c.next
}

// Peek returns what [Consume] would, and leaves the cursor where it is.
func Peek[T any](h Host, c *Cursor[T]) []T {
	ch := find[T](h)
	if ch == nil {
		return nil
	}
	ahead := *c
	return ch.between(ahead.advance(ch))
}
