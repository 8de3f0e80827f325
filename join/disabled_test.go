package join_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestQueriesSkipDisabledEntitiesUnlessTheyAsk(t *testing.T) {
	g := newGame()
	all := g.SpawnN(300, Position{}, Label{}, sword{})
	var skipping []*join.Query0
	for _, filters := range [][]join.Filter{
		nil, {join.With[Position]()}, {join.With[Position](), join.With[Label]()}, {join.ByHandle()},
		{join.AnyOf(join.With[Position](), join.With[Label]())}, {join.With[Label](), join.ParentsFirst()},
	} {
		skipping = append(skipping, join.New0(g, filters...))
	}
	asking, swords := join.New1[Position](g, join.IncludeDisabled()), join.Implementing[interface{ Size() int }](g)
	check := func(want []entity.ID) {
		t.Helper()
		for _, q := range skipping {
			assert.Equal(t, slices.Contains(want, all[7]), q.Matches(all[7]))
			assert.Equal(t, want, slices.Collect(q.All()))
			assert.Equal(t, len(want), q.Count())
		}
		assert.Equal(t, want, idsOf(swords))
		assert.Equal(t, all, idsOf(asking.All()))
	}
	check(all)
	assert.Empty(t, tags.All(g), "asking creates no tag")

	disabled := tags.Disabled(g)
	disabled.Add(all[7])
	disabled.Add(all[9])
	check(slices.Concat(all[:7], all[8:9], all[10:]))
	assert.Equal(t, []entity.ID{all[7], all[9]}, matching(g, join.Tagged(disabled)))
	g.Compact()
	disabled.Remove(all[7])
	check(slices.Concat(all[:9], all[10:]))
	disabled.Remove(all[9])
	check(all)
	g.Compact()
	check(all)

	disabled.Add(all[0])
	assert.Equal(t, len(all)-1, join.Despawn(skipping[1]))
	assert.True(t, group.Has[Position](g, all[0]))
}

func TestBeingDisabledIsSavedSentAndRolledBack(t *testing.T) {
	g, loaded, client := newGame(), newGame(), newGame()
	all, send := g.SpawnN(3, Position{}), syncing(t, g, client)
	queries := map[*group.Group]*join.Query1[Position]{}
	for _, g := range []*group.Group{g, loaded, client} {
		queries[g] = join.New1[Position](g)
		queries[g].Count()
	}
	send()
	checkpoints, tick := snapshot.NewCheckpoints(g, 2), g.Tick()
	require.NoError(t, checkpoints.Take())
	tags.Disabled(g).Add(all[0])
	send()
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	require.NoError(t, snapshot.Load(&file, loaded))
	for _, q := range queries {
		assert.Equal(t, all[1:], idsOf(q.All()))
	}

	require.NoError(t, checkpoints.Restore(tick))
	assert.Equal(t, all, idsOf(queries[g].All()))
	tags.Disabled(client).Add(all[1])
	assert.Equal(t, all[2:], idsOf(queries[client].All()), "a replica can disable a shared entity")
}

func TestDisablingInALoopIsAStructuralChange(t *testing.T) {
	g := newGame()
	g.SpawnN(2, Position{})
	assert.Contains(t, panicOf(func() {
		for e := range join.New1[Position](g).All() {
			tags.Disabled(g).Add(e)
		}
	}), "the tag orrery.disabled")
	for e := range join.New1[Position](g, join.IncludeDisabled()).All() {
		tags.Disabled(g).Add(e)
	}
	assert.Empty(t, matching(g))
}

func TestQueriesThatRunAtOnceCanAllMeetTheFirstDisabledEntity(t *testing.T) {
	g := newGame()
	all, queries := g.SpawnN(100, Position{}), make([]*peeking, 4)
	for i := range queries {
		queries[i] = join.New1[join.Read[Position]](g)
	}
	for disabled := 1; disabled < 3; disabled++ {
		tags.Disabled(g).Add(all[disabled])
		var running sync.WaitGroup
		for _, q := range queries {
			running.Go(func() { assert.Equal(t, len(all)-disabled, q.Count()) })
		}
		running.Wait()
	}
}

func TestDisabledEntitiesStayHiddenAsRowsMove(t *testing.T) {
	g, random := newGame(), rand.New(rand.NewPCG(1, 0))
	all, disabled, checkpoints := g.SpawnN(200, Position{}), tags.Disabled(g), snapshot.NewCheckpoints(g, 2)
	queries := []*join.Query1[Position]{join.New1[Position](g), join.New1[Position](g, join.Where(func(Position) bool { return true }))}
	require.NoError(t, checkpoints.Take())
	edits := []func(entity.ID){
		func(e entity.ID) { disabled.Add(e) },
		func(e entity.ID) { disabled.Remove(e) },
		func(e entity.ID) { group.Set(g, e, Velocity{}) },
		func(e entity.ID) { group.Remove[Velocity](g, e) },
		func(e entity.ID) { g.Despawn(e); all = append(all, g.Spawn(Position{})) },
	}
	for round := range 300 {
		for range random.IntN(8) {
			edits[random.IntN(len(edits))](all[random.IntN(len(all))])
		}
		switch round % 50 {
		case 10:
			require.NoError(t, checkpoints.Take())
		case 20:
			join.Remove[Velocity](join.New0(g, join.With[Position](), join.IncludeDisabled()))
		case 30:
			require.NoError(t, checkpoints.Restore(g.Tick()))
		case 40:
			g.Compact()
		}
		want := slices.DeleteFunc(matching(g, join.With[Position](), join.IncludeDisabled()), disabled.Has)
		require.True(t, slices.Equal(want, idsOf(queries[round%2].All())), "round %d", round)
	}
}
