package zonelog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/journal"
)

// retryPause is the wait before a record is published again.
const retryPause = 25 * time.Millisecond

// Terms are what an owner writes under.
type Terms struct {
	Owner string // unlike that of any other writer, past or present
	// Lease is how long standbys wait for the next record.
	Lease time.Duration
	// Alive is asked, from another goroutine, whether the owner deserves to keep an idle lease.
	Alive func() bool
	// Warn is told of a failure that costs only room.
	Warn func(error)
}

// Writer is the one owner of a log, until another claims it.
type Writer struct {
	log   *Log
	terms Terms
	term  uint64
	last  uint64 // the sequence of the last record; the appending goroutine's

	requests chan request
	trouble  atomic.Pointer[error]
	ctx      context.Context // ends with the writer, and its cause says why
	end      context.CancelCauseFunc
	running  sync.WaitGroup

	mu         sync.Mutex
	generation uint64
	begins     map[uint64]uint64  // the first record of each generation that this writer began
	snapshots  map[uint64]*object // by generation
	newest     *object
}

// request is a record to append, and where its sequence goes once it is stored.
type request struct {
	record record
	stored chan<- uint64
}

// Claim makes the caller the owner, with the world as the follower has it. If the
// log has grown since CatchUp, the error wraps journal.ErrLocked. It calls failed for
// each attempt that it repeats.
func (f *Follower) Claim(ctx context.Context, terms Terms, failed func(error)) (*Writer, error) {
	w := &Writer{
		log: f.Log, terms: terms, last: f.Position(), requests: make(chan request),
		generation: f.generation, begins: map[uint64]uint64{}, snapshots: map[uint64]*object{}, newest: f.base,
	}
	if err := w.publish(ctx, record{Kind: kindClaim}, failed); err != nil {
		return nil, err
	}
	w.term = w.last
	w.ctx, w.end = context.WithCancelCause(context.WithoutCancel(ctx))
	w.running.Go(func() { w.end(w.serve()) })
	return w, nil
}

// Term returns the sequence of the claim, so a later owner has a higher one.
func (w *Writer) Term() uint64 { return w.term }

// Done is closed when the writer can append no more.
func (w *Writer) Done() <-chan struct{} { return w.ctx.Done() }

// Err returns why the writer has ended, which wraps journal.ErrLocked, or nil.
func (w *Writer) Err() error { return context.Cause(w.ctx) }

// Trouble returns the failure of a record that is being published again, or nil.
func (w *Writer) Trouble() error {
	if err := w.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// serve appends one record at a time, since each must know its place.
func (w *Writer) serve() error {
	for {
		next := request{record: record{Kind: kindBeat}}
		select {
		case <-w.ctx.Done():
			return w.Err()
		case next = <-w.requests:
		case <-time.After(w.terms.Lease / 5):
			if !w.terms.Alive() {
				continue
			}
		}
		err := w.publish(w.ctx, next.record, func(err error) { w.trouble.Store(&err) })
		w.trouble.Store(nil)
		if err != nil {
			return err
		}
		if next.stored != nil {
			next.stored <- w.last
		}
		if next.record.Kind == kindRelease {
			return ErrReleased
		}
	}
}

// ErrReleased is the error of a writer that has been closed.
var ErrReleased = fmt.Errorf("%w: this one has let go", journal.ErrLocked)

// append returns a record's sequence once it is stored.
func (w *Writer) append(ctx context.Context, r record) (uint64, error) {
	stored, requests := make(chan uint64, 1), w.requests
	for {
		select {
		case requests <- request{r, stored}:
			requests = nil
		case sequence := <-stored:
			return sequence, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-w.Done():
			if len(stored) == 0 {
				return 0, w.Err()
			}
		}
	}
}

// publish tries until the record is in its place, something else is, or ctx ends.
func (w *Writer) publish(ctx context.Context, r record, failed func(error)) error {
	r.Sequence, r.Owner = w.last+1, w.terms.Owner
	message, err := r.encode(w.log.Zone)
	if err != nil {
		return err
	}
	for {
		err := w.attempt(ctx, r, message)
		if err == nil {
			w.last++
		}
		if err == nil || errors.Is(err, journal.ErrLocked) {
			return err
		}
		if errors.Is(err, nats.ErrConnectionClosed) {
			return lostWith(err)
		}
		failed(err)
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(retryPause):
		}
	}
}

// lostWith is the end of a writer whose connection is closed for good.
func lostWith(err error) error { return fmt.Errorf("%w, or soon will: %w", journal.ErrLocked, err) }

// attempt gives up well within the lease. After an election of JetStream's, the
// owner so reaches the new leader before a standby takes it for dead.
func (w *Writer) attempt(ctx context.Context, r record, message []byte) error {
	publishing, cancel := context.WithTimeout(ctx, min(w.terms.Lease/3, time.Second))
	defer cancel()
	_, err := w.log.js.Publish(publishing, w.log.Subject+"."+r.Kind, message,
		jetstream.WithExpectLastSequence(w.last), jetstream.WithRetryAttempts(0))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
		return w.checkPlace(ctx, r.Sequence, message)
	}
	if err != nil {
		return unreachable(err)
	}
	return nil
}

// checkPlace finds out why the fence has refused a message. It returns nil if an
// earlier attempt stored it, and only the acknowledgement was lost.
func (w *Writer) checkPlace(ctx context.Context, sequence uint64, message []byte) error {
	found, err := get(ctx, w.log.records, sequence)
	if errors.Is(err, jetstream.ErrMsgNotFound) && errors.Is(w.log.requireHeld(ctx, sequence), errPurged) {
		return fmt.Errorf("%w, since long ago", journal.ErrLocked)
	}
	if err != nil || bytes.Equal(found.Data, message) {
		return err
	}
	other, err := decode(w.log.Zone, sequence, found.Data)
	if err != nil {
		return fmt.Errorf("%w: %w", journal.ErrLocked, err)
	}
	return fmt.Errorf("%w: %q", journal.ErrLocked, other.Owner)
}

// Close lets go of the zone, if that can be recorded soon. It may be called again.
func (w *Writer) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, _ = w.append(ctx, record{Kind: kindRelease}) // without it the lease runs out, which does as well
	w.end(ErrReleased)
	w.running.Wait()
	return nil
}

// Abandon ends the writer at once, and leaves its lease to run out.
func (w *Writer) Abandon() { w.end(ErrReleased) }

// Owner returns the name that the writer has claimed the zone under.
func (w *Writer) Owner() string { return w.terms.Owner }
