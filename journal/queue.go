package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// queue is all that the game's goroutine shares with the writer and the folder.
type queue struct {
	config Config
	filled chan struct{} // wakes the writer
	urged  chan struct{} // cuts short its pause between writes

	lock    sync.Mutex
	next    batch // is being filled
	writing batch // is with the writer
	spare   []byte
	// clock is real time, except that a long gap between commits counts as a short one.
	// A process that a debugger has stopped does not then blame its storage.
	clock      time.Duration
	lastCommit time.Time
	latest     place // of the last commit
	durable    place
	progress   chan struct{} // closed when a batch is stored or the journal ends

	retrying [2]error // the failures of the writer and of the folder
	damage   error    // that the folder met, until the game starts a new recording
	ended    error
}

// place is a commit's place in the game's history.
type place struct {
	// line counts from 1, and rises when the game is loaded or its tick goes back. The
	// ticks of one line say nothing about those of another.
	line uint64
	tick uint64
}

// batch is the commits that go into one entry.
type batch struct {
	start   []byte // the snapshot of a new recording, which the records follow
	records []byte
	last    place
	schema  *schema
	since   time.Time     // of the first record
	clock   time.Duration // queue.clock then
}

func (b *batch) empty() bool { return len(b.records) == 0 }

func newQueue(config Config) *queue {
	return &queue{
		config: config, filled: make(chan struct{}, 1), urged: make(chan struct{}, 1),
		progress: make(chan struct{}), latest: place{line: 1},
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// oldest returns the batch that has waited longest. It is empty if none waits.
func (q *queue) oldest() *batch {
	if q.writing.empty() {
		return &q.next
	}
	return &q.writing
}

// admit returns an error if there is no room for a commit.
func (q *queue) admit() error {
	q.lock.Lock()
	defer q.lock.Unlock()
	now := time.Now()
	q.clock += min(now.Sub(q.lastCommit), q.config.MaxLag/4)
	q.lastCommit = now
	oldest := q.oldest()
	full := len(q.writing.records)+len(q.next.records) >= q.config.Backlog
	late := !oldest.empty() && q.clock-oldest.clock > q.config.MaxLag
	if q.ended == nil && (full || late) {
		return q.behind()
	}
	return q.ended
}

func (q *queue) behind() error {
	s := q.statusLocked()
	err := fmt.Errorf("%w: %d bytes have waited up to %v", ErrBehind, s.Waiting, s.Lag.Round(time.Millisecond))
	if s.Err != nil {
		return fmt.Errorf("%w: %w", err, s.Err)
	}
	return err
}

// restart has the next records follow a new snapshot. Those that wait are part of it.
func (q *queue) restart(snapshot []byte) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.next.start, q.next.records = snapshot, q.next.records[:0]
}

func (q *queue) add(record []byte, tick uint64, loaded bool, s *schema) {
	q.lock.Lock()
	defer q.lock.Unlock()
	if loaded || tick < q.latest.tick {
		q.latest.line++
	}
	q.latest.tick = tick
	if q.next.empty() {
		q.next.since, q.next.clock = time.Now(), q.clock
	}
	q.next.records = append(q.next.records, record...)
	q.next.last, q.next.schema = q.latest, s
	signal(q.filled)
	if len(q.next.records) >= q.config.Backlog/4 {
		signal(q.urged)
	}
}

// take hands the writer what waits. Unless that is empty, it must call stored or end.
func (q *queue) take() batch {
	q.lock.Lock()
	defer q.lock.Unlock()
	if !q.next.empty() {
		q.writing, q.next, q.spare = q.next, batch{records: q.spare}, nil
	}
	return q.writing
}

func (q *queue) stored() {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.durable, q.spare, q.writing = q.writing.last, q.writing.records[:0], batch{}
	q.announce()
}

func (q *queue) end(err error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.ended = cmp.Or(q.ended, err)
	q.announce()
}

func (q *queue) announce() {
	close(q.progress)
	q.progress = make(chan struct{})
}

// drain waits until every commit is stored.
func (q *queue) drain(ctx context.Context) error {
	for {
		progress, err := q.pending(ctx)
		if progress == nil {
			return err
		}
		signal(q.urged)
		select {
		case <-progress:
		case <-ctx.Done():
		}
	}
}

// pending returns what drain is to wait for, or else its result.
func (q *queue) pending(ctx context.Context) (<-chan struct{}, error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	switch {
	case q.oldest().empty():
		return nil, nil
	case q.ended != nil:
		return nil, q.ended
	case ctx.Err() != nil:
		return nil, errors.Join(q.behind(), ctx.Err())
	}
	return q.progress, nil
}

func (q *queue) setRetrying(who worker, err error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.retrying[who] = err
}

func (q *queue) setDamage(err error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.damage = err
}

func (q *queue) takeDamage() error {
	q.lock.Lock()
	defer q.lock.Unlock()
	damage := q.damage
	q.damage = nil
	return damage
}

func (q *queue) durableTick() (uint64, bool) {
	q.lock.Lock()
	defer q.lock.Unlock()
	if q.durable.line != q.latest.line {
		return 0, false
	}
	return q.durable.tick, true
}

func (q *queue) status() Status {
	q.lock.Lock()
	defer q.lock.Unlock()
	return q.statusLocked()
}

func (q *queue) statusLocked() Status {
	s := Status{
		Waiting: len(q.writing.start) + len(q.writing.records) + len(q.next.start) + len(q.next.records),
		Err:     cmp.Or(q.ended, q.retrying[theWriter], q.retrying[theFolder]),
	}
	if oldest := q.oldest(); !oldest.empty() {
		s.Lag = time.Since(oldest.since)
	}
	return s
}
