package main

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/snapshot"
)

func TestViewFollowsAJournalThroughFoldsAndRestarts(t *testing.T) {
	folder, game := t.TempDir(), newVillage(t, 50)
	config := journal.Config{FoldAfter: 10 << 10}
	j, play := game.keep(t, folder, config)
	play(1)
	view := viewOf(t, folder, "", savefile.Limits{})
	first := view.file().First.Tick
	for range 12 {
		play(10)
		require.Equal(t, game.Tick(), view.file().Last.Tick)
	}
	require.NoError(t, j.Close())
	require.NoFileExists(t, filepath.Join(folder, "00000001.log"), "it was folded away")

	for _, last := range []uint64{126, 131} {
		j, play = game.keep(t, folder, journal.Config{})
		play(5)
		require.Equal(t, last, view.file().Last.Tick)
		require.NoError(t, j.Close())
	}
	view.showsHistory(game, first, 131)
	assert.Equal(t, "journal", view.file().Kind)
	assert.Empty(t, view.file().Problem)
	viewOf(t, folder, "", savefile.Limits{}).showsHistory(game, 121, 131) // the folder has the last two runs

	require.NoError(t, os.RemoveAll(folder))
	other := newVillage(t, 7)
	_, play = other.keep(t, folder, config)
	play(3)
	view.showsHistory(other, first, 3)
}

func TestViewReadsAJournalWhileItIsWritten(t *testing.T) {
	folder, game := t.TempDir(), newVillage(t, 50)
	_, play := game.keep(t, folder, journal.Config{FoldAfter: 16 << 10})
	play(1)
	view := viewOf(t, folder, "", savefile.Limits{})
	var pages sync.WaitGroup
	var over atomic.Bool
	for _, route := range []string{"entities", "changes"} {
		pages.Go(func() {
			for !over.Load() {
				reply := view.call(route)
				assert.Equal(t, http.StatusOK, reply.Code, reply.Body)
			}
		})
	}
	play(100)
	over.Store(true)
	pages.Wait()
	assert.Empty(t, view.file().Problem)
	assert.Equal(t, game.Tick(), view.file().Last.Tick)
	view.showsTick(game, game.Tick())
}

func TestViewShowsADamagedJournalUpToTheDamage(t *testing.T) {
	folder, game := t.TempDir(), newVillage(t, 20)
	j, play := game.keep(t, folder, journal.Config{})
	play(60)
	require.NoError(t, j.Close())
	path := filepath.Join(folder, "00000001.log")
	assert.Contains(t, orrery("", "view", path).stderr, "view the folder that it is in")

	log := []byte(contentOf(t, path))
	log[len(log)/2]++
	require.NoError(t, os.WriteFile(path, log, 0o600))
	assert.Contains(t, orrery("", "verify", folder).stderr, "has changed since it was written")
	view := viewOf(t, folder, "", savefile.Limits{})
	file := view.file()
	assert.Contains(t, file.Problem, "has changed since it was written")
	assert.InDelta(t, 25, file.Last.Tick, 10)
	view.showsHistory(game, file.First.Tick, file.Last.Tick)

	log[len(log)/2]--
	require.NoError(t, os.WriteFile(path, log, 0o600))
	view.showsHistory(game, file.First.Tick, 60)
	assert.Empty(t, view.file().Problem)
}

func TestViewPlaysAJournalPastADamagedSnapshot(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../../journal/testdata/format1")))
	want := viewOf(t, folder, "", savefile.Limits{}).get("entities")
	writeFile(t, filepath.Join(folder, "00000002.snapshot"), "")
	view := viewOf(t, folder, "", savefile.Limits{})
	assert.Contains(t, view.file().Problem, "generation 2: its snapshot")
	assert.Equal(t, want, view.get("entities"))

	writeFile(t, filepath.Join(folder, "00000001.snapshot"), "")
	assert.Contains(t, orrery("", "view", folder).stderr, "generation 1: its snapshot")
}

func TestAJournalsFolderIsReadAsARecording(t *testing.T) {
	folder, game := t.TempDir(), newVillage(t, 50)
	assert.Contains(t, orrery("", "verify", folder).stderr, "holds no journal")
	j, play := game.keep(t, folder, journal.Config{FoldAfter: 10 << 10})
	for range 12 {
		play(10)
	}
	require.NoError(t, j.Close())
	saved := filepath.Join(t.TempDir(), "end.orrery")
	require.NoError(t, snapshot.SaveFile(saved, game.Group))
	succeed(t, "", "diff", folder, saved)
	succeed(t, "", "verify", folder)
}
