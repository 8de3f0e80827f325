package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/snapshot"
)

func TestViewShowsEveryTickOfARecording(t *testing.T) {
	for _, format := range []int{1, 2} {
		path, game := filepath.Join(t.TempDir(), "match"), newVillage(t, 200)
		game.record(t, path, format)(120)
		view := viewOf(t, path, "", savefile.Limits{})
		view.showsHistory(game, 0, 120)
		assert.Equal(t, "recording", view.file().Kind)
		assert.Empty(t, view.file().Problem)
		assert.Contains(t, view.get("entity?id=0v1&at=r40"), `"value":{"Now":960}`)
		assert.Contains(t, view.get("entity?id=0v1&at=5000"), `"value":{"Now":880}`)
		assert.Contains(t, view.call("entity?id=0v1&at=noon").Body.String(), "give a tick such as 120")
		assert.Equal(t, http.StatusBadRequest, view.call("overview?at=1&at=2").Code)
	}
}

func TestViewListsWhatDiffLists(t *testing.T) {
	folder, game := t.TempDir(), newVillage(t, 20)
	play := game.record(t, filepath.Join(folder, "match"), 2)
	for _, name := range []string{"a", "b"} {
		play(30)
		require.NoError(t, snapshot.SaveFile(filepath.Join(folder, name), game.Group))
	}
	play(5)
	view := viewOf(t, filepath.Join(folder, "match"), "", savefile.Limits{})

	var lines []string
	for total := 1; len(lines) < total; {
		var page struct {
			Total   int
			Changes []struct{ Change, Entity, Path, Before, After string }
		}
		require.NoError(t, json.Unmarshal([]byte(view.get("changes?from=30&at=60&limit=7&offset=%d", len(lines))), &page))
		require.NotEmpty(t, page.Changes)
		total = page.Total
		for _, c := range page.Changes {
			sign := map[string]string{"spawned": "+", "added": "+", "despawned": "-", "removed": "-", "changed": "~"}[c.Change]
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(sign, c.Entity, c.Path, c.Before, c.After)), " "))
		}
	}
	want := orrery("", "diff", filepath.Join(folder, "a"), filepath.Join(folder, "b")).stdout
	assert.Equal(t, strings.NewReplacer("~ tick: 30 -> 60\n", "", ": ", " ", " -> ", " ").Replace(want), strings.Join(lines, "\n")+"\n")

	const lastLoss = `"changes":[{"change":"changed","entity":"0v1","alive":true,"path":"life.Now","before":"936","after":"935"}]`
	assert.Contains(t, view.get("changes?id=0v1"), lastLoss, "the last tick is compared with the one before")
	assert.Contains(t, view.get("changes?path=life.N"), lastLoss)
	assert.Contains(t, view.get("changes?at=0"), `"total":0`)
}

func TestViewFindsATickThatWasPlayedTwice(t *testing.T) {
	path, game := filepath.Join(t.TempDir(), "match"), newVillage(t, 5)
	play := game.record(t, path, 2)
	play(3)
	var save bytes.Buffer
	require.NoError(t, snapshot.Save(&save, game.Group))
	people := slices.Clone(game.people)
	play(7)
	require.NoError(t, snapshot.Load(&save, game.Group))
	game.people = people
	play(2)
	view := viewOf(t, path, "", savefile.Limits{})
	view.showsHistory(game, 0, 5)
	assert.Contains(t, view.get("overview?at=4"), `"at":{"record":11,"tick":4`)
	assert.Contains(t, view.get("overview?at=9"), `"at":{"record":9,"tick":9`)
}

func TestViewForgetsTheOldestTicksPastItsMemory(t *testing.T) {
	path, game := filepath.Join(t.TempDir(), "match"), newVillage(t, 200)
	game.record(t, path, 1)(400)
	view := viewOf(t, path, "", savefile.Limits{Memory: 300 << 10})
	first := view.file().First
	assert.Greater(t, first.Record, 150)
	assert.Less(t, first.Record, 350)
	view.showsHistory(game, uint64(first.Record), 400)
	assert.Contains(t, view.get("overview?at=3"), fmt.Sprintf(`"at":{"record":%d,`, first.Record))
}

func TestViewFollowsARecordingThatIsWrittenCutOrReplaced(t *testing.T) {
	path, game := filepath.Join(t.TempDir(), "match"), newVillage(t, 20)
	play := game.record(t, path, 2)
	view := viewOf(t, path, "", savefile.Limits{})
	for _, last := range []uint64{10, 20} {
		play(10)
		view.showsHistory(game, 0, last)
	}

	whole := []byte(contentOf(t, path))
	require.NoError(t, os.WriteFile(path, whole[:len(whole)-3], 0o600))
	view.showsHistory(game, 0, 19)
	assert.Equal(t, "record 20: the recording ends inside a record", view.file().Problem)
	assert.Contains(t, viewOf(t, path, "", savefile.Limits{}).warnings.String(), "record 20")
	require.NoError(t, os.WriteFile(path, whole, 0o600))
	view.showsHistory(game, 0, 20)
	assert.Empty(t, view.file().Problem)

	other := newVillage(t, 30)
	other.record(t, path, 1)(40)
	view.showsHistory(other, 0, 40)

	require.NoError(t, os.Remove(path))
	assert.Contains(t, view.file().Problem, "the last version that could be read")
	view.showsHistory(other, 0, 40)
}

func TestViewReadsAnOldFileAgainOnlyOnceItChanges(t *testing.T) {
	path, game := filepath.Join(t.TempDir(), "save"), newVillage(t, 5)
	saveAt := func(when time.Time) {
		require.NoError(t, snapshot.SaveFile(path, game.Group))
		require.NoError(t, os.Chtimes(path, when, when))
	}
	yesterday := time.Now().Add(-24 * time.Hour)
	saveAt(yesterday)
	f, err := follow(path, "", savefile.Limits{})
	require.NoError(t, err)
	first := f.look().Timeline
	assert.Same(t, first, f.look().Timeline)
	game.Step()
	saveAt(yesterday) // another file of the same size and time
	assert.EqualValues(t, 1, f.look().Label(0).Tick)
}

// FuzzViewRecord gives a record's parts right checksums. Whatever verify accepts can be seen at every place.
func FuzzViewRecord(f *testing.F) {
	golden := contentOf(f, "../../snapshot/testdata/recording-v1.cbor")
	recording, err := deltafile.OpenRecording(strings.NewReader(golden), savefile.Limits{})
	require.NoError(f, err)
	var records [][]byte
	require.NoError(f, recording.Each(func(r deltafile.Record) error {
		f.Add(uint8(len(records)), bytes.Clone(r.Delta[:len(r.Delta)-wire.ChecksumSize]))
		records = append(records, r.Append(nil))
		return nil
	}))
	f.Fuzz(func(t *testing.T, after uint8, body []byte) {
		kept := int(after) % len(records)
		record := deltafile.Record{Delta: wire.Seal(bytes.Clone(body), 0), Allocation: deltafile.Allocation{Issued: 64}}
		file := record.Append([]byte(golden[:len(golden)-len(slices.Concat(records[kept:]...))]))
		page, err := inspect.ForSnapshot(bytes.NewReader(file), snapshot.Limits{})
		if orrery(string(file), "verify", "-").code != exitOK {
			return
		}
		require.NoError(t, err)
		for _, route := range []string{"overview", "entities", "resources", "snapshot", "changes?from=r0"} {
			viewer{t: t, Handler: page}.get("%s", route)
		}
	})
}

func TestViewOpensTheGoldenFiles(t *testing.T) {
	for _, path := range []string{"../../journal/testdata/format1", "../../snapshot/testdata/recording-v1.cbor"} {
		view := viewOf(t, path, "", savefile.Limits{})
		assert.Empty(t, view.file().Problem, path)
		assert.Positive(t, view.file().Last.Record, path)
		assert.Contains(t, view.get("changes?from=r0"), `"change":"changed"`, path)
	}
}

// BenchmarkViewSeek goes to a tick and shows a page of 10,000 entities that all move.
func BenchmarkViewSeek(b *testing.B) {
	for _, ticks := range []int{60, 600} {
		path, game := filepath.Join(b.TempDir(), "match"), newVillage(b, 10_000)
		game.record(b, path, 2)(ticks)
		view := viewOf(b, path, "", savefile.Limits{})
		b.Run(fmt.Sprint(ticks, "ticks"), func(b *testing.B) {
			for b.Loop() {
				view.get("entities?at=%d", game.dice.IntN(ticks))
			}
		})
	}
}
