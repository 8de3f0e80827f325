package journal_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type (
	Purse struct{ Gold int64 }
	Diary struct{ Lines []string }
	Rich  struct{}
	// Town has the traders in an order that does not depend on that of rows.
	Town struct{ Traders []entity.ID }
)

func newGame() *group.Group {
	g := group.New()
	g.AddWorld("notes", member.NewRegistry(member.Define[Diary]("diary", member.Private())))
	g.Register(member.Define[Purse]("purse"), member.DefineResource[Town]("town"), member.DefineTag[Rich]("rich"), identity.Define())
	return g
}

func populate(g *group.Group) {
	var town Town
	for i := range 20 {
		town.Traders = append(town.Traders, g.Spawn(Purse{100}, identity.ID("founder/"+strconv.Itoa(i))))
	}
	resources.Insert(g, town)
}

// play runs one tick, which follows from the state alone.
func play(g *group.Group) {
	tick, traders := int(g.Tick()), resources.Must[Town](g).Traders
	payer, payee := &traders[tick%len(traders)], traders[(tick*7+3)%len(traders)]
	group.Mut[Purse](g, *payer).Gold -= int64(tick)
	group.Mut[Purse](g, payee).Gold += int64(tick)
	group.Set(g, payee, Diary{[]string{"paid", strconv.Itoa(tick)}})
	tags.Of[Rich](g).Add(payee)
	if tick%3 == 0 {
		purse, _ := group.Get[Purse](g, *payer)
		heir := g.Spawn(purse, group.ChildOf{Parent: payee})
		g.Despawn(*payer)
		*payer = heir
	}
	g.Step()
}

func hashOf(t testing.TB, g *group.Group) uint64 {
	hash, err := snapshot.Hash(g)
	require.NoError(t, err)
	return hash
}

// requireWhole fails unless g is the game at its tick, and goes on as that does.
func requireWhole(t testing.TB, g *group.Group) {
	want := newGame()
	populate(want)
	for want.Tick() < g.Tick() {
		play(want)
	}
	require.Equal(t, hashOf(t, want), hashOf(t, g), "at tick %d", g.Tick())
	require.Equal(t, want.Spawn(), g.Spawn(), "the next handle")
}

func start(t testing.TB, storage journal.Storage, config journal.Config) (*group.Group, *journal.Journal) {
	g := newGame()
	populate(g)
	j, err := journal.Open(storage, g, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return g, j
}

// playSafely gives each tick an entry of its own.
func playSafely(t testing.TB, g *group.Group, j *journal.Journal, ticks int) {
	require.NoError(t, j.Flush(t.Context()))
	for range ticks {
		play(g)
		require.NoError(t, j.Flush(t.Context()))
	}
}

func copyOf(t testing.TB, folder string) string {
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(folder)))
	return copied
}

// recovered opens a journal, and closes it again having written nothing.
func recovered(folder string, g *group.Group, config journal.Config) (journal.Recovery, error) {
	storage := &faulty{Storage: disk.Folder(folder)}
	storage.fail(journal.ErrLocked)
	j, err := journal.Open(storage, g, config)
	if err != nil {
		return journal.Recovery{}, err
	}
	_ = j.Close()
	return j.Recovery(), nil
}

func requireRecovers(t testing.TB, folder string, tick uint64) journal.Recovery {
	g := newGame()
	recovery, err := recovered(folder, g, journal.Config{})
	require.NoError(t, err)
	require.True(t, recovery.Found)
	require.Equal(t, tick, recovery.Tick)
	requireWhole(t, g)
	return recovery
}

func filesOf(t testing.TB, folder, ending string) []string {
	names, err := filepath.Glob(filepath.Join(folder, "*"+ending))
	require.NoError(t, err)
	return names
}

func rewrite(t testing.TB, path string, edit func([]byte) []byte) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.Remove(path)) // some file systems sync a file that is truncated
	require.NoError(t, os.WriteFile(path, edit(data), 0o600))
}

// faulty is a storage whose writes can be made slow, or fail.
type faulty struct {
	journal.Storage
	lock          sync.Mutex
	err           error
	snapshotsOnly bool
	delay         time.Duration
}

func (f *faulty) change(change func()) {
	f.lock.Lock()
	defer f.lock.Unlock()
	change()
}

func (f *faulty) fail(err error) { f.change(func() { f.err = err }) }

func (f *faulty) write(isSnapshot bool, write func() error) error {
	f.lock.Lock()
	err, delay, spared := f.err, f.delay, f.snapshotsOnly && !isSnapshot
	f.lock.Unlock()
	time.Sleep(delay)
	if err != nil && !spared {
		return err
	}
	return write()
}

func (f *faulty) Begin(ctx context.Context, generation uint64) error {
	return f.write(false, func() error { return f.Storage.Begin(ctx, generation) })
}

func (f *faulty) Append(ctx context.Context, generation uint64, position int, entry []byte) error {
	return f.write(false, func() error { return f.Storage.Append(ctx, generation, position, entry) })
}

func (f *faulty) WriteSnapshot(ctx context.Context, generation uint64, data []byte) error {
	return f.write(true, func() error { return f.Storage.WriteSnapshot(ctx, generation, data) })
}
