package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"slices"

	"github.com/orrery/orrery/snapshot"
)

// replay plays what is stored into a group of its own, so that the game's group, its
// watchers and its goroutine have no part in it.
type replay struct {
	storage Storage
	schema  *schema
	limits  snapshot.Limits
	options []snapshot.LoadOption
}

// folding is the result of a fold.
type folding struct {
	snapshot []byte
	torn     bool // a log ended in an entry that was broken off
}

// errNoBase marks the failure of a snapshot itself, which an earlier one can stand in for.
var errNoBase = errors.New("its snapshot cannot be read")

// storageError is a failure to reach the data, and says nothing about the data.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

func isDamage(err error) bool {
	return errors.Is(err, snapshot.ErrCorrupt) || errors.Is(err, snapshot.ErrTorn) || errors.Is(err, fs.ErrNotExist)
}

// fromStorage tells damage that the storage has found from its other failures.
func fromStorage(err error) error {
	if isDamage(err) {
		return err
	}
	return storageError{err}
}

// fold returns the snapshot that follows from that of the first generation and the logs
// up to the last. At a damaged log it returns both the state before that and the error.
func (r replay) fold(ctx context.Context, first, last uint64) (folding, error) {
	g, logs := r.schema.newGroup(), &logReader{}
	start, err := r.storage.ReadSnapshot(ctx, first)
	if err != nil {
		return folding{}, explainBase(first, fromStorage(err))
	}
	defer func() { _ = start.Close() }()
	logs.front = start
	player, err := snapshot.NewPlayer(logs, g, append(slices.Clip(r.options), r.limits)...)
	if err != nil {
		return folding{}, explainBase(first, err)
	}
	var result folding
	next, stop := iter.Pull2(r.entries(ctx, first, last, &result.torn))
	defer stop()
	logs.front, logs.next = nil, next
	errLogs := player.PlayTo(math.MaxUint64)
	player.Close()
	if errLogs != nil && !isDamage(errLogs) {
		return folding{}, errLogs
	}
	var folded bytes.Buffer
	if err := snapshot.Save(&folded, g, r.limits, snapshot.WithCursor(player.Cursor())); err != nil {
		return folding{}, err
	}
	result.snapshot = folded.Bytes()
	if errLogs != nil {
		return result, fmt.Errorf("%w after tick %d: %w", ErrDamaged, g.Tick(), errLogs)
	}
	return result, nil
}

func explainBase(generation uint64, err error) error {
	if isDamage(err) {
		return fmt.Errorf("%w: generation %d: %w: %w", ErrDamaged, generation, errNoBase, err)
	}
	return fmt.Errorf("generation %d: %w", generation, err)
}

// entries yields those of several logs. It goes on past a torn end, as the player
// refuses a record that does not follow from the one before.
func (r replay) entries(ctx context.Context, first, last uint64, torn *bool) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for generation := first; generation <= last; generation++ {
			for entry, err := range r.storage.Entries(ctx, generation) {
				if errors.Is(err, snapshot.ErrTorn) {
					*torn = true
					break
				}
				if err := errors.Join(err, ctx.Err()); err != nil {
					yield(nil, fmt.Errorf("generation %d: %w", generation, fromStorage(err)))
					return
				}
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// logReader reads a snapshot while it has a front, and entries afterwards.
type logReader struct {
	front io.Reader
	next  func() ([]byte, error, bool)
	entry []byte
}

func (r *logReader) Read(p []byte) (int, error) {
	if r.front != nil {
		n, err := r.front.Read(p)
		if err != nil && !errors.Is(err, io.EOF) {
			err = fromStorage(err)
		}
		return n, err
	}
	for len(r.entry) == 0 {
		entry, err, more := r.next()
		if !more {
			return 0, io.EOF
		}
		if err != nil {
			return 0, err
		}
		r.entry = entry
	}
	n := copy(p, r.entry)
	r.entry = r.entry[n:]
	return n, nil
}
