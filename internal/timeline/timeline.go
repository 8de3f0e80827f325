// Package timeline holds the states of a recording so that any of them can be had
// quickly, without the game's Go types. It is what the inspector shows of a file.
//
// It keeps a snapshot every so often, and between those the records in format 1, which
// need no baseline. So reaching a state costs a few times its size, wherever it lies.
package timeline

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
)

const (
	// defaultMemory is what a timeline may hold if the limits do not say.
	defaultMemory = 1 << 30
	// A span ends once its records take so many times the bytes of its snapshot.
	recordsPerSnapshot = 4
	leastSpan          = 64 << 10
	// recordOverhead is about the memory of a record and its label, apart from their bytes.
	recordOverhead = 128
)

// Label says when a state was recorded.
type Label struct {
	Tick  uint64
	Phase string
}

// Timeline is a sequence of states, numbered from 0. Each snapshot and each record adds
// one. Past its limit on memory it forgets the oldest, and the others keep their numbers.
type Timeline struct {
	limits savefile.Limits
	labels []Label // from the first span's first state on
	spans  []*span
	held   int64
	latest *deltafile.State // nil until a record follows the last snapshot, and after a bad one
	broken bool             // no record can follow before the next snapshot
}

// span is a snapshot and the records that follow it.
type span struct {
	first    int // the number of the snapshot's state
	start    Snapshot
	records  []deltafile.Record
	size     int64 // of start
	recorded int64 // the size of records
}

// Snapshot is one state.
type Snapshot struct {
	*savefile.File
	Data []byte // the bytes that it was read from, or nil
}

// New returns an empty timeline.
func New(limits savefile.Limits) *Timeline { return &Timeline{limits: limits} }

// ReadSnapshot reads and checks the snapshot at the front of r, and not a byte more.
func ReadSnapshot(r io.Reader, limits savefile.Limits) (Snapshot, error) {
	var data bytes.Buffer
	f, err := savefile.Read(io.TeeReader(r, &data), limits)
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{f, data.Bytes()}, f.Verify(limits)
}

// Begin adds a snapshot, which the next records follow. If they can follow the last
// state just as well, it adds nothing.
func (t *Timeline) Begin(s Snapshot) {
	if s.Cursor != nil && bytes.Equal(s.Cursor, t.cursor()) {
		return
	}
	t.latest, t.broken = nil, s.Cursor == nil
	t.labels = append(t.labels, Label{Tick: s.Tick})
	t.addSpan(s)
}

// cursor returns the place that a record must follow, or nil if none can.
func (t *Timeline) cursor() []byte {
	switch {
	case len(t.spans) == 0 || t.broken:
		return nil
	case t.latest != nil:
		return t.latest.Cursor()
	}
	return t.spans[len(t.spans)-1].start.Cursor
}

// CanPlay reports whether there is a state that a record could follow.
func (t *Timeline) CanPlay() bool { return t.cursor() != nil }

func (t *Timeline) addSpan(start Snapshot) {
	s := &span{first: t.Last(), start: start, size: sizeOf(start.File)}
	t.spans = append(t.spans, s)
	t.held += s.size + int64(len(start.Data))
	for limit := cmp.Or(t.limits.Memory, defaultMemory); t.held > limit && len(t.spans) > 1; {
		oldest := t.spans[0]
		t.held -= oldest.size + int64(len(oldest.start.Data)) + oldest.recorded
		t.labels = t.labels[t.spans[1].first-oldest.first:]
		t.spans = slices.Delete(t.spans, 0, 1)
	}
}

// sizeOf returns about how much memory f holds.
func sizeOf(f *savefile.File) int64 {
	handles, size := len(f.Slots)+len(f.Free), 0
	for _, t := range f.Tables {
		handles += len(t.Entities)
		for _, column := range t.Columns {
			size += len(column.Data)
		}
	}
	for _, tag := range f.Tags {
		handles += len(tag.Entities)
	}
	for _, r := range f.Resources {
		size += len(r.Data)
	}
	return int64(size) + 8*int64(handles)
}

// Play adds the state after a record. After an error the earlier states remain, and
// only a snapshot can follow them.
func (t *Timeline) Play(record deltafile.Record) error {
	if !t.CanPlay() {
		return errors.New("there is no snapshot for it to follow")
	}
	err := t.play(record)
	if err != nil {
		t.latest, t.broken = nil, true
	}
	return err
}

func (t *Timeline) play(record deltafile.Record) (err error) {
	s := t.spans[len(t.spans)-1]
	if t.latest == nil {
		t.latest, err = deltafile.NewState(s.start.File, t.limits)
	}
	if err == nil {
		err = t.latest.Play(record)
	}
	if err != nil {
		return err
	}
	label := Label{t.latest.Tick, record.Phase}
	if s.recorded >= max(recordsPerSnapshot*s.size, leastSpan) {
		next, err := s.snapshotOf(t.latest)
		if err != nil {
			return err
		}
		t.labels = append(t.labels, label)
		t.addSpan(next)
		return nil
	}
	record.Delta, record.Freed = bytes.Clone(t.latest.AppendPlain(nil)), bytes.Clone(record.Freed)
	size := int64(len(record.Delta) + len(record.Freed) + len(record.Phase) + recordOverhead)
	t.labels, s.records = append(t.labels, label), append(s.records, record)
	s.recorded += size
	t.held += size
	return nil
}

// snapshotOf keeps apart the components that are apart in the span's own snapshot.
func (s *span) snapshotOf(state *deltafile.State) (Snapshot, error) {
	families := map[string]int{}
	for i, family := range s.start.Families() {
		for _, table := range family {
			for _, column := range table.Columns {
				families[column.Name] = i + 1
			}
		}
	}
	f, err := state.File(families)
	if err != nil {
		return Snapshot{}, err
	}
	f.Header = s.start.Header
	return Snapshot{File: f}, nil
}

// First returns the number of the oldest state that is still held.
func (t *Timeline) First() int {
	if len(t.spans) == 0 {
		return 0
	}
	return t.spans[0].first
}

// Last returns the number of the newest state, or -1 if there is none.
func (t *Timeline) Last() int { return t.First() + len(t.labels) - 1 }

// Label returns that of a state from First to Last.
func (t *Timeline) Label(n int) Label { return t.labels[n-t.First()] }

// At returns a state from First to Last.
func (t *Timeline) At(n int) (Snapshot, error) {
	i, found := slices.BinarySearchFunc(t.spans, n, func(s *span, n int) int { return cmp.Compare(s.first, n) })
	if found {
		return t.spans[i].start, nil
	}
	s := t.spans[i-1]
	if n == t.Last() && t.latest != nil {
		return s.snapshotOf(t.latest)
	}
	state, err := deltafile.NewState(s.start.File, t.limits)
	if err != nil {
		return Snapshot{}, err
	}
	for _, record := range s.records[:n-s.first] {
		if err := state.Play(record); err != nil {
			return Snapshot{}, err
		}
	}
	return s.snapshotOf(state)
}

// Find returns the last state of a tick. If that tick was not recorded, it returns the
// last state of the nearest tick before it, and false if there is none.
func (t *Timeline) Find(tick uint64) (n int, found bool) {
	var nearest uint64
	for i, label := range t.labels {
		if label.Tick <= tick && label.Tick >= nearest {
			n, nearest, found = t.First()+i, label.Tick, true
		}
	}
	return n, found
}

// TickBefore returns the last state before n that has another tick, or else the first.
func (t *Timeline) TickBefore(n int) int {
	before := n
	for before > t.First() && t.Label(before).Tick == t.Label(n).Tick {
		before--
	}
	return before
}
