package netsync

import "sync"

// messageOverhead is counted for each message in an inbox, so that tiny ones fill it too.
const messageOverhead = 64

// inbox passes what a reader has decoded to the game loop. When the loop falls
// behind, the reader waits, and so in the end does the sender.
type inbox[T any] struct {
	emptied chan struct{}

	mu       sync.Mutex
	capacity int // in the sizes given to put
	items    []T
	bytes    int
	taken    []T
}

func newInbox[T any](capacity int) *inbox[T] {
	return &inbox[T]{capacity: capacity, emptied: make(chan struct{}, 1)}
}

// widen raises the capacity. It is for the reader, before its first put.
func (b *inbox[T]) widen(capacity int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.capacity = max(b.capacity, capacity)
}

// put adds an item, and waits while the inbox is full and the line is open. It
// returns the line's error.
func (b *inbox[T]) put(l *line, item T, size int) error {
	b.mu.Lock()
	b.items = append(b.items, item)
	b.bytes += size + messageOverhead
	for b.bytes > b.capacity {
		b.mu.Unlock()
		select {
		case <-b.emptied:
		case <-l.ended:
			return l.err()
		}
		b.mu.Lock()
	}
	b.mu.Unlock()
	return l.err()
}

// take empties the inbox. The result is valid until the next take.
func (b *inbox[T]) take() []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.taken)
	if b.bytes > b.capacity {
		signal(b.emptied)
	}
	b.taken, b.items, b.bytes = b.items, b.taken[:0], 0
	return b.taken
}
