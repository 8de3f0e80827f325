package store

import "github.com/orrery/orrery/entity"

// Kind is what happened to an entity.
type Kind uint8

// A spawn announces Spawned, then for each member Arrived and Added for each
// component. A despawn announces for each member Removed for each component and
// Left, then Untagged for each tag, then Despawned. Removed, Left and all of a
// despawn come before the change, the others after it.
const (
	Spawned Kind = iota + 1
	Despawned
	Tagged
	Untagged
	Arrived
	Left
	Added
	Removed
	Assigned // Set replaced a value; only for a Component that is Watched
)

// Change is one structural change, as observers are told of it.
type Change struct {
	Kind      Kind
	Entity    entity.ID
	World     *World     // for Arrived, Left, Added, Removed and Assigned
	Component *Component // for Added, Removed and Assigned
	Tag       *Tag       // for Tagged and Untagged
}

// Observer is told of every change within the operation that makes it. It must
// not change the group.
type Observer interface {
	Observe(Change)
}

// Log is the record behind a member.Log.
type Log struct {
	Sequence uint64 // of the latest entry, 0 if not started
	// Undo drops the entries after a sequence number. Their numbers are not used again.
	Undo     func(sequence uint64)
	Recorder Observer    // makes the entries while the group has it as an observer
	Public   Opener[Log] // the *member.Log
}
