package journal_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

const frame = time.Second / 60

var errFull = errors.New("no space left")

// onFakeClock runs a test whose time passes only while everything waits.
func onFakeClock(t *testing.T, test func(t *testing.T, folder string, storage *faulty)) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) { test(t, folder, &faulty{Storage: disk.Folder(folder)}) })
}

func playFrame(g *group.Group, j *journal.Journal) error {
	play(g)
	defer time.Sleep(frame)
	return j.Commit()
}

func durableTick(t *testing.T, j *journal.Journal) uint64 {
	tick, ok := j.Durable()
	require.True(t, ok)
	return tick
}

func sizeOf(t testing.TB, folder string) (size int64) {
	for _, name := range filesOf(t, folder, "") {
		info, err := os.Stat(name)
		require.NoError(t, err)
		size += info.Size()
	}
	return size
}

func TestFoldingBoundsTheFolderAndEveryMomentRecovers(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		const foldAfter = 8 << 10
		g, j := start(t, storage, journal.Config{FoldAfter: foldAfter})
		for i := range 400 {
			require.NoError(t, playFrame(g, j))
			synctest.Wait()
			assert.LessOrEqual(t, g.Tick()-durableTick(t, j), uint64(4), "an interval is three frames")
			assert.Less(t, sizeOf(t, folder), int64(4*foldAfter))
			if i%37 == 0 {
				requireRecovers(t, copyOf(t, folder), durableTick(t, j))
			}
		}
		require.NoError(t, j.Close())
		assert.Len(t, filesOf(t, folder, ".snapshot"), 2, "the newest and the one before")
		assert.NotContains(t, filesOf(t, folder, ".snapshot")[0], "00000001")
		assert.NoError(t, requireRecovers(t, folder, 400).Damage)
		assert.ErrorIs(t, j.Commit(), journal.ErrClosed)
	})
}

func TestAFullDiskIsReportedAndNothingIsLostOnceItHasRoom(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		g, j := start(t, storage, journal.Config{MaxLag: time.Second})
		playSafely(t, g, j, 5)
		storage.fail(errFull)
		var err error
		for err == nil && g.Tick() < 100 {
			err = playFrame(g, j)
		}
		require.ErrorIs(t, err, journal.ErrBehind)
		assert.ErrorIs(t, err, errFull)
		assert.InDelta(t, 65, g.Tick(), 3, "it bears with the disk for MaxLag")
		assert.ErrorIs(t, j.Status().Err, errFull)
		assert.Equal(t, uint64(5), durableTick(t, j))
		requireRecovers(t, copyOf(t, folder), 5)

		waiting := j.Status().Waiting
		for range 200 {
			require.ErrorIs(t, playFrame(g, j), journal.ErrBehind)
		}
		assert.Equal(t, waiting, j.Status().Waiting)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assert.ErrorIs(t, j.Flush(ctx), context.DeadlineExceeded)

		storage.fail(nil)
		require.NoError(t, j.Flush(t.Context()))
		assert.Equal(t, journal.Status{}, j.Status())
		requireRecovers(t, copyOf(t, folder), g.Tick())
	})
}

func TestAWorldRecoversWhileTheDiskIsStillFull(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		g, j := start(t, storage, journal.Config{})
		playSafely(t, g, j, 5)
		require.NoError(t, j.Close())
		storage.change(func() { storage.err, storage.snapshotsOnly = errFull, true })
		for range 3 {
			g, j = start(t, storage, journal.Config{})
			assert.Equal(t, uint64(5), durableTick(t, j))
			require.NoError(t, playFrame(g, j))
			assert.ErrorIs(t, j.Close(), errFull)
		}
		assert.NoError(t, requireRecovers(t, folder, 5).Damage)
	})
}

func TestASlowDiskNeverHoldsUpTheGameAndItsBacklogIsBounded(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		const backlog = 4 << 10
		g, j := start(t, storage, journal.Config{Backlog: backlog, MaxLag: time.Hour})
		playSafely(t, g, j, 1)
		storage.change(func() { storage.delay = time.Second })
		began, refused := time.Now(), 0
		for range 600 {
			if err := playFrame(g, j); err != nil {
				require.ErrorIs(t, err, journal.ErrBehind)
				require.Positive(t, j.Status().Lag)
				refused++
			}
			require.Less(t, j.Status().Waiting, 2*backlog)
		}
		assert.Equal(t, 600*frame, time.Since(began))
		assert.Greater(t, refused, 300)
		assert.Greater(t, durableTick(t, j), uint64(400), "the changes of refused commits catch up in one")
		require.NoError(t, j.Flush(t.Context()))
		requireRecovers(t, copyOf(t, folder), 601)
	})
}

func TestLogsDoNotGrowWithoutEndWhileSnapshotsFail(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		const foldAfter = 4 << 10
		g, j := start(t, storage, journal.Config{FoldAfter: foldAfter})
		playSafely(t, g, j, 1)
		storage.change(func() { storage.err, storage.snapshotsOnly = errFull, true })
		var err error
		for range 500 {
			err = playFrame(g, j)
		}
		assert.ErrorIs(t, err, errFull)
		assert.Less(t, sizeOf(t, folder), int64(5*foldAfter))
		requireRecovers(t, copyOf(t, folder), durableTick(t, j))
		storage.fail(nil)
		require.NoError(t, j.Flush(t.Context()))
		require.NoError(t, j.Close())
		requireRecovers(t, folder, 501)
	})
}

func TestAPauseInADebuggerIsNotBlamedOnTheDisk(t *testing.T) {
	onFakeClock(t, func(t *testing.T, _ string, storage *faulty) {
		g, j := start(t, storage, journal.Config{})
		playSafely(t, g, j, 1)
		storage.change(func() { storage.delay = time.Minute + time.Second })
		require.NoError(t, playFrame(g, j))
		time.Sleep(time.Minute)
		storage.change(func() { storage.delay = 0 })
		for range 100 {
			require.NoError(t, playFrame(g, j))
		}
	})
}

func TestAWriterThatHasLostTheStorageLearnsOfIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, _ string, storage *faulty) {
		g, j := start(t, storage, journal.Config{})
		playSafely(t, g, j, 2)
		storage.fail(journal.ErrLocked)
		play(g)
		assert.ErrorIs(t, j.Flush(t.Context()), journal.ErrLocked)
		assert.ErrorIs(t, j.Commit(), journal.ErrLocked)
		assert.Equal(t, uint64(2), durableTick(t, j))
		assert.ErrorIs(t, j.Close(), journal.ErrLocked)
	})
}

func TestDamageFoundWhileRunningIsReportedAndMended(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		g, j := start(t, storage, journal.Config{FoldAfter: 8 << 10})
		playSafely(t, g, j, 3)
		rewrite(t, filesOf(t, folder, ".snapshot")[0], func(data []byte) []byte { return data[:100] })
		var failures []error
		for range 100 {
			if err := playFrame(g, j); err != nil {
				failures = append(failures, err)
			}
		}
		require.Len(t, failures, 1)
		assert.ErrorIs(t, failures[0], journal.ErrDamaged)
		require.NoError(t, j.Close())
		requireRecovers(t, folder, 103)
	})
}

func TestALoadAndARestoreAreKeptAndSafeSaysNothingOfTheOldGame(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		g, j := start(t, storage, journal.Config{FoldAfter: 1})
		playSafely(t, g, j, 3)
		var file bytes.Buffer
		require.NoError(t, snapshot.Save(&file, g))
		checkpoints := snapshot.NewCheckpoints(g, 2)
		require.NoError(t, checkpoints.Take())
		storage.change(func() { storage.delay = time.Millisecond })
		for _, goBack := range []func() error{
			func() error { return checkpoints.Restore(3) },
			func() error { return snapshot.Load(&file, g) },
		} {
			playSafely(t, g, j, 4)
			require.NoError(t, goBack())
			require.NoError(t, j.Commit())
			_, ok := j.Durable()
			assert.False(t, ok, "tick 7 of the old game is not tick 7 of this one")
			playSafely(t, g, j, 1)
			assert.Equal(t, uint64(4), durableTick(t, j))
			time.Sleep(time.Second)
			requireRecovers(t, copyOf(t, folder), 4)
		}
	})
}

func TestOnlyASettledStateIsStored(t *testing.T) {
	folder := t.TempDir()
	g, j := start(t, disk.Folder(folder), journal.Config{})
	playSafely(t, g, j, 2)
	assert.PanicsWithValue(t, "journal: cannot commit a journal in a transaction, which may yet be undone; do it afterwards", func() {
		_ = snapshot.Transact(g, func() error { play(g); return j.Commit() })
	})
	group.OnAdd(g, func(entity.ID, Purse) { _ = j.Commit() })
	assert.Panics(t, func() { g.Spawn(Purse{}) })
	require.NoError(t, j.Close())
	requireRecovers(t, folder, 2)
}

func TestAStateThatCannotBeSavedIsAnErrorUntilItIsMended(t *testing.T) {
	type undeclared struct{}
	folder := t.TempDir()
	g, j := start(t, disk.Folder(folder), journal.Config{})
	e := g.Spawn(undeclared{})
	require.ErrorIs(t, j.Commit(), snapshot.ErrUndeclared)
	g.Register(member.Define[undeclared]("late"))
	require.NoError(t, j.Commit())
	group.Set(g, e, group.ChildOf{Parent: g.SpawnLocal()})
	require.ErrorIs(t, j.Commit(), snapshot.ErrLocalHandle)
	assert.ErrorIs(t, j.Close(), snapshot.ErrLocalHandle, "the last commit is not durable")

	next := newGame()
	next.Register(member.Define[undeclared]("late"))
	_, err := recovered(folder, next, journal.Config{})
	require.NoError(t, err)
	assert.True(t, group.Has[undeclared](next, e))
}

// touchy has a marshaler that panics on demand.
type touchy struct{ N byte }

var touchyPanics atomic.Bool

func (v touchy) MarshalBinary() ([]byte, error) {
	if touchyPanics.Load() {
		panic("touchy")
	}
	return []byte{v.N}, nil
}

func (v *touchy) UnmarshalBinary(data []byte) error {
	v.N = data[0]
	return nil
}

func TestAMarshalerThatPanicsStopsNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, folder string, storage *faulty) {
		defer touchyPanics.Store(false)
		g, j := start(t, storage, journal.Config{FoldAfter: 1})
		g.Register(member.Define[touchy]("touchy"))
		e := g.Spawn(touchy{1})
		playSafely(t, g, j, 1)
		time.Sleep(time.Second)

		touchyPanics.Store(true)
		require.NoError(t, playFrame(g, j))
		assert.ErrorContains(t, j.Commit(), "touchy", "on the folder's goroutine")
		assert.PanicsWithValue(t, "touchy", func() { _ = j.Commit() })
		touchyPanics.Store(false)
		group.Set(g, e, touchy{2})
		require.NoError(t, j.Flush(t.Context()))
		require.NoError(t, j.Close())

		next := newGame()
		next.Register(member.Define[touchy]("touchy"))
		_, err := recovered(folder, next, journal.Config{})
		require.NoError(t, err)
		assert.Equal(t, hashOf(t, g), hashOf(t, next))
	})
}

func TestAReplicaIsRefused(t *testing.T) {
	g, folder := newGame(), t.TempDir()
	replica := delta.NewReplica(g)
	_, err := journal.Open(disk.Folder(folder), g, journal.Config{})
	assert.ErrorContains(t, err, "replica")
	replica.Close()
	start(t, disk.Folder(folder), journal.Config{}) // the lock was given back
}
