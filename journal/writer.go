package journal

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// worker is one of the two goroutines that use the storage.
type worker int

const (
	theWriter worker = iota
	theFolder
)

// writer moves batches from the queue to the storage, and starts a fold when a log is full.
type writer struct {
	storage Storage
	config  Config
	queue   *queue

	generation uint64 // whose log is being written
	entries    int    // in that log
	logSize    int64
	base       base      // the newest snapshot
	folded     chan base // not nil while a fold runs
	// broken means that a fold has met damage, so there is nothing to fold into until
	// the game starts a new recording.
	broken bool
}

// base is a whole snapshot in the storage. The zero value is none.
type base struct {
	generation uint64
	size       int64
}

// run returns once ctx or the journal has ended, and nothing uses the storage.
func (w *writer) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer w.awaitFold()
	defer cancel()
	w.queue.end(guarded(func() error { return w.loop(ctx) }))
}

func (w *writer) loop(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ErrClosed
		case <-w.queue.filled:
		}
		b := w.queue.take()
		if b.empty() {
			continue
		}
		pause := time.After(w.config.Interval)
		if err := w.write(ctx, b); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-pause:
		case <-w.queue.urged:
		}
	}
}

func (w *writer) write(ctx context.Context, b batch) error {
	if b.start != nil {
		if err := w.restart(ctx, b.start); err != nil {
			return err
		}
	}
	err := w.persist(ctx, theWriter, func() error { return w.storage.Append(ctx, w.generation, w.entries, b.records) })
	if err != nil {
		return err
	}
	w.entries++
	w.logSize += int64(len(b.records))
	w.queue.stored()
	return w.foldIfDue(ctx, b.schema)
}

// restart begins a generation that does not follow from the one before.
func (w *writer) restart(ctx context.Context, snapshot []byte) error {
	w.awaitFold()
	if err := w.begin(ctx); err != nil {
		return err
	}
	next, err := w.storeSnapshot(ctx, theWriter, w.base, w.generation, snapshot)
	w.base, w.broken = next, false
	return err
}

func (w *writer) begin(ctx context.Context) error {
	w.generation, w.entries, w.logSize = w.generation+1, 0, 0
	return w.persist(ctx, theWriter, func() error { return w.storage.Begin(ctx, w.generation) })
}

// storeSnapshot keeps the previous one too, in case the new one is found damaged later.
// The one before that goes first, which may make the room that a full disk lacks.
func (w *writer) storeSnapshot(ctx context.Context, who worker, previous base, generation uint64, data []byte) (base, error) {
	err := w.persist(ctx, who, func() error {
		if err := w.storage.RemoveBefore(ctx, previous.generation); err != nil {
			return err
		}
		return w.storage.WriteSnapshot(ctx, generation, data)
	})
	return base{generation, int64(len(data))}, err
}

// foldIfDue lets a log grow to twice its size while the one before it is still being
// folded. Then it waits, which bounds the storage and the time of a recovery.
func (w *writer) foldIfDue(ctx context.Context, s *schema) error {
	limit := w.config.foldAfter(w.base.size)
	if len(w.folded) > 0 || w.logSize/2 >= limit {
		w.awaitFold()
	}
	if w.folded != nil || w.broken || w.logSize < limit {
		return nil
	}
	if err := w.begin(ctx); err != nil {
		return err
	}
	w.folded = make(chan base, 1)
	go func(from base, into uint64, folded chan<- base) {
		folded <- w.fold(ctx, s, from, into)
	}(w.base, w.generation, w.folded)
	return nil
}

func (w *writer) awaitFold() {
	if w.folded == nil {
		return
	}
	next := <-w.folded
	w.folded, w.broken = nil, next == base{}
	if !w.broken {
		w.base = next
	}
}

// fold runs on the folder's goroutine, and uses no field that the writer changes. It
// returns the zero base if it fails.
func (w *writer) fold(ctx context.Context, s *schema, from base, into uint64) base {
	var result folding
	err := guarded(func() error {
		return w.persist(ctx, theFolder, func() (err error) {
			result, err = replay{storage: w.storage, schema: s, limits: w.config.Limits}.fold(ctx, from.generation, into-1)
			if err == nil && result.torn {
				err = fmt.Errorf("%w: the log of generation %d has lost its end", ErrDamaged, from.generation)
			}
			if _, passes := errors.AsType[storageError](err); err != nil && !passes {
				return finalError{err}
			}
			return err
		})
	})
	if err != nil {
		w.queue.setDamage(fmt.Errorf("what was stored cannot be read back: %w", err))
		return base{}
	}
	var next base
	err = guarded(func() (err error) {
		next, err = w.storeSnapshot(ctx, theFolder, from, into, result.snapshot)
		return err
	})
	if err != nil {
		w.queue.end(err)
		return base{}
	}
	return next
}

// finalError is one that trying again would not mend.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// persist repeats a use of the storage until it succeeds, cannot succeed, or ctx ends.
func (w *writer) persist(ctx context.Context, who worker, use func() error) error {
	const firstDelay, longestDelay = 20 * time.Millisecond, time.Second
	defer w.queue.setRetrying(who, nil)
	for delay := firstDelay; ; delay = min(2*delay, longestDelay) {
		err := use()
		_, final := errors.AsType[finalError](err)
		if err == nil || final || errors.Is(err, ErrLocked) {
			return err
		}
		w.queue.setRetrying(who, err)
		select {
		case <-ctx.Done():
			return errors.Join(ErrClosed, err)
		case <-time.After(delay):
		}
	}
}

// guarded turns a panic of a marshaler or of the storage into an error, as nobody
// could recover from it on a goroutine of the journal's.
func guarded(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
		}
	}()
	return call()
}
