package schedule

import (
	"reflect"
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/internal/store"
)

// Writer sends events of one type for one system. Systems that send the same
// type may run at once: their events arrive in the order of the plan.
type Writer[T any] struct {
	merger  *merger[T]
	rank    int
	pending []T
	turns   []store.Turn // one for each pending event, if they cross a network
	serial  *uint64      // of the system's last turn
}

// NewWriter returns a writer for the system.
func NewWriter[T any](s *Setup) *Writer[T] {
	made, m := s.open(), mergerOf[T](s)
	w := &Writer[T]{merger: m, rank: s.system.rank, serial: &made.turns}
	made.access.add(subject{channel: m.channel}, sends)
	made.outboxes = append(made.outboxes, w)
	return w
}

// Send sends an event. Readers later in the plan get it in the same tick.
func (w *Writer[T]) Send(event T) {
	w.pending = append(w.pending, event)
	if w.merger.channel.Tapped {
		w.takeTurn()
	}
}

// takeTurn notes where the last event stands among those of other types.
func (w *Writer[T]) takeTurn() {
	*w.serial++
	turn := store.Turn{Clock: store.ScopeOf(w.merger.host).TurnClock.Load(), System: w.rank + 1, Serial: *w.serial}
	for len(w.turns) < len(w.pending) { // more than one if the system has only just made the server
		w.turns = append(w.turns, turn)
	}
}

// outbox is a Writer of any type.
type outbox interface {
	flusher
	attach()
	detach()
	discard()
}

func (w *Writer[T]) attach() {
	m := w.merger
	at := sort.Search(len(m.writers), func(i int) bool { return m.writers[i].rank > w.rank })
	m.writers = slices.Insert(m.writers, at, w)
}

func (w *Writer[T]) detach() {
	w.merger.writers = slices.DeleteFunc(w.merger.writers, func(other *Writer[T]) bool { return other == w })
}

func (w *Writer[T]) discard() {
	clear(w.pending)
	w.pending, w.turns = w.pending[:0], w.turns[:0]
}

func (w *Writer[T]) flush() {
	if len(w.pending) > 0 {
		w.merger.flush()
	}
	if w.merger.channel.Tapped {
		store.ScopeOf(w.merger.host).TurnClock.Add(1)
	}
}

// Reader gives one system each event of one type once, however rarely it runs,
// and whether a system or events.Send sent it. A rollback puts it back.
type Reader[T any] struct {
	merger       *merger[T]
	reader       *events.Reader[T]
	voidedBefore uint64 // the merger's count when the reader was made
}

// NewReader returns a reader for the system.
func NewReader[T any](s *Setup) *Reader[T] {
	made, m := s.open(), mergerOf[T](s)
	made.access.add(subject{channel: m.channel}, reads)
	r := inherit(s, m)
	if r == nil {
		r = &Reader[T]{m, events.NewReader[T](s.host), m.voided}
	}
	made.inboxes = append(made.inboxes, r)
	return r
}

// inherit returns a reader of the instance that is being replaced, or nil.
func inherit[T any](s *Setup, m *merger[T]) *Reader[T] {
	if old := s.system.instance; old != nil {
		for _, in := range old.inboxes {
			if r, ok := in.(*Reader[T]); ok && r.merger == m && !slices.Contains(s.made.inboxes, in) {
				return r
			}
		}
	}
	return nil
}

// Consume returns the events since the last call, oldest first. The slice is good
// until the system returns.
func (r *Reader[T]) Consume() []T {
	r.merger.flush()
	return r.reader.Consume()
}

// Missed returns how many events were dropped unread, by the group's event
// limit, by events.Clear, by a load, or because a handle in them lost its meaning.
func (r *Reader[T]) Missed() uint64 {
	r.merger.flush()
	return r.reader.Missed() + r.merger.voided - r.voidedBefore
}

// inbox is a Reader of any type.
type inbox interface{ close() }

func (r *Reader[T]) close() { r.reader.Close() }

// closeInboxes closes the readers that the surviving instance does not share.
func (i *instance) closeInboxes(survivor *instance) {
	for _, in := range i.inboxes {
		if !slices.Contains(survivor.inboxes, in) {
			in.close()
		}
	}
}

type flusher interface{ flush() }

// merger moves the events of all writers into one channel. A reader never runs
// beside a writer, so what is pending when it reads is fixed by the plan.
type merger[T any] struct {
	host    store.Host
	channel *store.Channel
	writers []*Writer[T] // in the order of the plan
	lock    sync.Mutex   // readers run beside each other, and the first one merges
	voided  uint64       // how many pending events jumped has dropped
}

func mergerOf[T any](s *Setup) *merger[T] {
	events.NewReader[T](s.host).Close() // makes the channel
	channel := store.ScopeOf(s.host).ChannelsByType.Get(reflect.TypeFor[T]())
	if s.app.channels[channel] == nil {
		m := &merger[T]{host: s.host, channel: channel}
		s.app.channels[channel] = m
		store.Follow(s.app.record, m, (*merger[T]).jumped)
	}
	return s.app.channels[channel].(*merger[T])
}

// jumped drops the pending events that would name a stranger. A system with the whole
// group can have some when it loads a game, applies a delta or undoes a transaction.
func (m *merger[T]) jumped(jump store.Jump) {
	for _, w := range m.writers {
		if len(w.pending) == 0 {
			continue
		}
		event, pending, turns := store.Undeclared(store.AsResource, m.channel.Type), w.pending, w.turns
		w.pending, w.turns = pending[:0], turns[:0]
		for i := range pending {
			if event.HoldsHandle(unsafe.Pointer(&pending[i]), jump.Voids) {
				m.voided++
				continue
			}
			w.pending = append(w.pending, pending[i])
			if i < len(turns) {
				w.turns = append(w.turns, turns[i])
			}
		}
		clear(pending[len(w.pending):])
	}
}

func (m *merger[T]) flush() {
	m.lock.Lock()
	defer m.lock.Unlock()
	if store.Checked {
		g := store.ScopeOf(m.host).Group
		defer func(check func(store.Access)) { g.OnUse = check }(g.OnUse)
		g.OnUse = nil
	}
	for _, w := range m.writers {
		for i, turn := range w.turns {
			m.channel.ChannelOps.(store.Port[T]).SendIn(turn, w.pending[i])
		}
		for _, event := range w.pending[len(w.turns):] {
			events.Send(m.host, event)
		}
		w.discard()
	}
}
