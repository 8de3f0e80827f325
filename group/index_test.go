package group_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

func TestAnIndexAgreesWithAScan(t *testing.T) {
	type Colour int
	g, dice := group.New(), rand.New(rand.NewPCG(1, 2))
	index := group.NewIndex(g, func(c Colour) Colour { return c })
	entities := make([]entity.ID, 24)
	for range 20000 {
		e, colour := &entities[dice.IntN(len(entities))], Colour(dice.IntN(3))
		want := slices.DeleteFunc(slices.SortedFunc(slices.Values(entities), entity.Compare), func(e entity.ID) bool {
			has, ok := group.Get[Colour](g, e)
			return !ok || has != colour
		})
		switch dice.IntN(8) {
		case 0:
			g.Despawn(*e)
			*e = g.Spawn(colour)
		case 1:
			group.Remove[Colour](g, *e)
		case 2:
			require.Equal(t, want, index.AppendFind([]entity.ID{}, colour))
		case 3, 4:
			first, ok := index.First(colour)
			require.Equal(t, len(want) > 0, ok)
			require.Equal(t, append(want, entity.ID{})[0], first)
		default:
			group.Set(g, *e, colour)
		}
	}
}
