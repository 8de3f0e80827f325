package store

import "fmt"

// Cause is why a group's state is changing.
type Cause uint8

// The causes. Package group documents them.
const (
	Playing Cause = iota
	Importing
	Loading
	Replaying
	Restoring
	Undoing
	Applying
)

// PutsBack reports whether the cause brings back a state that was played before.
func (c Cause) PutsBack() bool {
	return c == Loading || c == Replaying || c == Restoring || c == Undoing
}

// Timeline says why the state is changing, and when it last jumped. Any package
// may ask it; only package group moves it on.
type Timeline struct {
	cause    Cause
	exact    bool // what watchers do to the state that is being put back is dropped
	resumed  bool // the operation has come to what its watchers queued
	watching bool
	now      Moment
	bases    uint64 // how many have been numbered
}

// Moment is a place in a timeline. A reader keeps one, and later compares it with
// the present to learn what has happened to the state in between.
type Moment struct{ epoch, branch, base uint64 }

// SameEpoch reports whether shared handles mean the same at both moments. A load
// begins a new epoch, and so does a whole state from another source or epoch.
func (m Moment) SameEpoch(other Moment) bool { return m.epoch == other.epoch }

// SameBranch reports whether one moment led to the other with no new epoch, no
// restore and no undone transaction.
func (m Moment) SameBranch(other Moment) bool { return m.branch == other.branch }

// SameBase reports whether the states at both moments come from the same last
// load or delta. A rewind goes back to the base of the state that it restores.
func (m Moment) SameBase(other Moment) bool { return m.epoch == other.epoch && m.base == other.base }

// Cause returns the cause of the change in progress, and Playing if there is none.
func (t *Timeline) Cause() Cause {
	if t.resumed {
		return Playing
	}
	return t.cause
}

// Now returns the present moment.
func (t *Timeline) Now() Moment { return t.now }

// Epoch returns a number that rises with each new epoch.
func (t *Timeline) Epoch() uint64 { return t.now.epoch }

// Watching reports whether one of the program's watchers is running.
func (t *Timeline) Watching() bool { return t.watching }

// Exact reports whether some of what a watcher does would be dropped.
func (t *Timeline) Exact() bool { return t.exact }

// Drops reports whether a watcher's change to a type, on a local or a shared
// entity, would be dropped. With no definition it asks about a birth or a death.
func (t *Timeline) Drops(local bool, d *Definition) bool {
	return t.cause == Undoing || t.exact && !local && (d == nil || !d.Transient)
}

// DropsSpawn is Drops for a watcher's spawn. A replica makes every spawn local, but a replay
// or an exact delta brings what the watcher spawned at the source, so there its own wish counts.
func (t *Timeline) DropsSpawn(local, replica bool) bool {
	return t.Drops(local || replica && t.cause != Replaying && t.cause != Applying, nil)
}

// Rewinding reports whether the operation is the rollback engine's.
func (t *Timeline) Rewinding() bool { return t.cause == Restoring || t.cause == Undoing }

// Enter begins an operation with that cause. A load or a delta is exact only on request.
func (t *Timeline) Enter(cause Cause, exact bool) {
	t.cause = cause
	t.exact = exact || cause.PutsBack() && cause != Loading
	t.resumed = false
}

// Resume has the rest of the operation count as play, for what watchers queued.
// What was being dropped still is.
func (t *Timeline) Resume() { t.resumed = true }

// Rebase records that state has come from outside, perhaps with a new epoch.
func (t *Timeline) Rebase(newEpoch bool) {
	t.bases++
	t.now.base = t.bases
	if newEpoch {
		t.now.epoch++
		t.now.branch++
	}
}

// Branch records that the state goes back to what it was at an earlier moment.
func (t *Timeline) Branch(from Moment) {
	t.now.branch++
	t.now.base = from.base
}

// RefuseInWatcher panics if a watcher is running. The action completes
// "a watcher cannot", and caller is the package that the program called.
func (g *Group) RefuseInWatcher(caller, action string) {
	if g.Timeline.watching {
		panic(fmt.Sprintf("%s: a watcher cannot %s, as the change it watches is half made; do it after the operation", caller, action))
	}
}

// RefuseOverwrite is RefuseInWatcher for an action that replaces the declared
// resources. It also panics if one of those is lent.
func (g *Group) RefuseOverwrite(caller, action string, private bool) {
	g.RefuseInWatcher(caller, action)
	for d, r := range g.DeclaredResources() {
		if r.Lent > 0 && (private || !d.Private) {
			panic(fmt.Sprintf("%s: cannot %s while the resource %v is lent; do it after resources.Lend returns", caller, action, r.Type))
		}
	}
}
