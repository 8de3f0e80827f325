package store

import "github.com/orrery/orrery/internal/handle"

// Witness is told who is at work in a group, so that it can put each change down to
// its author. It only reads the group. While a group has one, its systems take turns.
type Witness interface {
	// Enter says that the actor starts, within whoever is at work already.
	Enter(Actor)
	// Leave says that the actor that entered last has ended.
	Leave()
	// TickEnds is called by Step, before the tick is counted.
	TickEnds()
}

// Actor is one step in the chain that leads to a change: a system, its commands,
// a watcher, or an operation with a cause of its own.
type Actor struct {
	System   string
	Commands bool // the system's queue is being applied
	Watcher  *Watcher
	// Queued is set for a change that was put off to the end of an operation: by
	// Watcher, or if that is nil by the rules of a relation.
	Queued bool
	Cause  Cause
}

// Watcher describes what group.OnAdd or one of its like has registered. The zero
// value stands for other code of the program that runs under the rules for watchers.
type Watcher struct {
	Kind      Kind
	Component *Component
	Tag       *Tag
	Code      uintptr // the entry of the function that was given
}

// QueueUse is what a group.Commands has been asked to change so far.
type QueueUse struct {
	Components       []*Component  // set or removed
	Tags             handle.Bitmap // by Tag.ID
	Spawns, Despawns bool
}
