package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type (
	place  struct{ X, Y float32 }
	life   struct{ Now int }
	purse  struct{ Items []string }
	season struct{ N int }
)

// village is a game in two worlds that does a little of everything.
type village struct {
	*group.Group
	dice    *rand.Rand
	people  []entity.ID
	history map[uint64]uint64 // the hash of each tick
}

func emptyVillage() *group.Group {
	g := group.New()
	g.AddWorld("land", member.NewRegistry(member.Define[place]("place"), member.DefineResource[season]("season")))
	g.AddWorld("folk", member.NewRegistry(member.Define[life]("life"), member.Define[purse]("purse")))
	return g
}

func newVillage(t testing.TB, people int) *village {
	v := &village{Group: emptyVillage(), dice: rand.New(rand.NewPCG(1, 2)), history: map[uint64]uint64{}}
	v.people = v.SpawnN(people, place{}, life{1000})
	v.history[0] = hashOf(t, v.Group)
	return v
}

func hashOf(t testing.TB, g *group.Group) uint64 {
	hash, err := snapshot.Hash(g)
	require.NoError(t, err)
	return hash
}

// tick takes one life from 0v1, and does much else to the others.
func (v *village) tick(t testing.TB) {
	group.Mut[life](v.Group, v.people[0]).Now--
	for _, e := range v.people[1:] {
		group.Mut[place](v.Group, e).X += v.dice.Float32()
	}
	i := 1 + v.dice.IntN(len(v.people)-1)
	switch e := v.people[i]; v.dice.IntN(6) {
	case 0:
		v.Despawn(e)
		v.people[i] = v.Spawn(place{Y: 1})
	case 1:
		group.Set(v.Group, e, purse{[]string{"coin", fmt.Sprint(v.Tick())}})
	case 2:
		group.Remove[life](v.Group, e)
	case 3:
		tags.Named(v, "ill").Add(e)
	case 4:
		resources.Insert(v, season{int(v.Tick())})
	}
	v.Step()
	v.history[v.Tick()] = hashOf(t, v.Group)
}

// record starts a recording in a new file, and returns a function that plays ticks into it.
func (v *village) record(t testing.TB, path string, format int) (play func(ticks int)) {
	file, err := os.Create(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	recorder, err := snapshot.NewRecorder(file, v.Group, snapshot.RecordFormat(format))
	require.NoError(t, err)
	return func(ticks int) {
		for range ticks {
			v.tick(t)
			require.NoError(t, recorder.Record("update"))
		}
	}
}

// keep opens a journal, and returns it with a function that plays ticks into it.
func (v *village) keep(t testing.TB, folder string, config journal.Config) (j *journal.Journal, play func(ticks int)) {
	config.Interval = time.Microsecond
	j, err := journal.Open(disk.Folder(folder), v.Group, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j, func(ticks int) {
		for i := range ticks {
			v.tick(t)
			require.NoError(t, j.Commit())
			if i%10 == 0 {
				require.NoError(t, j.Flush(t.Context()))
			}
		}
		require.NoError(t, j.Flush(t.Context()))
	}
}

// viewer is what view serves.
type viewer struct {
	t testing.TB
	http.Handler
	warnings *strings.Builder
}

func viewOf(t testing.TB, path, root string, limits savefile.Limits) viewer {
	warnings := &strings.Builder{}
	page, err := (&tool{stderr: warnings, limits: limits}).pageOf(path, root, "")
	require.NoError(t, err)
	return viewer{t, page, warnings}
}

func (v viewer) call(route string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, "http://127.0.0.1/api/"+route, nil), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:1"
	v.ServeHTTP(reply, request)
	return reply
}

func (v viewer) get(format string, args ...any) string {
	reply := v.call(fmt.Sprintf(format, args...))
	require.Equal(v.t, http.StatusOK, reply.Code, reply.Body)
	return reply.Body.String()
}

type shownFile struct {
	Kind, Problem   string
	First, At, Last struct {
		Record int
		Tick   uint64
	}
}

func (v viewer) file() shownFile {
	var overview struct{ File shownFile }
	require.NoError(v.t, json.Unmarshal([]byte(v.get("overview")), &overview))
	return overview.File
}

// showsHistory loads the snapshot of every tick into the game, in no order.
func (v viewer) showsHistory(of *village, first, last uint64) {
	file := v.file()
	require.Equal(v.t, [2]uint64{first, last}, [2]uint64{file.First.Tick, file.Last.Tick})
	for tick, want := range of.history {
		if tick < first || tick > last {
			continue
		}
		g := emptyVillage()
		require.NoError(v.t, snapshot.Load(strings.NewReader(v.get("snapshot?at=%d", tick)), g))
		require.Equal(v.t, want, hashOf(v.t, g), "tick %d", tick)
	}
}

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

func TestViewFollowsAJournalThroughFoldsAndRestarts(t *testing.T) {
	folder, game := t.TempDir(), newVillage(t, 50)
	config := journal.Config{FoldAfter: 16 << 10}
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

	j, play = game.keep(t, folder, config)
	play(10)
	view.showsHistory(game, first, 131)
	assert.Equal(t, "journal", view.file().Kind)
	assert.Empty(t, view.file().Problem)
	require.NoError(t, j.Close())

	late := viewOf(t, folder, "", savefile.Limits{})
	assert.Less(t, late.file().First.Tick, uint64(121), "it starts before the restart")
	late.showsHistory(game, late.file().First.Tick, 131)

	require.NoError(t, os.RemoveAll(folder))
	other := newVillage(t, 7)
	_, play = other.keep(t, folder, config)
	play(3)
	view.showsHistory(other, first, 3)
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
	view := viewOf(t, folder, "", savefile.Limits{})
	file := view.file()
	assert.Contains(t, file.Problem, "has changed since it was written")
	assert.InDelta(t, 25, file.Last.Tick, 10)
	view.showsHistory(game, file.First.Tick, file.Last.Tick)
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
