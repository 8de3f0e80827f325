package join_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/archetype"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
)

// reader returns a function that runs one query with the filter.
func reader(g *group.Group, filter join.Filter) func() []entity.ID {
	q := join.New0(g, filter)
	return func() []entity.ID { return slices.Collect(q.All()) }
}

func TestASpawnBeforeTheFirstStepIsAddedAndChanged(t *testing.T) {
	g := newGame()
	readers := []func() []entity.ID{reader(g, join.Added[Position]()), reader(g, join.Changed[Position]())}
	readers[0]()
	e := g.Spawn(Position{})
	for _, run := range append(readers, reader(g, join.Added[Position]())) {
		assert.Equal(t, []entity.ID{e}, run())
		assert.Empty(t, run())
	}
}

func TestMovingReadingAndCountingAreNotWrites(t *testing.T) {
	g := newGame()
	units := g.SpawnN(200, Position{})
	changed := reader(g, join.Changed[Position]())
	changed()
	group.Set(g, units[0], Velocity{})
	g.Despawn(units[1])
	join.Set(join.New1[Position](g), Velocity{})
	join.New1[Position](g).Count()
	idsOf(join.New1[join.Read[Position]](g).All())
	g.Compact()
	assert.Empty(t, changed())
}

func TestAWriteBeforeABreakIsSeenAndOtherChunksAreNot(t *testing.T) {
	for _, way := range []string{"rows", "chunks"} {
		g := newGame()
		first := g.SpawnN(100, Position{}, Label{})
		g.SpawnN(100, Position{}, Velocity{}, Label{})
		changed := reader(g, join.Changed[Position]())
		changed()
		waysToLoop[way](join.New2[Position, join.Read[Label]](g), func(entity.ID) bool { return false })
		seen := changed()
		assert.Contains(t, seen, first[0], way)
		assert.Empty(t, slices.DeleteFunc(seen, func(e entity.ID) bool { return slices.Contains(first, e) }), way)
	}
}

func TestAWriteBeforeAPanicIsSeen(t *testing.T) {
	g := newGame()
	e := g.Spawn(Position{})
	changed := reader(g, join.Changed[Position]())
	changed()
	panicOf(func() {
		for range join.New1[Position](g).All() {
			panic("out")
		}
	})
	assert.Equal(t, []entity.ID{e}, changed())
}

func TestAReaderInsideALoopMissesNoLaterWrite(t *testing.T) {
	for _, madeInside := range []bool{false, true} {
		g := newGame()
		units := g.SpawnN(3, Position{})
		var changed func() []entity.ID
		if !madeInside {
			changed = reader(g, join.Changed[Position]())
		}
		for e := range join.New1[Position](g).All() {
			if e == units[1] {
				if madeInside {
					changed = reader(g, join.Changed[Position]())
				}
				changed()
			}
		}
		assert.Subset(t, changed(), units[1:])
	}
}

func TestAReaderInsideALoopMissesNoWriteBeforeAChangeAndABreak(t *testing.T) {
	g := newGame()
	e := g.SpawnN(2, Position{})[0]
	unvisited := g.Spawn(Position{}, Velocity{})
	changed := reader(g, join.Changed[Position]())
	for _, row := range join.New1[Position](g).All() {
		changed()
		row.Get().X++
		group.Set(g, e, Velocity{})
		break
	}
	seen := changed()
	assert.Contains(t, seen, e)
	assert.NotContains(t, seen, unvisited)
}

func TestAQueryDoesNotSeeItsOwnWrites(t *testing.T) {
	g := newGame()
	units := g.SpawnN(10_000, Position{})
	q := join.New1[Position](g, join.Changed[Position]())
	require.Len(t, idsOf(q.All()), len(units))
	assert.Zero(t, q.Count())

	byX := group.NewIndex(g, func(p Position) float64 { return p.X })
	join.Set(join.New0(g), Position{})
	for range q.All() {
		byX.First(1)
	}
	assert.Zero(t, q.Count(), "with another reader in the loop's body")

	group.Mut[Position](g, units[0])
	for range q.All() {
		group.Mut[Position](g, units[1])
		byX.First(1)
	}
	assert.Contains(t, idsOf(q.All()), units[1], "a write that is not the query's own")
}

func TestSparseWritesAreFoundAtEveryBoundary(t *testing.T) {
	g := newGame()
	units := g.SpawnN(3*4096+1, Position{})
	changed := reader(g, join.Changed[Position]())
	changed()
	for _, row := range []int{0, 63, 64, 4095, 4096, 8191, 8192, 3 * 4096} {
		group.Mut[Position](g, units[row])
		assert.Equal(t, units[row:row+1], changed())
	}
}

func TestTrackingTakesNoMemoryUntilNeeded(t *testing.T) {
	if store.Checked {
		t.Skip("a checked build tracks every component")
	}
	g := newGame()
	g.SpawnN(1000, Position{})
	table := func() archetype.Stats { return g.World("core").Stats().Tables[0] }
	idsOf(join.New1[Position](g).All())
	untracked := table()
	assert.Equal(t, untracked.Capacity*(8+16), untracked.Bytes)
	reader(g, join.Changed[Position]())
	assert.Greater(t, table().Bytes, untracked.Bytes)
}
