package relation_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

func TestLookUpsAndWalksAllocateNothing(t *testing.T) {
	if store.Checked {
		t.Skip("the checks allocate")
	}
	g := newGame()
	chief := village(g)
	villager, _ := g.tree.Child(chief, 1)
	for parent, depth := villager, 2; depth < 32; depth++ {
		parent = g.Spawn(group.ChildOf{Parent: parent})
	}
	found := 0
	look := func() {
		found = g.aims.CountSources(chief) + g.tree.Len(chief)
		for range g.aims.Sources(chief) {
			found++
		}
		for range g.allies.Targets(chief) {
			found++
		}
		for range g.debts.Links(villager) {
			found++
		}
		for range g.tree.Children(chief) {
			found++
		}
		for range g.tree.Descendants(chief) {
			found++
		}
		target, _ := g.aims.Target(villager)
		debt, _ := g.debts.Get(villager, target)
		place, _ := g.tree.Place(villager)
		if child, _ := g.tree.Child(debt.To, place); g.allies.Has(child, chief) {
			found++
		}
	}
	assert.Zero(t, testing.AllocsPerRun(10, look))
	assert.Equal(t, 56, found)
}

func TestRetargetingAndReparentingAllocateNothing(t *testing.T) {
	g := newGame()
	a, b, e := g.three()
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		a, b = b, a
		g.aims.Link(e, Aim{a})
		g.tree.Append(a, e)
		if g.aims.CountSources(a)+g.tree.Len(a) != 2 {
			t.Error("the link is missing")
		}
	}))
}

// atTwoSizes reports the time for each entity, which linear work keeps level.
func atTwoSizes(b *testing.B, prepare func(g game, all []entity.ID) (timed func())) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				g := newGame()
				timed := prepare(g, g.SpawnN(n))
				b.StartTimer()
				timed()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/entity")
		})
	}
}

func BenchmarkCascadeDownAChain(b *testing.B) {
	atTwoSizes(b, func(g game, chain []entity.ID) func() {
		for i := 1; i < len(chain); i++ {
			g.squads.Link(chain[i], InSquad{Leader: chain[i-1]})
		}
		g.squads.CountSources(chain[0])
		return func() {
			g.Despawn(chain[0])
			require.Zero(b, g.Len())
		}
	})
}

func BenchmarkLinkAnAcyclicChainFromBothEnds(b *testing.B) {
	atTwoSizes(b, func(g game, chain []entity.ID) func() {
		return func() {
			for i, middle := 1, len(chain)/2; i < middle; i++ {
				g.bosses.Link(chain[middle+i], Boss{chain[middle+i-1]})
				g.bosses.Link(chain[middle-i+1], Boss{chain[middle-i]})
			}
		}
	})
}

func BenchmarkUnlinkAllSourcesOfATarget(b *testing.B) {
	atTwoSizes(b, func(g game, all []entity.ID) func() {
		for _, e := range all {
			g.aims.Link(e, Aim{all[0]})
		}
		return func() { g.Despawn(all[0]) }
	})
}

func BenchmarkInsertInTheMiddle(b *testing.B) {
	atTwoSizes(b, func(g game, all []entity.ID) func() {
		return func() {
			for i, e := range all[1:] {
				g.tree.Insert(all[0], i/2, e)
			}
		}
	})
}

func BenchmarkWalkATree(b *testing.B) {
	atTwoSizes(b, func(g game, all []entity.ID) func() {
		for i, e := range all[1:] {
			g.tree.Append(all[i/8], e)
		}
		g.tree.Len(all[0])
		return func() {
			visited := 1
			for range g.tree.Descendants(all[0]) {
				visited++
			}
			require.Len(b, all, visited)
		}
	})
}

func BenchmarkDespawnATreeThatIsAChain(b *testing.B) {
	atTwoSizes(b, func(g game, chain []entity.ID) func() {
		for i, e := range chain[1:] {
			g.tree.Append(chain[i], e)
		}
		return func() { g.tree.Despawn(chain[0]) }
	})
}
