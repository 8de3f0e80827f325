package snapshot

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// WithCursor stores in the file the cursor at which it was saved, usually that of
// delta.Source.Cursor. [LoadAt] returns it, so that a replica can go on from there.
// A snapshot holds no baselines, so the cursor is stored as one of format 1.
func WithCursor(c delta.Cursor) SaveOption {
	c = c.WithFormat(1)
	return saveOption(func(config *saveConfig) { config.cursor, _ = c.MarshalCBOR() }) // it cannot fail
}

// RecordFormat sets the delta format of a [Recorder]'s records: 1, which is the
// default, or 2. Format 2 holds differences from the record before, and is far
// smaller. It takes more memory on both sides, and the first release cannot read it.
func RecordFormat(format int) SaveOption {
	delta.Cursor{}.WithFormat(format) // panics if there is no such format
	return saveOption(func(config *saveConfig) { config.recordFormat = format })
}

// Recorder writes a recording: a snapshot, and then a record of what changed at
// each call of Record. It includes private data and quantizes nothing, so it serves
// as an incremental autosave and as a replay. [NewPlayer] and [Replay] read it.
type Recorder struct {
	recorderRef
	w       io.Writer
	group   *group.Group
	source  *delta.Source
	cursor  delta.Cursor
	format  int
	handles handle.Range // the allocator as of the last record
	moment  store.Moment // of the last record
	tick    uint64       // likewise
	checker recordChecker
	freed   []byte
	delta   []byte
	record  []byte
	err     error // after which the file cannot go on
}

type recorderRef = store.Ref[deltafile.Recorder]

// NewRecorder saves g to w and returns the recorder that continues the file. It
// needs the group to itself.
func NewRecorder(w io.Writer, g *group.Group, opts ...SaveOption) (*Recorder, error) {
	config := newSaveConfig(opts)
	r := &Recorder{
		w: w, group: g, source: delta.NewSource(g, delta.ForRecording()), handles: sharedHandles(g), moment: store.Open(g).Timeline.Now(),
		checker: newRecordChecker(store.Open(g), config.limits), format: config.recordFormat, tick: g.Tick(),
	}
	r.recorderRef = store.RefTo(&deltafile.Recorder{RecordChanges: func(phase string) error { return r.write(phase, r.format == 2) }})
	started := false
	defer func() { // also if a marshaler or w panics
		if !started {
			r.Close()
		}
	}()
	var err error
	if r.cursor, err = r.source.Capture(); err != nil {
		return nil, fromDelta(err)
	}
	if err := Save(w, g, append(slices.Clip(opts), WithCursor(r.cursor), formatForRecords(store.Open(g)))...); err != nil {
		return nil, err
	}
	started = true
	return r, nil
}

// formatForRecords allows for the records' format and for types that nothing has yet,
// so that an older program says at once that it cannot play the recording.
func formatForRecords(g *store.Group) SaveOption {
	return saveOption(func(config *saveConfig) {
		config.format = max(config.format, uint64(config.recordFormat))
		for _, d := range slices.Concat(declaredComponents(g), g.Resources) {
			if !d.Transient {
				config.format = max(config.format, fileType(d).Format())
			}
		}
	})
}

// Record appends, in one call of Write, all that changed since the last record.
// It is labelled with the group's tick and with phase, which may be empty. After a
// load it is the whole state. Nothing may write the group meanwhile.
//
// If the group cannot be captured, or a [Player] under the same [Limits] would refuse
// the record, nothing is written and a later record has the changes. An error or a
// panic of the writer ends the recording, and every later call returns an error.
func (r *Recorder) Record(phase string) error { return r.write(phase, false) }

func (r *Recorder) write(phase string, onlyChanges bool) error {
	if r.err != nil {
		return r.err
	}
	data, next, err := r.source.AppendSince(r.delta[:0], r.cursor.WithFormat(r.format))
	if errors.Is(err, delta.ErrCursor) {
		data, next, err = r.source.AppendSince(r.delta[:0], delta.Cursor{}.WithFormat(r.format))
	}
	r.delta = data
	if err != nil {
		return fromDelta(err)
	}
	g := store.Open(r.group)
	now := g.Timeline.Now()
	allocation := deltafile.Between(&r.handles, &g.Entities.Shared, !r.moment.SameBranch(now), r.freed)
	r.freed = allocation.Freed
	if onlyChanges && g.Tick == r.tick && deltafile.ChangesNothing(data) && allocation.Keeps(&r.handles) {
		return nil
	}
	record := deltafile.Record{Tick: r.group.Tick(), Phase: phase, Delta: data, Allocation: allocation}
	if err := r.checker.check(record, r.handles.Issued); err != nil {
		return public(err)
	}
	r.record = record.Append(r.record[:0])
	r.err = errBrokenOff // stays if the writer panics
	n, err := r.w.Write(r.record)
	if err == nil && n < len(r.record) {
		err = io.ErrShortWrite
	}
	if err != nil {
		r.err = public(fmt.Errorf("recording: %w", err))
		return r.err
	}
	r.err = nil
	r.cursor, r.moment, r.tick = next, now, g.Tick
	allocation.Apply(&r.handles)
	return nil
}

var errBrokenOff = public(fmt.Errorf("recording: the writer did not return from a record: %w", io.ErrShortWrite))

// Close stops following the group. It writes nothing, and leaves the writer open.
func (r *Recorder) Close() { r.source.Close() }

// sharedHandles copies the state of g's allocator.
func sharedHandles(g *group.Group) handle.Range {
	shared := &store.Open(g).Entities.Shared
	return handle.Range{Issued: shared.Issued, Free: slices.Clone(shared.Free), Freed: shared.Freed}
}

// fromDelta gives an error of package delta the kind that it has in this package.
func fromDelta(err error) error {
	for _, kinds := range [...][2]error{
		{delta.ErrUndeclared, ErrUndeclared}, {delta.ErrSchema, ErrSchema}, {delta.ErrNewer, ErrNewer},
		{delta.ErrLimit, ErrLimit}, {delta.ErrGap, ErrCorrupt}, {delta.ErrStale, ErrCorrupt},
	} {
		if errors.Is(err, kinds[0]) {
			return kindError{err, kinds[1]}
		}
	}
	return err
}
