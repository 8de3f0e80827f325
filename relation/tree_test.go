package relation_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/relation"
)

// outline lists the indices of root's descendants, with a dot for each level below the first.
func outline(tree relation.Tree, root entity.ID) string {
	var items []string
	for e, depth := range tree.Descendants(root) {
		items = append(items, strings.Repeat(".", depth-1)+fmt.Sprint(e.Index()))
	}
	return strings.Join(items, " ")
}

// sapling returns entities 0 to 5, of which 0 is the root of "3 .5 .4 1 2".
func sapling(g game) []entity.ID {
	e := g.SpawnN(6)
	for _, link := range [][2]int{{0, 3}, {0, 1}, {0, 2}, {3, 5}, {3, 4}} {
		g.tree.Append(e[link[0]], e[link[1]])
	}
	return e
}

func TestChildrenKeepTheOrderThatTheyWereGiven(t *testing.T) {
	g := newGame()
	e := sapling(g)
	assert.Equal(t, "3 .5 .4 1 2", outline(g.tree, e[0]))
	assert.Equal(t, e[1:4], g.Children(e[0]), "which stays in handle order")
	require.True(t, g.tree.Move(e[3], 2))
	require.True(t, g.tree.Insert(e[0], 1, e[4]))
	assert.Equal(t, "1 4 2 3 .5", outline(g.tree, e[0]))
	g.Despawn(e[1])
	g.tree.Append(e[0], g.Spawn())
	assert.True(t, g.tree.Detach(e[2]))
	assert.False(t, g.tree.Detach(e[2]) || group.Has[relation.Rank](g.Group, e[2]))
	assert.Equal(t, "4 3 .5 1", outline(g.tree, e[0]))
}

func TestAnImpossiblePlaceIsRefusedAndChangesNothing(t *testing.T) {
	g := newGame()
	e := sapling(g)
	dead := g.Spawn()
	g.Despawn(dead)
	before := hash(t, g.Group)
	assert.False(t, g.tree.Append(e[5], e[0]))
	assert.False(t, g.tree.Append(e[1], e[1]))
	assert.False(t, g.tree.Append(dead, e[1]))
	assert.False(t, g.tree.Append(e[1], dead))
	assert.False(t, g.tree.Append(g.SpawnLocal(), e[1]))
	assert.False(t, g.tree.Insert(e[0], 4, e[5]))
	assert.False(t, g.tree.Move(e[1], 3))
	assert.False(t, g.tree.Move(e[1], -1))
	assert.False(t, g.tree.Move(e[0], 0))
	assert.False(t, group.Set(g.Group, e[0], group.ChildOf{Parent: e[4]}))
	assert.Equal(t, before, hash(t, g.Group))
	_, ok := g.tree.Child(e[0], 3)
	assert.False(t, ok)
}

func TestChildrenWithAnyRanksOrNoneKeepTheirPlaces(t *testing.T) {
	g := newGame()
	for place := range 8 {
		root := g.Spawn()
		var want []entity.ID
		for _, rank := range []relation.Rank{math.MinInt64, math.MinInt64, 5, 5, math.MaxInt64 - 1} {
			want = append(want, g.Spawn(group.ChildOf{Parent: root}, rank))
		}
		want = append(want, g.SpawnN(2, group.ChildOf{Parent: root})...)
		want = slices.Insert(want, place, g.Spawn())
		require.True(t, g.tree.Insert(root, place, want[place]))
		yields(t, g.tree.Children(root), want...)
	}
}

func TestRandomEditsGiveTheOrderOfPlainLists(t *testing.T) {
	g, dice := newGame(), rand.New(rand.NewPCG(1, 2))
	parents := g.SpawnN(2)
	var lists [2][]entity.ID
	for step := range 6000 {
		from, to := dice.IntN(2), dice.IntN(2)
		var child entity.ID
		if n := len(lists[from]); n > 0 && dice.IntN(2) == 0 {
			i := dice.IntN(n)
			child, lists[from] = lists[from][i], slices.Delete(slices.Clone(lists[from]), i, i+1)
		} else {
			child = g.Spawn()
		}
		if dice.IntN(5) == 0 {
			g.Despawn(child)
			continue
		}
		n := len(lists[to])
		place := [...]int{0, n, min(n, 3), dice.IntN(n + 1)}[dice.IntN(4)]
		lists[to] = slices.Insert(lists[to], place, child)
		require.True(t, g.tree.Insert(parents[to], place, child))
		got, _ := g.tree.Place(child)
		require.Equal(t, place, got)
		found, _ := g.tree.Child(parents[to], place)
		require.Equal(t, child, found)
		require.Equal(t, n+1, g.tree.Len(parents[to]))
		if step%50 == 0 {
			require.True(t, slices.Equal(lists[to], slices.Collect(g.tree.Children(parents[to]))))
		}
	}
	require.Greater(t, len(lists[0]), 600)
	for len(lists[0]) > 0 {
		g.Despawn(lists[0][0])
		lists[0] = lists[0][1:]
		require.True(t, slices.Equal(lists[0], slices.Collect(g.tree.Children(parents[0]))))
	}
}

func TestInsertingAtOnePlaceRewritesFewRanks(t *testing.T) {
	g := newGame()
	root, writes := g.Spawn(), 0
	group.OnSet(g.Group, func(entity.ID, relation.Rank) { writes++ })
	const n = 10_000
	for i := range n {
		g.tree.Insert(root, i/2, g.Spawn())
	}
	assert.Less(t, writes, 20*n)
	writes = 0
	for range n {
		g.tree.Append(root, g.Spawn())
		g.tree.Insert(root, 0, g.Spawn())
	}
	assert.Zero(t, writes)
}

func TestAWatcherFindsANewChildInItsPlace(t *testing.T) {
	g := newGame()
	e := sapling(g)
	var seen string
	group.OnAdd(g.Group, func(entity.ID, group.ChildOf) { seen = outline(g.tree, e[0]) })
	group.OnAdd(g.Group, func(named entity.ID, _ Name) {
		g.tree.Detach(e[1])
		assert.True(t, g.tree.Insert(e[0], 1, named))
	})
	g.Spawn(Name("new"))
	assert.Equal(t, "3 .5 .4 6 2", seen)
}

func TestATreeDiesChildrenFirst(t *testing.T) {
	for name, despawn := range map[string]func(g game, root entity.ID){
		"directly": func(g game, root entity.ID) { assert.True(t, g.tree.Despawn(root)) },
		"from a loop": func(g game, _ entity.ID) {
			commands := group.NewCommands(g.Group)
			for e := range join.New1[Name](g.Group).All() {
				g.tree.QueueDespawn(commands, e)
			}
			commands.Apply()
		},
		"from a watcher": func(g game, root entity.ID) {
			group.OnSet(g.Group, func(e entity.ID, _ Name) { g.tree.Despawn(e) })
			group.Set(g.Group, root, Name("closed"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame()
			e := sapling(g)
			group.Set(g.Group, e[0], Name("root"))
			deaths := deathsIn(g.Group)
			despawn(g, e[0])
			assert.Equal(t, []entity.ID{e[5], e[4], e[3], e[1], e[2], e[0]}, *deaths)
			assert.False(t, g.tree.Despawn(e[0]))
		})
	}
}

func TestAWatcherOfTheRootsDeathCanDespawnItsTree(t *testing.T) {
	g := newGame()
	e := sapling(g)
	g.OnDespawn(func(e entity.ID) { g.tree.Despawn(e) })
	g.Despawn(e[0])
	assert.Zero(t, g.Len())
}

func TestAWalkMayPruneAndAppend(t *testing.T) {
	g := newGame()
	e := sapling(g)
	for child := range g.tree.Children(e[0]) {
		g.tree.Append(e[0], child)
	}
	var visited []entity.ID
	for item := range g.tree.Descendants(e[0]) {
		visited = append(visited, item)
		if item == e[5] {
			g.tree.Despawn(e[3])
		}
	}
	assert.Equal(t, []entity.ID{e[3], e[5], e[1], e[2]}, visited)
}
