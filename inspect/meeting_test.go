package inspect_test

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestAWatchDoesNotHideAWriteFromARelation(t *testing.T) {
	for _, watched := range []bool{false, true} {
		g := newGame()
		g.Register(relation.Define[aim]("aim", relation.Unlink))
		aims, red := relation.One[aim](g.Group), tags.Named(g, "red")
		aims.Link(g.sword, aim{g.hero})
		g.OnTag(red, func(entity.ID, bool) {})
		a := g.schedule(t, schedule.Config{}, exclusive("turn", func() error {
			childOf, aimed := group.Mut[group.ChildOf](g.Group, g.sword), group.Mut[aim](g.Group, g.sword)
			red.Add(g.sword) // the tracer looks around the watcher
			childOf.Parent, aimed.At = g.rival, g.rival
			return nil
		}))
		if watched {
			a.must("PUT watch?id=0v1", "")
		}
		steps(a, 1)
		assert.Contains(t, a.must("GET entity?id=2v1", ""),
			`{"name":"orrery.child_of","sources":["1v1"],"total":1},{"name":"aim","sources":["1v1"],"total":1}`, watched)
	}
}

func TestWhatWasRecordedBeforeALoadNamesNoEntityAfterIt(t *testing.T) {
	g := newGame()
	save := bytesOf(t, g.Group)
	a := g.schedule(t, schedule.Config{}, exclusive("turn", func() error {
		group.Set(g.Group, g.hero, target{g.Spawn()})
		group.Set(g.Group, g.rival, target{g.sword})
		return nil
	}))
	steps(a, 3)
	g.with(func() { group.Set(g.Group, g.rival, target{g.hero}) })
	a.must("PUT watch?id=2v1&pause=target", "")
	steps(a, 1)
	assert.Contains(t, a.must("GET history?id=2v1", ""), `"links":{"1v1":true}`)
	assert.Contains(t, a.must("GET overview", ""), "pausedBy")
	g.with(func() { assert.NoError(t, snapshot.Load(bytes.NewReader(save), g.Group)) })

	history := a.must("GET history?id=2v1", "")
	assert.Contains(t, history, `"links":{"1v1":false}`)
	assert.Contains(t, history, `"ended":"the game loaded another state"`)
	assert.NotContains(t, a.must("GET overview", ""), `"change":"set"`)
	assert.NotContains(t, a.must("GET log?all=true", ""), `"system":"turn"`)
	assert.NotContains(t, a.must("GET log?all=true&entity=0v1", ""), "despawned")
}

func TestTheLogIsWholeFromTheTickThatTheGameGoesBackTo(t *testing.T) {
	g := newGame()
	save, checkpoints := bytesOf(t, g.Group), snapshot.NewCheckpoints(g.Group, 1)
	g.Step()
	require.NoError(t, checkpoints.Take())
	g.Step()
	a := g.stand(t)
	since := func() int { return ask[struct{ Since int }](a, "GET log").Since }
	assert.Equal(t, 2, since())
	g.with(func() {
		assert.NoError(t, checkpoints.Restore(1))
		g.Step()
	})
	assert.Equal(t, 1, since())
	g.with(func() { assert.NoError(t, snapshot.Load(bytes.NewReader(save), g.Group)) })
	assert.Equal(t, 0, since())
}

func TestAPauseIsNotPutDownToAWatchThatTheGameHasGoneOnFrom(t *testing.T) {
	g := newGame()
	var app *schedule.App
	a := g.schedule(t, schedule.Config{}, wound("lava", 1, 0), schedule.Update.System("menu", func(s *schedule.Setup) schedule.Func {
		app = s.App()
		return func(now schedule.Time) error {
			if now.Tick == 1 {
				app.Pause()
			}
			return nil
		}
	}))
	a.must("PUT watch?id=0v1&pause=health", "")
	steps(a, 1)
	assert.Contains(t, a.must("GET overview", ""), "pausedBy")
	g.with(app.Resume)
	for ask[status](a, "GET overview").Tick < 2 {
		runtime.Gosched()
	}
	assert.NotContains(t, a.must("GET overview", ""), "pausedBy")
}

func TestOneChangedItemOfALongListCostsLittleMoreThanACopy(t *testing.T) {
	type tiles struct{ Cells []uint8 }
	g := newGame()
	cells := make([]uint8, 1<<20)
	group.Set(g.Group, g.hero, tiles{cells})
	a := g.stand(t)
	a.must("PUT watch?id=0v1", "")
	g.with(func() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		cells[1<<19] = 1
		g.Step()
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8*len(cells)))
		group.Mut[tiles](g.Group, g.hero).Cells = append(cells, 7)
		g.Step()
		group.Mut[tiles](g.Group, g.hero).Cells = cells
	})
	assert.Regexp(t, `^\[0 \S+ set \S+ Cells.524288 0→1 1 \S+ set \S+ Cells.1048576 →7 2 \S+ set \S+ Cells.1048576 7→\]$`, fmt.Sprint(story(a, "0v1")))
}

func TestAnEditThatWouldCloseACycleIsRefused(t *testing.T) {
	g := newGame(inspect.AllowEdits())
	g.Register(relation.Define[aim]("aim", relation.Acyclic))
	relation.One[aim](g.Group).Link(g.sword, aim{g.hero})
	a := g.stand(t)
	assert.Contains(t, a.refused(http.StatusConflict, "PUT component?id=0v1&name=aim", `{"At": "1v1"}`), "cycle")
	a.must("PUT component?id=0v1&name=aim", `{"At": "2v1"}`)
}

func TestAFileFindsItsLinksOnlyOnce(t *testing.T) {
	const sources = 2000
	g := newGame()
	for range sources {
		g.Spawn(target{g.hero})
	}
	a := viewOf(t, g.Group)
	assert.Less(t, testing.AllocsPerRun(1, func() { a.must("GET entity?id=1v1", "") }), float64(sources))
}

func TestAWatchSeesCopiesLinkToItsEntityAndDoesNotFollowThem(t *testing.T) {
	g := newGame()
	prefab, err := snapshot.NewPrefab(g.Group, g.hero, g.sword)
	require.NoError(t, err)
	a := g.schedule(t, schedule.Config{}, exclusive("clone", func() error {
		_, err := snapshot.Clone(g.Group, g.sword)
		return err
	}), exclusive("import", func() error {
		_, err := prefab.Import(g.Group)
		return err
	}))
	a.must("PUT watch?id=0v1", "")
	steps(a, 1)
	changes := story(a, "0v1")
	require.Len(t, changes, 1, "the imported sword is the child of the imported hero")
	assert.Regexp(t, `^0 clone.* linked orrery.child_of`, changes[0])
	assert.Contains(t, a.must("GET entities?where=name=sword", ""), `"total":3,`)
}

func TestAWatchOnAReplicaListsWhatItsViewAndBudgetLetThrough(t *testing.T) {
	server, client := newGame(), &game{Group: newGroup()}
	source, replica := delta.NewSource(server.Group), delta.NewReplica(client.Group)
	view := delta.NewView(source)
	view.Show(server.hero)
	view.Show(server.rival)
	budget := delta.NewBudget(view, 1, func(e entity.ID) float64 { // one entity a delta, the rival first
		if e == server.rival {
			return 100
		}
		return 1
	})
	send := func() {
		_, err := source.Capture()
		require.NoError(t, err)
		data, _, err := budget.Encode(replica.Cursor().WithFormat(2))
		require.NoError(t, err)
		client.with(func() { assert.NoError(t, replica.Apply(data)) })
	}
	send()
	send()
	client.inspector = inspect.New(client.Group)
	a := client.stand(t)
	a.must("PUT watch?id=0v1", "")

	group.Mut[health](server.Group, server.hero).Current = 3
	group.Mut[health](server.Group, server.rival).Current = 3
	send()
	assert.Empty(t, story(a, "0v1"))
	group.Mut[health](server.Group, server.hero).Current = 1
	send()
	view.Hide(server.hero)
	send()
	client.with(func() { client.inspector.Poll() }) // at which it lets go of the group
	view.Show(server.hero)
	send()
	assert.Equal(t, []string{"0 applying | set health Current 7→1", "0 applying | despawned", "0 applying | spawned"}, story(a, "0v1"))
}

func TestAnEntityThatALaterFrameRestoresIsListedWithThatCause(t *testing.T) {
	g := newGame()
	checkpoints := snapshot.NewCheckpoints(g.Group, 1)
	require.NoError(t, checkpoints.Take())
	a := g.stand(t)
	a.must("PUT watch?id=0v1", "")
	g.with(func() {
		g.Despawn(g.hero)
		g.inspector.Poll()
		assert.NoError(t, checkpoints.Restore(0))
	})
	assert.Equal(t, []string{"0 | despawned", "0 restoring | spawned"}, story(a, "0v1"))
}
