package join_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

// A row of more than four elements points into buffers that later runs reuse.
func TestAKeptRowOutlivesLaterRunsOfItsQuery(t *testing.T) {
	filters := map[string][]join.Filter{
		"plain":   nil,
		"changed": {join.Changed[Health]()},
		"sorted":  {join.Changed[Health](), join.ByHandle()},
		"where":   {join.Where(func(h Health) bool { return h.Points%2 == 0 })},
	}
	disturbances := map[string]func(*group.Group, entity.ID){
		"left by a panic": func(*group.Group, entity.ID) { panic("left") },
		"resumed after each row": func(g *group.Group, e entity.ID) {
			if unused := tags.Named(g, "unused"); !unused.Add(e) {
				unused.Remove(e)
			}
		},
	}
	for kind, filters := range filters {
		for how, disturb := range disturbances {
			t.Run(kind+", "+how, func(t *testing.T) {
				for seed := range uint64(4) {
					checkKeptRows(t, rand.New(rand.NewPCG(seed, 0)), filters, disturb)
				}
			})
		}
	}
}

// checkKeptRows runs a query over ever more matches, so that its buffers grow one
// by one. It disturbs half of the runs and keeps every row. No world changes.
func checkKeptRows(t *testing.T, random *rand.Rand, filters []join.Filter, disturb func(*group.Group, entity.ID)) {
	t.Helper()
	g := newGame()
	all := g.SpawnN(200, nth[int8]{}, nth[int16]{}, nth[int32]{}, nth[int64]{}, nth[int]{}, Health{})
	chosen := tags.Named(g, "chosen")
	q := join.New5[nth[int8], nth[int16], nth[int32], nth[int64], nth[int]](g, append(filters, join.Tagged(chosen))...)
	kept := map[join.Row5[nth[int8], nth[int16], nth[int32], nth[int64], nth[int]]]entity.ID{}
	check := func() {
		for row, e := range kept {
			_, _, _, _, got := row.Get()
			require.Same(t, group.Mut[nth[int]](g, e), got)
		}
	}
	for size := 1; size <= 70; size++ {
		disturbed := random.IntN(2) == 0
		for _, i := range random.Perm(len(all))[:size] {
			chosen.Add(all[i])
			group.Set(g, all[i], Health{Points: random.IntN(3)})
		}
		require.Contains(t, []string{"", "left"}, panicOf(func() {
			for e, row := range q.All() {
				if kept[row] = e; disturbed {
					disturb(g, e)
				}
			}
		}))
		check()
		for _, e := range all {
			chosen.Remove(e)
		}
		require.Zero(t, q.Count()) // renews the plan without a loop
		check()
	}
	require.NotEmpty(t, kept)
}
