package group_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
)

func TestSpawnEachFillsAllBeforeWatchersHear(t *testing.T) {
	for _, inWatcher := range []bool{false, true} {
		g := newGame()
		var sums []int
		group.OnAdd(g, func(entity.ID, Label) {
			sum := 0
			for _, e := range having[Health](g) {
				sum += get[Health](t, g, e).Points
			}
			sums = append(sums, sum)
		})
		var spawned []entity.ID
		spawn := func() {
			spawned = group.NewBundle[Unit](g).SpawnEach(3, func(i int, e entity.ID, u *Unit) {
				assert.Zero(t, *u)
				u.Health.Points, u.Label.Text = i+1, e.String()
				g.Spawn(group.ChildOf{Parent: e})
			})
		}
		if inWatcher {
			once(g, spawn)
		} else {
			spawn()
		}
		assert.Equal(t, []int{6, 6, 6}, sums)
		for _, e := range spawned {
			assert.Equal(t, e.String(), get[Label](t, g, e).Text)
			assert.Len(t, g.Children(e), 1)
		}
	}
}

func TestSpawnEachCreatesNothingIfFillPanics(t *testing.T) {
	g := newGame()
	g.OnSpawn(func(entity.ID) { assert.Equal(t, 1, g.Len()) })
	units := group.NewBundle[Unit](g)
	refuses(t, func() {
		units.SpawnEach(5, func(i int, _ entity.ID, _ *Unit) {
			if i == 3 {
				panic("out of names")
			}
		})
	}, "out of names")
	assert.Zero(t, g.Len())
	assert.Empty(t, having[Label](g))
	assert.True(t, g.Alive(units.Spawn(Unit{})))
}

func TestTakeReturnsABundleOnlyIfAllOfItIsThere(t *testing.T) {
	g := newGame()
	units := group.NewBundle[Unit](g)
	want := Unit{Position{1, 2}, Health{3}, Label{"four"}}
	whole, partial := g.Spawn(want, Frozen{}), g.Spawn(Health{5})

	got, ok := units.Take(whole)
	assert.True(t, ok)
	assert.Equal(t, want, got)
	assert.Equal(t, []string{"frozen"}, g.Components(whole))

	_, ok = units.Take(partial)
	assert.False(t, ok)
	assert.Equal(t, []string{"health"}, g.Components(partial))
}

func TestExchangeMovesOnce(t *testing.T) {
	g := newGame()
	e := g.Spawn(Position{X: 1}, Frozen{})
	require.True(t, group.Exchange[Frozen](g, e, Velocity{X: 2}))
	assert.Equal(t, []string{"position", "velocity"}, g.Components(e))
	assert.Equal(t, Position{X: 1}, get[Position](t, g, e))
	assert.Len(t, g.World("core").Stats().Tables, 2, "no table lies on the way")

	group.NewBundle[Unit](g)
	commands := group.NewCommands(g)
	group.QueueExchange[Unit](commands, e, Health{9})
	assert.Zero(t, commands.Apply())
	assert.Equal(t, []string{"health", "velocity"}, g.Components(e))
	assert.False(t, group.Exchange[Frozen](g, entity.ID{}, Health{}))

	assert.Zero(t, testing.AllocsPerRun(10, func() {
		group.Exchange[Velocity](g, e, Frozen{})
		group.Exchange[Frozen](g, e, Velocity{X: float64(g.Len())})
	}))
}

func TestAQueuedFunctionRunsInItsTurn(t *testing.T) {
	g := newGame()
	commands := group.NewCommands(g)
	e := commands.Reserve(Health{1})
	commands.Do(func() { group.Mut[Health](g, e).Points *= 10 })
	commands.Do(func() { commands.Spawn(get[Health](t, g, e)) })
	group.QueueSet(commands, e, Health{2})
	assert.Zero(t, commands.Apply())
	all := having[Health](g)
	assert.Equal(t, []Health{{2}, {10}}, []Health{get[Health](t, g, all[0]), get[Health](t, g, all[1])})
}

func TestOnChangeGivesTheValueBefore(t *testing.T) {
	type Bag struct{ Items []string }
	g := newGame()
	early := g.Spawn(Bag{[]string{"stick"}})
	var changes []string
	stop := group.OnChange(g, func(_ entity.ID, before, after Bag) {
		changes = append(changes, before.Items[0]+">"+after.Items[0])
	})
	late := g.Spawn(Bag{[]string{"ore"}})
	group.Set(g, late, Bag{[]string{"iron"}})
	group.Mut[Bag](g, early).Items[0] = "club"
	g.Step()
	for _, row := range join.New1[Bag](g).All() {
		row.Get().Items[0] += "!"
	}
	g.Step()
	stop()
	group.Set(g, late, Bag{[]string{"sword"}})
	assert.Equal(t, []string{"ore>iron", "stick>club", "club>club!", "iron>iron!"}, changes)
}

func TestAMultiIndexFindsAnEntityUnderEachKey(t *testing.T) {
	type Cells struct{ At []int }
	g := newGame()
	byCell := group.NewMultiIndex(g, func(c Cells) []int { return c.At })
	all := g.SpawnN(40, Cells{})
	for round := range 300 {
		e := all[round*7%len(all)]
		if round%5 == 0 {
			group.Remove[Cells](g, e)
		} else {
			group.Set(g, e, Cells{[]int{0, round % 9, round % 11, round % 9}[round%5:]})
		}
		key := round % 11
		want := slices.DeleteFunc(slices.Clone(all), func(e entity.ID) bool {
			cells, _ := group.Get[Cells](g, e)
			return !slices.Contains(cells.At, key)
		})
		require.Equal(t, want, byCell.AppendFind([]entity.ID{}, key), "round %d", round)
	}
}

func TestATypeCanBeRegisteredInAChosenWorld(t *testing.T) {
	g := newGame()
	e := g.Spawn(Label{"torch"})
	g.RegisterIn("ui", member.Define[Burning]("burning"))
	group.Set(g, e, Burning{})
	assert.Equal(t, "ui", group.WorldOf[Burning](g).Name())
	refuses(t, func() { g.RegisterIn("audio") }, "audio", "AddWorld")
	refuses(t, func() { g.RegisterIn("core", member.Define[Burning]("fire")) }, "core", "ui")
}
