package store

import (
	"sync/atomic"

	"github.com/orrery/orrery/entity"
)

// Port is what the ChannelOps of an event type T offer the network.
type Port[T any] interface {
	// Connect makes the channel one that crosses the network, whose events outlast a
	// load or a new epoch unless they name an entity. It takes the function that
	// lists the entities which an event names.
	Connect(named func(*T) []entity.ID)
	// Deliver sends an event that has come from the network. Restoring a checkpoint
	// from before it sends it again, unless the game has been handed it or it has expired.
	Deliver(event T)
	// Drop drops the events that name an entity whose handle has lost its meaning.
	Drop(voids func(entity.ID) bool)
	// Dropped counts the unhandled events that went because their handles lost their meaning.
	Dropped() int
	// Tap returns a reader that numbers the events from a counter as they are sent,
	// so that the taps of several channels can be merged.
	Tap(counter *atomic.Uint64) Tap[T]
}

// Tap is a reader of the events that go out over the network.
type Tap[T any] interface {
	// Drain yields the new events with their numbers, and returns how many were missed since the last call.
	Drain(yield func(event *T, number uint64)) (missed uint64)
	Close()
}
