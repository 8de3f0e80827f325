package delta_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// newCrowd returns a link and a view of n entities, which have been captured.
func newCrowd(t *testing.T, n int) (*link, *delta.View) {
	l := newLink(t)
	l.server.SpawnN(n, Position{})
	view := delta.NewView(l.source)
	view.ShowAll()
	l.encode(view)
	return l, view
}

// serve encodes a delta that is taken to arrive.
func serve(t *testing.T, l *link, b *delta.Budget, acked delta.Cursor) delta.Cursor {
	_, err := l.source.Capture()
	require.NoError(t, err)
	_, next, err := b.Encode(acked)
	require.NoError(t, err)
	return next
}

func TestABacklogTakesLittleMemoryAndGivesItBack(t *testing.T) {
	const n = 400_000
	l, view := newCrowd(t, n)
	budget, before := delta.NewBudget(view, 8000, nil), heapInUse()
	acked := serve(t, l, budget, delta.Cursor{})
	assert.Less(t, heapInUse()-before, int64(3*n))
	for budget.Deferred() > 0 {
		acked = serve(t, l, budget, acked)
	}
	serve(t, l, budget, acked)
	assert.Less(t, heapInUse()-before, int64(n), "most of it is the source's scratch memory")
	runtime.KeepAlive(budget)
}

func TestALongBacklogIsAskedItsPrioritiesAPartAtATime(t *testing.T) {
	const n = 100_000
	l, view := newCrowd(t, n)
	asked, hero := 0, living(l.server)[n-1]
	budget := delta.NewBudget(view, 1200, func(e entity.ID) float64 {
		asked++
		if e == hero {
			return 1024
		}
		return 1
	})
	for tick := range 20 {
		asked = 0
		group.Mut[Position](l.server, hero).X++
		l.sendThrough(budget)
		require.Less(t, asked, 1<<14+64)
		if tick >= 12 {
			require.True(t, l.replica.Touched(hero, "position"), "once found, it keeps its place")
		}
	}
}

func TestALostPartOfALongBacklogIsSentAgainSoon(t *testing.T) {
	l, view := newCrowd(t, 100_000)
	budget := delta.NewBudget(view, 300, nil)
	for tick := range 40 {
		data := l.encode(budget)
		if tick%3 != 1 || tick > 30 {
			require.NoError(t, l.replica.Apply(data))
		}
	}
	arrived := living(l.client)
	assert.EqualValues(t, len(arrived)-1, arrived[len(arrived)-1].Index(), "there is no hole")
}

func TestASourceOverOneLargeValueKeepsAFewCopies(t *testing.T) {
	const size = 1 << 20
	type (
		Flat    struct{ Tiles [size]uint8 }
		Square  struct{ Tiles [512][512]uint32 }
		Varying struct{ Tiles []uint8 }
	)
	for _, value := range []any{Flat{}, Square{}, Varying{make([]uint8, size)}} {
		g := groupOf(member.Define[Flat]("flat"), member.Define[Square]("square"), member.Define[Varying]("varying"))
		g.Spawn(value)
		source, before := delta.NewSource(g), heapInUse()
		_, _, err := source.Since(delta.Cursor{})
		require.NoError(t, err)
		assert.Less(t, heapInUse()-before, int64(4*size), "%T", value)
		runtime.KeepAlive(source)
	}
}
