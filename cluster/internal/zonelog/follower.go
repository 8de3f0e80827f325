package zonelog

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/journal"
)

// World is what a [Follower] plays into. An error that means damage wraps journal.ErrDamaged.
type World interface {
	// Load replaces the world with a snapshot.
	Load(snapshot []byte) error
	// Play applies the whole records of a recording.
	Play(entry []byte) error
}

// Follower keeps a [World] at the end of a log.
type Follower struct {
	Log   *Log
	World World
	// Salvage keeps the world as it was before a damaged record, where CatchUp would fail.
	Salvage bool
	// Warn is told of each damage that is worked around.
	Warn func(damage error)

	next     uint64  // the record to read, or zero to start from the newest snapshot
	base     *object // the newest snapshot that is not known to be damaged
	passed   string  // the ID of a snapshot that is
	tried    uint64  // the newest snapshot's record when the follower last started
	loaded   bool
	stuck    bool // the world stands before damage
	released bool
	assembler
}

// Position returns the sequence of the last record that was read.
func (f *Follower) Position() uint64 { return max(f.next, 1) - 1 }

// Vacant reports whether the zone has never had an owner, or its last has let go.
func (f *Follower) Vacant() bool { return f.released || f.Position() == 0 }

// Owner returns who wrote the last record.
func (f *Follower) Owner() string { return f.owner }

// Loaded reports whether the log has given the world a state.
func (f *Follower) Loaded() bool { return f.loaded }

// CatchUp plays all that the log held when it was called. After an error that wraps
// [ErrUnreachable] it may be called again; any other is final.
func (f *Follower) CatchUp(ctx context.Context) error {
	first, last, err := f.Log.span(ctx)
	if err != nil {
		return err
	}
	if last < f.Position() {
		return unreachable(fmt.Errorf("the stream ends at record %d, and had record %d", last, f.Position()))
	}
	if f.next < max(first, 1) {
		if err := f.start(ctx, first); err != nil {
			return err
		}
	}
	for r, err := range f.Log.read(ctx, f.next, last) {
		if err == nil && f.stuck && r.Kind == kindSnapshot && r.Sequence > f.tried {
			f.next = 0
			return f.CatchUp(ctx) // that snapshot has a later state than can be salvaged
		}
		if err == nil {
			err = f.play(ctx, r)
		}
		if err := f.workAround(err); err != nil {
			return err
		}
		f.next++
	}
	return nil
}

// start loads the newest snapshot, or if that is damaged the one before.
func (f *Follower) start(ctx context.Context, first uint64) error {
	newest, err := f.Log.newestSnapshot(ctx)
	switch {
	case err != nil:
		return err
	case newest.Snapshot == nil && first > 1:
		return damaged("the records before %d are gone, and no snapshot follows them", first)
	case newest.Snapshot == nil:
		f.next = 1
		return nil
	case newest.Snapshot.Begin < first:
		return damaged("the records from %d to %d are missing", newest.Snapshot.Begin, first-1)
	}
	f.tried = newest.Sequence
	err = f.load(ctx, newest.Snapshot)
	if previous := newest.Previous; errors.Is(err, journal.ErrDamaged) && previous != nil && previous.Begin >= first {
		f.passed = newest.Snapshot.ID
		f.Warn(fmt.Errorf("%w; going on from generation %d", err, previous.Generation))
		err = f.load(ctx, previous)
	}
	if err == nil {
		f.next, f.stuck, f.assembler = f.base.Begin, false, assembler{}
	}
	return err
}

func (f *Follower) load(ctx context.Context, o *object) error {
	data, err := f.Log.download(ctx, o)
	if err == nil {
		err = f.World.Load(data)
	}
	if err == nil {
		f.base, f.loaded = o, true
	}
	return err
}

func (f *Follower) play(ctx context.Context, r record) error {
	f.released = r.Kind == kindRelease
	if f.stuck {
		f.owner, f.generation = r.Owner, max(f.generation, r.Generation)
		return nil
	}
	entry, err := f.take(r)
	switch {
	case err != nil:
		return err
	case r.Kind == kindSnapshot:
		return f.noteSnapshot(ctx, r.Snapshot)
	case entry == nil:
		return nil
	case !f.loaded:
		return damaged("record %d follows no snapshot", r.Sequence)
	}
	if err := f.World.Play(entry); err != nil {
		return fmt.Errorf("record %d: %w", r.Sequence, err)
	}
	return nil
}

// noteSnapshot loads one that comes before its generation's entries: those need not
// follow from what has been played, and under a new owner they never do.
func (f *Follower) noteSnapshot(ctx context.Context, o *object) error {
	known := o.ID == f.passed || f.base != nil && o.Begin <= f.base.Begin
	switch {
	case known:
		return nil
	case o.Generation == f.generation && f.position == 0:
		return f.load(ctx, o)
	}
	f.base = o
	return nil
}

func (f *Follower) workAround(err error) error {
	if !f.Salvage || !f.loaded || !errors.Is(err, journal.ErrDamaged) {
		return err
	}
	if !f.stuck {
		f.Warn(fmt.Errorf("%w; salvaging the tick before it", err))
	}
	f.stuck, f.released = true, false
	return nil
}
