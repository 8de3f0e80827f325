package member

import (
	"slices"
	"sort"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

func init() { store.NewLog = newLog }

// Change is what a log entry says happened.
type Change uint8

// A group's log holds the first four kinds of change, a member's the others.
const (
	Spawned   = Change(store.Spawned)
	Despawned = Change(store.Despawned) // after an Untagged for each tag that it had
	Tagged    = Change(store.Tagged)
	Untagged  = Change(store.Untagged)
	Arrived   = Change(store.Arrived) // before an Added for each component that it came with
	Left      = Change(store.Left)    // after a Removed for each component that it had
	Added     = Change(store.Added)
	Removed   = Change(store.Removed)
)

// String returns the constant's name in lower case.
func (c Change) String() string {
	if c < Spawned || c > Removed {
		return "unknown"
	}
	return [...]string{"spawned", "despawned", "tagged", "untagged", "arrived", "left", "added", "removed"}[c-Spawned]
}

// Entry is one structural change.
type Entry struct {
	Sequence uint64 // counts from 1 and never rewinds
	Tick     uint64
	Phase    string // the scheduler's phase, if there was one
	Change   Change
	Entity   entity.ID
	Name     string // of the component or tag, if the change has one
}

type logRef = store.Ref[store.Log]

// Log is the record of structural changes in a group or in one member. It costs
// nothing until started, and then holds the latest entries up to the group's
// limit. Every method but Start and Started panics if it was never started.
type Log struct {
	logRef
	recorder recorder
}

// recorder implements store.Observer.
type recorder struct {
	record    store.Log
	group     *store.Group
	world     *store.World // nil in the group's log
	started   bool
	entries   []Entry
	forgotten uint64 // the sequence of the last entry dropped from the front
}

func newLog(g *store.Group, w *store.World) *store.Log {
	l := &Log{recorder: recorder{group: g, world: w}}
	l.recorder.record = store.Log{Undo: l.recorder.undo, Recorder: &l.recorder, Public: l}
	l.logRef = store.RefTo(&l.recorder.record)
	return &l.recorder.record
}

// Start begins recording. Starting twice does nothing.
func (l *Log) Start() {
	if r := &l.recorder; !r.started {
		r.started = true
		r.group.Observe(r)
	}
}

// Started reports whether the log records.
func (l *Log) Started() bool { return l.recorder.started }

// Sequence returns the number of the latest entry: a cursor that stands at now.
func (l *Log) Sequence() uint64 { return l.running().record.Sequence }

// Since returns a copy of the entries after a sequence number. If the reader
// fell behind and some of them are gone, complete is false.
func (l *Log) Since(sequence uint64) (entries []Entry, complete bool) {
	r := l.running()
	return slices.Clone(r.entries[r.after(sequence):]), sequence >= r.forgotten
}

// Trim forgets the entries up to and including a sequence number.
func (l *Log) Trim(sequence uint64) {
	r := l.running()
	if n := r.after(sequence); n > 0 {
		r.forgotten = r.entries[n-1].Sequence
		r.entries = slices.Delete(r.entries, 0, n)
	}
}

// Clear forgets every entry. The sequence goes on from where it was.
func (l *Log) Clear() { l.Trim(l.Sequence()) }

func (l *Log) running() *recorder {
	if !l.recorder.started {
		panic("member: this structural log records nothing until started; call Log().Start() before the changes to be read")
	}
	return &l.recorder
}

// after returns the position of the first entry later than sequence.
func (r *recorder) after(sequence uint64) int {
	return sort.Search(len(r.entries), func(i int) bool { return r.entries[i].Sequence > sequence })
}

func (r *recorder) Observe(c store.Change) {
	if c.World != r.world || c.Kind == store.Assigned {
		return
	}
	r.record.Sequence++
	entry := Entry{Sequence: r.record.Sequence, Tick: r.group.Tick, Change: Change(c.Kind), Entity: c.Entity}
	if r.group.Phase != nil {
		entry.Phase = r.group.Phase()
	}
	switch {
	case c.Component != nil:
		entry.Name = c.Component.Name
	case c.Tag != nil:
		entry.Name = c.Tag.Name
	}
	if len(r.entries) >= r.group.LogLimit {
		r.forgotten, r.entries = r.entries[0].Sequence, r.entries[1:]
	}
	r.entries = append(r.entries, entry)
}

func (r *recorder) undo(sequence uint64) { r.entries = r.entries[:r.after(sequence)] }
