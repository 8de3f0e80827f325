package journal

import (
	"context"
	"io"
	"iter"
)

// Storage keeps a journal's bytes. Package disk has one on a folder.
//
// It holds generations, numbered upwards from 1. Each has a log of entries, and may
// have a snapshot of the state at which that log begins. A snapshot, followed by the
// entries of its own and the later generations, is a recording for a snapshot.Player.
//
// One goroutine calls Begin and Append. Another may meanwhile call the rest. A write
// that fails is made again with the same arguments until it succeeds, so it must be
// safe to repeat, unless the error wraps [ErrLocked]: that says that another writer
// has taken over, and ends the journal. No method may keep the bytes that it is given.
type Storage interface {
	// Open makes the caller the only writer, or returns [ErrLocked]. It returns the
	// generations that have been begun and not removed, in order.
	Open(ctx context.Context) (generations []uint64, err error)
	// Begin adds a generation with an empty log, which later entries go to.
	Begin(ctx context.Context, generation uint64) error
	// Append adds the entry that has that many before it, and returns once it would
	// outlast a power cut.
	Append(ctx context.Context, generation uint64, position int, entry []byte) error
	// WriteSnapshot stores all of a snapshot or none, as lastingly as Append.
	WriteSnapshot(ctx context.Context, generation uint64, data []byte) error
	// ReadSnapshot wraps fs.ErrNotExist if the generation has none.
	ReadSnapshot(ctx context.Context, generation uint64) (io.ReadCloser, error)
	// Entries yields the whole entries of a log, each valid until the next. It ends with
	// snapshot.ErrTorn if an Append was broken off after them, with snapshot.ErrCorrupt
	// at a damaged one, and with fs.ErrNotExist if the log is missing.
	Entries(ctx context.Context, generation uint64) iter.Seq2[[]byte, error]
	// RemoveBefore deletes the earlier generations.
	RemoveBefore(ctx context.Context, generation uint64) error
	// Close lets another writer in.
	Close() error
}
