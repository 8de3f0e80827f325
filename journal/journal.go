package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/rollback"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/snapshot"
)

// Journal keeps one group in a [Storage]. Any goroutine may call Status, Durable and
// Recovery. The other methods belong to the goroutine that runs the game.
type Journal struct {
	group    *group.Group
	record   *store.Group
	config   Config
	recovery Recovery
	queue    *queue

	recorder *snapshot.Recorder // nil until a snapshot starts a recording
	encoded  bytes.Buffer       // what the recorder has written and the queue has not taken
	schema   *schema
	epoch    uint64 // of the last commit
	refused  error  // why the last commit was not queued
	closed   bool
	cancel   context.CancelFunc
	stopped  chan error // the result of closing the storage
}

// Open takes the storage, and loads the world that it holds into g as
// snapshot.Load does with snapshot.Exact. If it holds none, g stays as it is. Either
// way g is then committed. All types must have been declared, and older ones are
// migrated. If the world cannot be recovered, neither g nor the storage changes.
func Open(storage Storage, g *group.Group, config Config) (*Journal, error) {
	j := &Journal{group: g, record: store.Open(g), config: config.withDefaults(), stopped: make(chan error, 1)}
	j.queue = newQueue(j.config)
	j.refuseMidway("open a journal")
	ctx := context.Background()
	generations, err := storage.Open(ctx)
	if err != nil {
		return nil, public(err)
	}
	started := false
	defer func() { // also if a migration, a marshaler or a watcher panics
		if !started {
			j.stopRecording()
			_ = storage.Close()
		}
	}()
	w := &writer{storage: storage, config: j.config, queue: j.queue}
	if len(generations) > 0 {
		w.generation = generations[len(generations)-1]
	}
	if w.base, err = j.recoverWorld(ctx, storage, generations); err != nil {
		return nil, public(err)
	}
	if err := j.Commit(); err != nil {
		return nil, err
	}
	started = true
	ctx, j.cancel = context.WithCancel(ctx)
	go func() {
		w.run(ctx)
		j.stopped <- storage.Close()
	}()
	return j, nil
}

// Commit encodes what has changed since the last commit and queues it. It does no
// I/O and never waits. Call it between ticks: a recovered world is the state at one commit.
//
// After an error nothing is queued, and the next commit that succeeds has the changes.
// So the game may go on through [ErrBehind], with more at stake, or stop.
func (j *Journal) Commit() error {
	j.refuseMidway("commit a journal")
	if j.closed {
		return public(ErrClosed)
	}
	j.refused = errPanicked // stays if a marshaler panics
	j.refused = public(j.commit())
	return j.refused
}

func (j *Journal) commit() error {
	if err := j.queue.admit(); err != nil {
		return err
	}
	if j.record.Replica {
		return errReplica
	}
	if damage := j.queue.takeDamage(); damage != nil {
		j.stopRecording()
		return fmt.Errorf("%w; the next commit starts from a new snapshot", damage)
	}
	if j.recorder == nil {
		j.encoded.Reset()
		recorder, err := snapshot.NewRecorder(&j.encoded, j.group, j.config.Limits)
		if err != nil {
			return err
		}
		j.queue.restart(j.encoded.Bytes())
		j.recorder, j.encoded = recorder, bytes.Buffer{}
	}
	j.encoded.Reset()
	if err := j.recorder.Record(""); err != nil {
		return err
	}
	epoch := j.record.Timeline.Epoch()
	j.queue.add(j.encoded.Bytes(), j.record.Tick, epoch != j.epoch, j.currentSchema())
	j.epoch = epoch
	return nil
}

var (
	errPanicked = public(fmt.Errorf("%w: the last commit panicked", snapshot.ErrValue))
	errReplica  = errors.New("the group is a replica, whose handles are another's to issue; keep the journal on the authority")
)

// refuseMidway panics where the state is not one that the game has settled on.
func (j *Journal) refuseMidway(action string) {
	j.record.RefuseInWatcher("journal", action)
	inTransaction := true
	rollback.AfterTransaction(j.record, func(bool) { inTransaction = false })
	if inTransaction {
		panic(fmt.Sprintf("journal: cannot %s in a transaction, which may yet be undone; do it afterwards", action))
	}
}

func (j *Journal) stopRecording() {
	if j.recorder != nil {
		j.recorder.Close()
		j.recorder = nil
	}
}

// Flush commits, and waits until that is durable or ctx ends.
func (j *Journal) Flush(ctx context.Context) error {
	err := j.Commit()
	if errors.Is(err, ErrBehind) {
		if err := j.queue.drain(ctx); err != nil {
			return public(err)
		}
		err = j.Commit()
	}
	if err != nil {
		return err
	}
	return public(j.queue.drain(ctx))
}

// Close waits up to [Config.MaxLag] for the commits that were made, and lets go of the
// storage. It returns nil only if the last one is durable. It makes none of its own, so a
// deferred Close stores no half of a tick. Closing twice does nothing.
func (j *Journal) Close() error {
	if j.closed {
		return nil
	}
	j.closed = true
	j.stopRecording()
	ctx, cancel := context.WithTimeout(context.Background(), j.config.MaxLag)
	defer cancel()
	err := j.queue.drain(ctx)
	j.cancel()
	select {
	case errClose := <-j.stopped:
		err = errors.Join(err, errClose)
	case <-time.After(j.config.MaxLag):
		err = errors.Join(err, fmt.Errorf("%w: it does not answer, and stays locked until it does", ErrBehind))
	}
	if err == nil {
		return j.refused
	}
	return public(err)
}

// Durable returns the tick that a crash would now recover at the least: the group's Tick
// at the last commit that is stored. It reports false until there is one, and after a
// commit of a loaded game or of an earlier tick, until that is stored.
func (j *Journal) Durable() (tick uint64, ok bool) { return j.queue.durableTick() }

// Status is how the storage keeps up.
type Status struct {
	Waiting int           // bytes that are not durable yet
	Lag     time.Duration // for which the oldest of them have waited
	Err     error         // of a write that is being tried again, or that ended the journal
}

// Status returns how the storage keeps up.
func (j *Journal) Status() Status { return j.queue.status() }

// Recovery returns what Open found.
func (j *Journal) Recovery() Recovery { return j.recovery }
