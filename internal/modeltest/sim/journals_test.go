package sim

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"sync"
	"testing/synctest"

	"github.com/orrery/orrery/journal"
)

// The server commits every frame to a journal that folds often. After a crash it is what it
// was at the last commit, whatever has happened since and whatever watchers do.
type journaling struct {
	*sim
	storage *memoryStorage
	journal *journal.Journal // nil after a restart, until the frame ends
	last    *model           // as of the last commit
}

func init() {
	register(func(s *sim) {
		j := &journaling{sim: s, storage: &memoryStorage{snapshots: map[uint64][]byte{}, logs: map[uint64][][]byte{}}}
		s.frameEnd = append(s.frameEnd, j.commit)
		s.stopped = append(s.stopped, j.close)
		s.jumped = append(s.jumped, func(how jump) {
			if how == restarted {
				j.close()
			}
		})
		s.actions = append(s.actions, action{"crash and recover from the journal", 1, j.crash})
	})
}

func (j *journaling) open(replace bool) *journal.Journal {
	opened, err := journal.Open(j.storage, j.server.Group, journal.Config{FoldAfter: 8 << 10, Replace: replace})
	j.must(err, "opening the journal")
	return opened
}

func (j *journaling) commit() {
	if j.journal == nil {
		j.journal = j.open(true)
	}
	j.must(j.journal.Flush(context.Background()), "Flush")
	synctest.Wait() // for a fold, whose marshalers must not spring the game's trap
	j.last = j.model.clone()
	if tick, ok := j.journal.Durable(); !ok || tick != j.last.tick {
		j.failf("the durable tick is %d (%v), want %d", tick, ok, j.last.tick)
	}
}

func (j *journaling) close() {
	if j.journal != nil {
		j.must(j.journal.Close(), "closing the journal")
		j.journal = nil
	}
}

func (j *journaling) crash() {
	if j.last == nil {
		return
	}
	j.close()
	j.server = j.newNode(serverName, authority)
	recovered := j.open(false)
	j.must(recovered.Recovery().Damage, "recovery")
	j.must(recovered.Close(), "closing the journal")
	clear(j.spawned)
	j.jump(restarted, j.last)
}

// memoryStorage never fails, and no write of it is ever broken off.
type memoryStorage struct {
	lock      sync.Mutex
	snapshots map[uint64][]byte
	logs      map[uint64][][]byte
}

func (m *memoryStorage) locked(use func()) error {
	m.lock.Lock()
	defer m.lock.Unlock()
	use()
	return nil
}

func (m *memoryStorage) Open(context.Context) ([]uint64, error) {
	return slices.Sorted(maps.Keys(m.logs)), nil
}

func (m *memoryStorage) Begin(_ context.Context, generation uint64) error {
	return m.locked(func() { m.logs[generation] = nil })
}

func (m *memoryStorage) Append(_ context.Context, generation uint64, position int, entry []byte) error {
	return m.locked(func() { m.logs[generation] = append(m.logs[generation][:position], slices.Clone(entry)) })
}

func (m *memoryStorage) WriteSnapshot(_ context.Context, generation uint64, data []byte) error {
	return m.locked(func() { m.snapshots[generation] = slices.Clone(data) })
}

func (m *memoryStorage) ReadSnapshot(_ context.Context, generation uint64) (io.ReadCloser, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.snapshots[generation] == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(m.snapshots[generation])), nil
}

func (m *memoryStorage) Entries(_ context.Context, generation uint64) iter.Seq2[[]byte, error] {
	m.lock.Lock()
	defer m.lock.Unlock()
	entries := m.logs[generation]
	return func(yield func([]byte, error) bool) {
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

func (m *memoryStorage) RemoveBefore(_ context.Context, first uint64) error {
	return m.locked(func() {
		maps.DeleteFunc(m.snapshots, func(generation uint64, _ []byte) bool { return generation < first })
		maps.DeleteFunc(m.logs, func(generation uint64, _ [][]byte) bool { return generation < first })
	})
}

func (m *memoryStorage) Close() error { return nil }
