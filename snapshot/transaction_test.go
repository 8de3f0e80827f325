package snapshot_test

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

// attempt runs change in a transaction that fails.
func attempt(t *testing.T, g *group.Group, change func()) {
	t.Helper()
	require.Equal(t, errRefused, snapshot.Transact(g, func() error { change(); return errRefused }))
}

func TestAPanicUndoesATransactionAndGoesOn(t *testing.T) {
	g := shipGame(false)
	g.SpawnN(3, Place{})
	want := describeAll(g)
	assert.PanicsWithValue(t, "boom", func() {
		_ = snapshot.Transact(g, func() error {
			g.SpawnLocal(Glow{})
			for _, row := range join.New1[Place](g).All() {
				row.Get().X = 1
				panic("boom")
			}
			return nil
		})
	})
	assert.Equal(t, want, describeAll(g))
	require.NoError(t, snapshot.Transact(g, func() error { g.Spawn(); return nil }))
	assert.Equal(t, 4, g.Len())
}

func TestAFailedTransactionLeavesNoLogEntries(t *testing.T) {
	g := shipGame(false)
	core := g.World("core").Log()
	g.Log().Start()
	core.Start()
	e := g.Spawn(Place{})
	attempt(t, g, func() {
		g.AddWorld("game", nil).Log().Start()
		g.Despawn(e)
		g.Spawn(Fuel{}, Speed{})
	})
	g.Spawn()
	assert.Equal(t, []string{"spawned 0v1", "spawned 1v1"}, logLines(g.Log()))
	assert.Equal(t, []string{"arrived 0v1", "added 0v1place"}, logLines(core))
	assert.Empty(t, logLines(g.World("game").Log()))
}

func TestAFailedTransactionGivesBackConsumedEvents(t *testing.T) {
	g := shipGame(false)
	reader := events.NewReader[Title](g)
	events.Send(g, Title("before"))
	attempt(t, g, func() {
		events.Send(g, Title("during"))
		require.Len(t, reader.Consume(), 2)
	})
	assert.Equal(t, []Title{"before"}, reader.Consume())
}

func TestWhatWatchersDoAboutAnUndoingIsDropped(t *testing.T) {
	g := shipGame(false)
	e := g.Spawn(Place{})
	group.OnAdd(g, func(entity.ID, Place) { g.SpawnLocal(Glow{}) })
	want := describeAll(g)
	attempt(t, g, func() { group.Remove[Place](g, e) })
	assert.Equal(t, want, describeAll(g))
	assert.Equal(t, "L0v1", g.SpawnLocal().String())
}

func TestTransactionsCopyDataAndShareTheOutsideWorld(t *testing.T) {
	type Widget struct {
		Click  func()
		File   *os.File
		Extra  any
		Counts *[]int
		ByKind map[any]int
		Next   *Widget
	}
	g, clicks := group.New(), 0
	e := g.SpawnLocal(Widget{Click: func() { clicks++ }, File: os.Stdin, Extra: 1, Counts: &[]int{1}, ByKind: map[any]int{"a": 1}})
	resources.Insert(g, map[string][]int{"a": {1}})
	attempt(t, g, func() {
		w := group.Mut[Widget](g, e)
		(*w.Counts)[0], w.ByKind["a"], w.Extra, w.Click, w.File, w.Next = 2, 2, "two", nil, nil, w
		(*resources.Must[map[string][]int](g))["a"][0] = 2
	})
	w := valueOf[Widget](t, g, e)
	w.Click()
	w.Click = nil
	assert.Equal(t, Widget{File: os.Stdin, Extra: 1, Counts: &[]int{1}, ByKind: map[any]int{"a": 1}}, w)
	assert.Same(t, os.Stdin, w.File)
	assert.Equal(t, 1, clicks)
	assert.Equal(t, map[string][]int{"a": {1}}, *resources.Must[map[string][]int](g))
}

func TestAnUndoingLeavesUntouchedValuesWhereTheyAre(t *testing.T) {
	g := group.New()
	shared := &Note{[]int{1}}
	resources.Insert(g, shared)
	attempt(t, g, func() { g.Spawn() })
	assert.Same(t, shared, *resources.Must[*Note](g))
}

func TestAFailedTransactionUndoesALoadAndARestore(t *testing.T) {
	g := shipGame(true)
	g.Spawn(Fuel{})
	file, restore := bytesOf(t, g), checkpoint(t, g)
	g.Step()
	g.Spawn(Place{X: 1}, Glow{[]int{1}})
	events.Send(g, Hit{})
	want := describeAll(g)
	attempt(t, g, restore)
	assert.Equal(t, want, describeAll(g))
	attempt(t, g, func() { require.NoError(t, loadBytes(file, g)) })
	assert.Equal(t, want, describeAll(g))
}

func TestCompactGivesBackWhatTransactionsHold(t *testing.T) {
	type Held struct{ Outside any }
	g, big := group.New(), new([1 << 10]byte)
	e, ref := g.Spawn(Held{big}), weak.Make(big)
	require.NoError(t, snapshot.Transact(g, func() error { g.Despawn(e); return nil }))
	g.Compact()
	runtime.GC()
	assert.Nil(t, ref.Value())
	runtime.KeepAlive(g)
}

func TestARewindUndoesSharingBetweenEqualValues(t *testing.T) {
	type Route struct{ Stops []int }
	failed := errors.New("failed")
	for name, undo := range map[string]func(g *group.Group, change func()){
		"transaction": func(g *group.Group, change func()) {
			require.ErrorIs(t, snapshot.Transact(g, func() error { change(); return failed }), failed)
		},
		"checkpoint": func(g *group.Group, change func()) {
			checkpoints := snapshot.NewCheckpoints(g, 1)
			require.NoError(t, checkpoints.Take())
			change()
			require.NoError(t, checkpoints.Restore(0))
		},
	} {
		g := groupOf(member.Define[Route]("route"), member.DefineResource[Route]("patrol"))
		stops := []int{1}
		leader, follower := g.Spawn(Route{stops}), g.Spawn(Route{[]int{1}})
		resources.Insert(g, Route{[]int{1}})
		undo(g, func() {
			group.Set(g, follower, Route{stops})
			resources.Insert(g, Route{stops})
		})
		stops[0] = 2
		assert.Equal(t, []int{2}, valueOf[Route](t, g, leader).Stops, "%s: an untouched value keeps its memory", name)
		assert.Equal(t, []int{1}, valueOf[Route](t, g, follower).Stops, name)
		assert.Equal(t, []int{1}, resources.Must[Route](g).Stops, name)
	}
}
