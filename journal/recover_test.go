package journal_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

// The golden folder has two generations. The second log has one entry for each tick.
const (
	golden                           = "testdata/format1"
	firstLog, firstSnapshot          = "00000001.log", "00000001.snapshot"
	secondLog, secondSnapshot        = "00000002.log", "00000002.snapshot"
	foldedAt, goldenTick      uint64 = 5, 8
)

// entryEnds reads a log with a general CBOR decoder.
func entryEnds(t testing.TB, log []byte) (ends []int) {
	for rest := log; len(rest) > 0; {
		var entry struct {
			_                  struct{} `cbor:",toarray"`
			Offset, Size       int
			HeadSum, Data, Sum []byte
		}
		offset := len(log) - len(rest)
		var err error
		rest, err = cbor.UnmarshalFirst(rest, &entry)
		require.NoError(t, err)
		require.Equal(t, []int{offset, len(entry.Data)}, []int{entry.Offset, entry.Size})
		ends = append(ends, len(log)-len(rest))
	}
	return ends
}

func goldenLog(t testing.TB) (folder string, log []byte, ends []int) {
	folder = copyOf(t, golden)
	log, err := os.ReadFile(filepath.Join(folder, secondLog))
	require.NoError(t, err)
	ends = entryEnds(t, log)
	require.Len(t, ends, int(goldenTick-foldedAt))
	return folder, log, ends
}

func TestTheGoldenFolderRecovers(t *testing.T) {
	assert.Equal(t, journal.Recovery{Found: true, Tick: goldenTick}, requireRecovers(t, copyOf(t, golden), goldenTick))
}

func TestASnapshotAndTheEntriesAfterItAreARecording(t *testing.T) {
	storage := disk.Folder(golden)
	start, err := storage.ReadSnapshot(t.Context(), 2)
	require.NoError(t, err)
	defer start.Close()
	var records bytes.Buffer
	for entry, err := range storage.Entries(t.Context(), 2) {
		require.NoError(t, err)
		records.Write(entry)
	}
	g := newGame()
	require.NoError(t, snapshot.Replay(io.MultiReader(start, &records), g))
	assert.Equal(t, goldenTick, g.Tick())
}

func TestATornOrZeroFilledTailGivesTheLastWholeTick(t *testing.T) {
	folder, log, ends := goldenLog(t)
	for cut := 0; cut < len(log); cut += 1 + cut%7 {
		whole, atEnd := slices.BinarySearch(ends, cut)
		if atEnd {
			whole++
		}
		for _, zeros := range []int{0, 4096} {
			rewrite(t, filepath.Join(folder, secondLog), func([]byte) []byte { return slices.Concat(log[:cut], make([]byte, zeros)) })
			recovery := requireRecovers(t, folder, foldedAt+uint64(whole))
			require.Equal(t, zeros > 0 || cut > 0 && !atEnd, recovery.Torn, "cut at %d", cut)
			require.NoError(t, recovery.Damage)
		}
	}
}

func TestAHoleInTheLastEntryIsATear(t *testing.T) {
	folder, log, ends := goldenLog(t)
	for _, from := range []int{ends[1], ends[1] + 50} { // a disk may store the blocks of one write in any order
		rewrite(t, filepath.Join(folder, secondLog), func([]byte) []byte {
			return slices.Concat(log[:from], make([]byte, 40), log[from+40:])
		})
		assert.True(t, requireRecovers(t, folder, goldenTick-1).Torn)
	}
}

func TestTheGameGoesOnAfterATear(t *testing.T) {
	folder, log, _ := goldenLog(t)
	rewrite(t, filepath.Join(folder, secondLog), func([]byte) []byte { return log[:len(log)-9] })
	g, j := start(t, disk.Folder(folder), journal.Config{})
	playSafely(t, g, j, 3)
	require.NoError(t, j.Close())
	assert.False(t, requireRecovers(t, folder, goldenTick+2).Torn)
}

func TestDamageBeforeTheLastEntryIsNeverTakenForATear(t *testing.T) {
	folder, log, ends := goldenLog(t)
	for at := ends[0]; at < ends[1]; at++ {
		rewrite(t, filepath.Join(folder, secondLog), func([]byte) []byte {
			damaged := slices.Clone(log)
			damaged[at] ^= 0x40
			return damaged
		})
		g := newGame()
		_, err := recovered(folder, g, journal.Config{})
		require.ErrorIs(t, err, journal.ErrDamaged, "byte %d", at)
		require.ErrorContains(t, err, secondLog)
		require.Zero(t, g.Len())
	}
	g, j := start(t, disk.Folder(folder), journal.Config{Salvage: true})
	assert.Equal(t, foldedAt+1, j.Recovery().Tick)
	assert.ErrorIs(t, j.Recovery().Damage, journal.ErrDamaged)
	playSafely(t, g, j, 1)
	require.NoError(t, j.Close())
	requireRecovers(t, folder, foldedAt+2)
}

func TestThePreviousGenerationStandsInForADamagedSnapshot(t *testing.T) {
	folder := copyOf(t, golden)
	rewrite(t, filepath.Join(folder, secondSnapshot), func(data []byte) []byte { return make([]byte, len(data)) })
	assert.ErrorContains(t, requireRecovers(t, folder, goldenTick).Damage, "generation 2")
}

func TestMissingAndForeignFilesStopRecovery(t *testing.T) {
	foreign := t.TempDir()
	g, j := start(t, disk.Folder(foreign), journal.Config{})
	playSafely(t, g, j, 2)
	require.NoError(t, j.Close())
	remove := func(names ...string) func(string) {
		return func(folder string) {
			for _, name := range names {
				require.NoError(t, os.Remove(filepath.Join(folder, name)))
			}
		}
	}
	for name, harm := range map[string]func(folder string){
		"the last log":     remove(secondLog),
		"both snapshots":   remove(firstSnapshot, secondSnapshot),
		"a log in between": remove(firstLog, secondSnapshot),
		"another game's log": func(folder string) {
			require.NoError(t, os.Rename(filepath.Join(foreign, firstLog), filepath.Join(folder, secondLog)))
		},
	} {
		folder := copyOf(t, golden)
		harm(folder)
		_, err := recovered(folder, newGame(), journal.Config{})
		assert.ErrorIs(t, err, journal.ErrDamaged, name)
	}
}

func TestReplaceStartsFromTheGroupAndLeavesOtherFilesAlone(t *testing.T) {
	folder := copyOf(t, golden)
	others := []string{"notes.txt", "1.log", "00000001.log.bak"}
	for _, name := range others {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	for range 5 {
		g, j := start(t, disk.Folder(folder), journal.Config{Replace: true})
		assert.False(t, j.Recovery().Found)
		playSafely(t, g, j, 2)
		require.NoError(t, j.Close())
	}
	requireRecovers(t, folder, 2)
	assert.Len(t, filesOf(t, folder, ".snapshot"), 3)
	for _, name := range others {
		assert.FileExists(t, filepath.Join(folder, name))
	}
}

func TestRecoveryIsOneExactLoadToWatchers(t *testing.T) {
	g, births := newGame(), 0
	group.OnAdd(g, func(e entity.ID, _ Purse) {
		assert.Equal(t, group.Loading, g.Cause())
		births++
		group.Set(g, e, Purse{1_000_000})
	})
	_, err := recovered(copyOf(t, golden), g, journal.Config{})
	require.NoError(t, err)
	assert.Equal(t, 20, births)
	requireWhole(t, g)
}

func TestMigrationsApplyToSnapshotsAndEntries(t *testing.T) {
	type Wallet struct{ Copper int64 }
	newer := func(convert func(Purse) (Wallet, error)) *group.Group {
		g := group.New()
		g.Register(member.Define[Wallet]("wallet", member.Formerly("purse"), member.Version(1), member.Migrate(0, convert)),
			member.DefineResource[Town]("town"), identity.Define())
		return g
	}
	toCopper := func(old Purse) (Wallet, error) { return Wallet{old.Gold * 100}, nil }
	folder, old := copyOf(t, golden), newGame()
	_, err := recovered(folder, old, journal.Config{})
	require.NoError(t, err)

	_, err = journal.Open(disk.Folder(folder), newer(toCopper), journal.Config{})
	require.ErrorIs(t, err, snapshot.ErrSchema)
	var report snapshot.Report
	config := journal.Config{FoldAfter: 1, Load: []snapshot.LoadOption{snapshot.DropComponents("diary"), snapshot.ReportTo(&report)}}
	assert.Panics(t, func() {
		_, _ = journal.Open(disk.Folder(folder), newer(func(Purse) (Wallet, error) { panic("migration") }), config)
	})

	for run := range 2 { // the second finds today's types, and converts nothing
		synctest.Test(t, func(t *testing.T) {
			g := newer(toCopper)
			j, err := journal.Open(disk.Folder(folder), g, config)
			require.NoError(t, err)
			assert.Equal(t, run == 0, len(report) > 0)
			for _, trader := range resources.Must[Town](old).Traders {
				purse, _ := group.Get[Purse](old, trader)
				wallet, _ := group.Get[Wallet](g, trader)
				assert.Equal(t, purse.Gold*100, wallet.Copper)
			}
			synctest.Wait()
			require.NoError(t, j.Close())
		})
	}
	_, err = recovered(folder, newGame(), journal.Config{Salvage: true})
	assert.ErrorIs(t, err, snapshot.ErrSchema, "an older program does not fall back on the generation that it can read")
}

func FuzzLog(f *testing.F) {
	folder, log, ends := goldenLog(f)
	f.Add(log)
	f.Add(log[:ends[1]+40])
	f.Add(slices.Concat(log[:ends[0]], log[ends[1]:]))
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, secondLog), data, 0o600))
		g := newGame()
		if _, err := recovered(folder, g, journal.Config{}); err != nil {
			require.ErrorIs(t, err, journal.ErrDamaged)
			require.Zero(t, g.Len())
			return
		}
		requireWhole(t, g)
	})
}
