package events

import (
	"slices"
	"sync/atomic"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// network is the further state of a channel whose events cross the network, which
// neither a load nor a rewind can ask to send them again.
type network[T any] struct {
	named   func(*T) []entity.ID
	taps    []*tap[T]
	turns   turns
	dropped int
	// arrivals has those that the channel still holds, oldest first. An open transaction
	// shares the array, so its elements are never overwritten but by undoing that.
	arrivals []arrival[T]
	owed     []arrival[T] // those that a restore has just taken out
	serial   uint64       // of the last arrival
	latest   uint64       // the serial of the last arrival on the way to the present state
	// handled is the position up to which Frame or a Consume has handed events out.
	// Systems that only read may run at once, hence the atomic.
	handled atomic.Uint64
}

// arrival is an event that the network has delivered.
type arrival[T any] struct {
	event       T
	serial      uint64
	position    uint64
	inLastFrame bool // when a restore took it out
}

// networkMark is the part of a network that a checkpoint covers.
type networkMark[T any] struct {
	latest, handled uint64
	arrivals        []arrival[T] // good only for undoing a transaction
}

// Connect, Deliver, Hasten, Dropped and Tap implement store.Port.
func (ch *channel[T]) Connect(named func(*T) []entity.ID) {
	if ch.network == nil {
		ch.network = &network[T]{named: named}
	}
}

func (ch *channel[T]) Deliver(event T) {
	ch.network.serial++
	ch.arrive(arrival[T]{event: event, serial: ch.network.serial})
}

func (ch *channel[T]) Hasten() { ch.thisFrame = ch.end() }

func (ch *channel[T]) Dropped() int { return ch.network.dropped }

func (ch *channel[T]) arrive(a arrival[T]) {
	n := ch.network
	a.position = ch.end()
	n.arrivals, n.latest = append(n.arrivals, a), a.serial
	ch.send(a.event)
	ch.forgetExpired()
}

func (ch *channel[T]) forgetExpired() {
	n := ch.network
	for len(n.arrivals) > 0 && n.arrivals[0].position < ch.first {
		n.arrivals = n.arrivals[1:]
	}
}

// handOut returns the events between two positions, for the game to act on.
func (ch *channel[T]) handOut(from, to uint64) []T {
	if n := ch.network; n != nil && from < to {
		for handled := n.handled.Load(); handled < to; handled = n.handled.Load() {
			n.handled.CompareAndSwap(handled, to)
		}
	}
	return ch.between(from, to)
}

func (n *network[T]) mark() networkMark[T] {
	return networkMark[T]{n.latest, n.handled.Load(), n.arrivals}
}

// rewindArrivals takes out the arrivals that a saved state lacks. Those of an
// undone transaction are not owed: their sender is told, and delivers them again.
func (ch *channel[T]) rewindArrivals(to networkMark[T], undoing bool) {
	n := ch.network
	if undoing {
		n.arrivals = to.arrivals
	}
	kept := len(n.arrivals)
	for kept > 0 && n.arrivals[kept-1].serial > to.latest {
		kept--
	}
	waiting := max(ch.first, n.handled.Load())
	for _, a := range n.arrivals[kept:] {
		if a.position >= waiting {
			a.inLastFrame = a.position < ch.thisFrame
			n.owed = append(n.owed, a)
		}
	}
	if kept < len(n.arrivals) {
		n.arrivals = slices.Clip(n.arrivals[:kept])
	}
	n.latest = to.latest
	n.handled.Store(to.handled)
}

// repay sends again what a restore took out, if possible into the frame that it was in.
func (ch *channel[T]) repay(voids func(entity.ID) bool) {
	n := ch.network
	for _, a := range n.owed {
		// A replica's handles are its source's, which has not gone back.
		if !ch.group.Replica && slices.ContainsFunc(n.named(&a.event), voids) {
			n.dropped++
			continue
		}
		frameIsEmpty := ch.thisFrame == ch.end()
		ch.arrive(a)
		if a.inLastFrame && frameIsEmpty {
			ch.Hasten()
		}
	}
	n.owed = nil
}

// Drop implements store.Port. The events before those that go move up into the
// gaps, so that a consumer that is up to date stays so; those that were handled
// already go too, or a consumer that is past them would get them twice.
func (ch *channel[T]) Drop(voids func(entity.ID) bool) {
	n := ch.network
	handled := n.handled.Load()
	unread := handled
	for _, r := range ch.readers {
		unread = min(unread, r.next)
	}
	var kept []T // latest first
	var keptTurns []store.Turn
	first, lastFrame, thisFrame := ch.end(), ch.end(), ch.end()
	for i := range slices.Backward(ch.events) {
		position := ch.first + uint64(i)
		named, moved := slices.ContainsFunc(n.named(&ch.events[i]), voids), position+1 < first
		if named && position >= unread {
			n.dropped++
		}
		if named || moved && position < handled {
			continue
		}
		kept, keptTurns = append(kept, ch.events[i]), append(keptTurns, n.turns.at(position))
		first--
		if position >= ch.lastFrame {
			lastFrame = first
		}
		if position >= ch.thisFrame {
			thisFrame = first
		}
	}
	slices.Reverse(kept)
	slices.Reverse(keptTurns)
	n.turns = turns{keptTurns, first}
	for _, t := range n.taps {
		t.skipTo(first)
	}
	ch.rewinds.rewritten.add(ch.first)
	ch.frames = frames[T]{events: kept, first: first, lastFrame: lastFrame, thisFrame: thisFrame}
	ch.forgetExpired()
}
