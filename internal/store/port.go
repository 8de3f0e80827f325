package store

import (
	"cmp"
	"reflect"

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
	// Hasten adds this frame's events to the last frame's, as if they had been sent before its Step.
	Hasten()
	// Drop drops the events that name an entity whose handle has lost its meaning.
	Drop(voids func(entity.ID) bool)
	// Dropped counts the unhandled events that went because their handles lost their meaning.
	Dropped() int
	// Tap returns a reader that gives each event its turn, so that the taps of several
	// channels can be merged.
	Tap() Tap[T]
	// SendIn sends an event that has waited since it was given its turn.
	SendIn(turn Turn, event T)
}

// PortOf returns the port of a host's channel for T, or nil if there is no such channel.
func PortOf[T any](h Host) Port[T] {
	channel := ScopeOf(h).ChannelsByType.Get(reflect.TypeFor[T]())
	if channel == nil {
		return nil
	}
	return channel.ChannelOps.(Port[T])
}

// Tap is a reader of the events that go out over the network.
type Tap[T any] interface {
	// Drain yields the new events with their turns, and returns how many were missed since the last call.
	Drain(yield func(event *T, turn Turn)) (missed uint64)
	Close()
}

// Turn is an event's place in the order of sending, across the channels of one scope.
// Systems that run at once share a Clock, and so come in the order of the plan.
type Turn struct {
	Clock  uint64 // Scope.TurnClock when it was sent
	System int    // one more than the rank of the system that queued it, or zero
	Serial uint64 // counts the events that this system has queued
}

// Compare is negative if t comes before other.
func (t Turn) Compare(other Turn) int {
	return cmp.Or(cmp.Compare(t.Clock, other.Clock), cmp.Compare(t.System, other.System), cmp.Compare(t.Serial, other.Serial))
}
