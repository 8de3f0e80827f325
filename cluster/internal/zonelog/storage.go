package zonelog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/journal"
)

// A journal is opened on a Writer with Replace, since the Follower has recovered the
// world. So it reads back only the generations that it has begun itself. No method
// gives up on a record before its context ends, so none is called again half done.
var _ journal.Storage = (*Writer)(nil)

// Open returns the last generation.
func (w *Writer) Open(context.Context) ([]uint64, error) {
	if w.generation == 0 {
		return nil, nil
	}
	return []uint64{w.generation}, nil
}

// Begin adds a generation.
func (w *Writer) Begin(ctx context.Context, generation uint64) error {
	sequence, err := w.append(ctx, record{Kind: kindBegin, Generation: generation})
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.begins[generation] = sequence
	return nil
}

// Append stores an entry in pieces that fit a message.
func (w *Writer) Append(ctx context.Context, generation uint64, position int, entry []byte) error {
	r := record{Kind: kindEntry, Generation: generation, Position: position}
	for piece := range slices.Chunk(entry, w.log.piece) {
		r.Data, r.More = bytes.Clone(piece), r.Offset+len(piece) < len(entry)
		if _, err := w.append(ctx, r); err != nil {
			return err
		}
		r.Offset += len(piece)
	}
	return nil
}

// WriteSnapshot stores an object, which counts once a record names it.
func (w *Writer) WriteSnapshot(ctx context.Context, generation uint64, data []byte) error {
	if _, err := w.append(ctx, record{Kind: kindBeat}); err != nil { // the object store has no fence of its own
		return err
	}
	w.mu.Lock()
	stored, previous := &object{Generation: generation, Begin: w.begins[generation]}, w.newest
	w.mu.Unlock()
	if err := w.log.upload(ctx, fmt.Sprintf("%08d-%d.snapshot", generation, w.term), stored, data); err != nil {
		return w.explain(err)
	}
	if _, err := w.append(ctx, record{Kind: kindSnapshot, Snapshot: stored, Previous: previous}); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.snapshots[generation], w.newest = stored, stored
	return nil
}

// ReadSnapshot returns one that this writer has stored.
func (w *Writer) ReadSnapshot(ctx context.Context, generation uint64) (io.ReadCloser, error) {
	w.mu.Lock()
	stored := w.snapshots[generation]
	w.mu.Unlock()
	if stored == nil {
		return nil, fs.ErrNotExist
	}
	data, err := w.log.download(ctx, stored)
	if err != nil {
		return nil, w.explain(err)
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// explain prefers the end of the writer to a failure, which the journal would try again for ever.
func (w *Writer) explain(failure error) error {
	if errors.Is(failure, nats.ErrConnectionClosed) {
		w.end(lostWith(failure))
	}
	return cmp.Or(w.Err(), failure)
}

// Entries yields those of a generation that this writer has begun and ended.
func (w *Writer) Entries(ctx context.Context, generation uint64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		w.mu.Lock()
		begin, end := w.begins[generation], w.begins[generation+1]
		w.mu.Unlock()
		if begin == 0 || end == 0 {
			yield(nil, fs.ErrNotExist)
			return
		}
		var pieces assembler
		for r, err := range w.log.read(ctx, begin, end-1) {
			var entry []byte
			if err == nil {
				entry, err = pieces.take(r)
			}
			if err != nil {
				yield(nil, w.explain(err))
				return
			}
			if entry != nil && !yield(entry, nil) {
				return
			}
		}
	}
}

// RemoveBefore deletes what is older than both that generation and the newest snapshot.
// It does so in the background, as a new owner's first durable tick would wait for it.
func (w *Writer) RemoveBefore(_ context.Context, generation uint64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	kept := w.newest
	if kept == nil || kept.Generation > generation {
		return nil
	}
	maps.DeleteFunc(w.begins, func(g, _ uint64) bool { return g < kept.Generation })
	maps.DeleteFunc(w.snapshots, func(g uint64, _ *object) bool { return g < kept.Generation })
	w.running.Go(func() {
		if err := w.log.removeBefore(w.ctx, kept); err != nil && w.Err() == nil {
			w.terms.Warn(fmt.Errorf("old generations stay until the next snapshot: %w", err))
		}
	})
	return nil
}
