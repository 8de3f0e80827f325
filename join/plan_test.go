package join_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

// A small join keeps its spans while each table matches whole or not at all.
// These steps take it in and out of that state, around the size where it ends.
func TestAJoinFindsItsMatchesAsTablesFillAndEmpty(t *testing.T) {
	for _, n := range []int{2, 64, 65, 512, 513} {
		for _, backwards := range []bool{false, true} {
			t.Run(fmt.Sprint(n, backwards), func(t *testing.T) {
				g := newGame()
				q := join.New2[Position, join.Read[Label]](g)
				want := map[entity.ID]string{}
				label := func(ids ...entity.ID) {
					for _, e := range ids {
						want[e] = strconv.Itoa(int(e.Index()))
						group.Set(g, e, Label{want[e]})
					}
					requireLabels(t, q, want)
				}
				unlabel := func(ids ...entity.ID) {
					for _, e := range ids {
						delete(want, e)
						group.Remove[Label](g, e)
					}
					requireLabels(t, q, want)
				}

				var still, moving []entity.ID
				for range n {
					still = append(still, g.Spawn(Position{}))
					moving = append(moving, g.Spawn(Position{}, Velocity{}))
				}
				if backwards {
					slices.Reverse(still)
				}
				label(still...)
				label(moving[0])
				label(moving...)
				unlabel(still[0])
				unlabel(still...)

				last := moving[n-1]
				delete(want, last)
				g.Despawn(last) // its match bit stays, past the table's end
				unlabel(moving[0])
				label(moving[0])
				unlabel(moving[1 : n-1]...) // the one left is rare enough to be listed
			})
		}
	}
}

func requireLabels(t *testing.T, q *labelled, want map[entity.ID]string) {
	t.Helper()
	byRows, byChunks := map[entity.ID]string{}, map[entity.ID]string{}
	for e, row := range q.All() {
		_, label := row.Get()
		byRows[e] = label.Get().Text
	}
	for ids, chunk := range q.Chunks() {
		_, labels := chunk.Get()
		require.Len(t, labels, len(ids))
		for i, e := range ids {
			byChunks[e] = labels[i].Get().Text
		}
	}
	require.Equal(t, want, byRows)
	require.Equal(t, want, byChunks)
	require.Equal(t, len(want), q.Count())
}
