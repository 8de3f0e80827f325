package join_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

// spawnInTable spawns an entity with a Health, in one of 512 tables.
func spawnInTable(g *group.Group, table int, others ...any) entity.ID {
	for k, c := range []any{nth[int8]{}, nth[int16]{}, nth[int32]{}, nth[int64]{}, nth[uint8]{}, nth[uint16]{}, nth[uint32]{}, nth[uint64]{}, nth[int]{}} {
		if table>>k&1 != 0 {
			others = append(others, c)
		}
	}
	return g.Spawn(append(others, Health{Points: table})...)
}

func TestAnOldQueryFindsWhatANewOneDoesAsTablesComeGrowAndGo(t *testing.T) {
	g, random := newGame(), rand.New(rand.NewPCG(1, 0))
	plain := func() *join.Query1[Health] { return join.New1[Health](g, join.Without[nth[int8]]()) }
	joined := func() *join.Query2[Health, join.Read[Label]] { return join.New2[Health, join.Read[Label]](g) }
	oldPlain, oldJoined := plain(), joined()
	for round := range 300 {
		for range random.IntN(4) {
			table := random.IntN(512) >> random.IntN(9)
			e := spawnInTable(g, table)
			group.Set(g, e, Label{e.String()})
		}
		if round%100 == 99 {
			join.Despawn(join.New0(g, join.With[nth[int16]]()))
			g.Compact()
		}
		require.True(t, slices.Equal(idsOf(plain().All()), idsOf(oldPlain.All())))
		require.True(t, slices.Equal(idsOf(joined().All()), idsOf(oldJoined.All())))
		for e, row := range oldJoined.All() {
			health, label := row.Get()
			require.True(t, health == group.Mut[Health](g, e) && label.Peek() == group.Mut[Label](g, e))
		}
	}
}

func TestAChangeFilterOverManyTablesFindsWritesMadeInItsLoop(t *testing.T) {
	g := newGame()
	for table := range 100 {
		spawnInTable(g, table)
	}
	q := join.New0(g, join.Changed[Health]())
	all := slices.Collect(q.All())
	for _, i := range []int{70, 5, 30} {
		group.Mut[Health](g, all[i]).Points++
	}
	assert.Equal(t, 3, q.Count())
	var seen []entity.ID
	for e := range q.All() {
		seen = append(seen, e)
		if e == all[30] {
			group.Mut[Health](g, all[10]).Points++
			group.Mut[Health](g, all[50]).Points++
		}
	}
	assert.Equal(t, []entity.ID{all[5], all[30], all[50], all[70]}, seen)
	assert.Equal(t, []entity.ID{all[10], all[50]}, slices.Collect(q.All()))
}
