package events

import "github.com/orrery/orrery/internal/store"

// Host is a group, a member world, or a type that embeds one.
type Host interface{ store.Host }

// Send adds an event to the host's channel for T. The first event of a type
// makes the channel, which needs the group to itself.
func Send[T any](h Host, event T) { open[T](h).send(event) }

// Read returns last frame's events and this frame's, oldest first.
func Read[T any](h Host) []T {
	ch := find[T](h)
	if ch == nil {
		return nil
	}
	return ch.between(ch.lastFrame, ch.end())
}

// Frame returns last frame's events. Step freezes them, so every system in a
// frame sees the same ones.
func Frame[T any](h Host) []T {
	ch := find[T](h)
	if ch == nil {
		return nil
	}
	return ch.handOut(ch.lastFrame, ch.thisFrame)
}

// Sequence returns how many events of type T the host has been sent.
func Sequence[T any](h Host) uint64 {
	ch := find[T](h)
	if ch == nil {
		return 0
	}
	return ch.end()
}

// Clear drops the host's events of type T. Those not yet consumed count as missed.
func Clear[T any](h Host) {
	if ch := find[T](h); ch != nil {
		ch.dropBefore(ch.end())
	}
}
