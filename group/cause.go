package group

import "github.com/orrery/orrery/internal/store"

// Cause is why the state is changing.
type Cause uint8

// The causes.
const (
	Playing   = Cause(store.Playing)   // a call, a command, or what a watcher queued
	Importing = Cause(store.Importing) // a prefab or a clone
	Loading   = Cause(store.Loading)   // a snapshot
	Replaying = Cause(store.Replaying) // a recording, with the snapshot at its start
	Restoring = Cause(store.Restoring) // a checkpoint
	Undoing   = Cause(store.Undoing)   // a failed transaction
	Applying  = Cause(store.Applying)  // a delta, on a replica
)

// String returns the constant's name in lower case.
func (c Cause) String() string {
	names := [...]string{"playing", "importing", "loading", "replaying", "restoring", "undoing", "applying"}
	if int(c) >= len(names) {
		return "unknown"
	}
	return names[c]
}

// Cause tells a watcher why it is called. Outside a watcher it is [Playing].
func (g *Group) Cause() Cause { return Cause(g.core.Timeline.Cause()) }
