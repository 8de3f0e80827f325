package delta_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

func TestShowHideChangeShowGivesTheCurrentStateAndLeaksNothing(t *testing.T) {
	l := newLink(t)
	view := delta.NewView(l.source)
	e := l.server.Spawn(Position{1, 1}, Frozen{})
	l.server.Spawn(Bag{Items: []string{"never seen"}})
	view.Show(e)
	traffic := l.sendThrough(view)
	view.Hide(e)
	group.Set(l.server, e, Bag{Items: []string{"while hidden"}})
	traffic = append(traffic, l.sendThrough(view)...)
	assert.Zero(t, l.client.Len())
	group.Remove[Bag](l.server, e)
	group.Remove[Frozen](l.server, e)
	group.Mut[Position](l.server, e).X = 2
	view.Show(e)
	traffic = append(traffic, l.sendThrough(view)...)
	assert.Equal(t, Position{2, 1}, get[Position](t, l.client, e))
	assert.NoError(t, view.Compare(l.client))
	for _, secret := range []string{"never seen", "while hidden", "bag"} {
		assert.NotContains(t, string(traffic), secret)
	}
}

func TestAReferenceIsDeadUntilItsTargetIsShown(t *testing.T) {
	l := newLink(t)
	view, prey := delta.NewView(l.source), l.server.Spawn()
	hunter := l.server.Spawn(Target{prey})
	view.Show(hunter)
	l.sendThrough(view)
	assert.False(t, l.client.Alive(get[Target](t, l.client, hunter).Entity))
	view.Show(prey)
	l.sendThrough(view)
	assert.True(t, l.client.Alive(get[Target](t, l.client, hunter).Entity))
}

func TestOwnerOnlyComponentsReachOnlyTheirOwner(t *testing.T) {
	l := newLink(t)
	view := delta.NewView(l.source)
	mine, theirs := l.server.Spawn(Bag{Items: []string{"my key"}}), l.server.Spawn(Bag{Items: []string{"their key"}})
	view.ShowAll()
	view.Own(mine)
	delta.SetAccess[Bag](view, delta.OwnerOnly)
	assert.NotContains(t, string(l.sendThrough(view)), "their key")
	assert.True(t, group.Has[Bag](l.client, mine) && l.client.Alive(theirs))
	view.Show(mine)
	l.sendThrough(view)
	assert.False(t, group.Has[Bag](l.client, mine))
}

func TestHidingAnHeirDoesNotRevealTheCapturedEntityBeforeIt(t *testing.T) {
	l := newLink(t)
	view, spy := delta.NewView(l.source), l.server.Spawn(Position{})
	view.ShowAll()
	view.Hide(spy)
	_, err := l.source.Capture()
	require.NoError(t, err)
	l.server.Despawn(spy)
	view.Hide(l.server.Spawn(Position{}))
	data, _, err := view.Encode(delta.Cursor{})
	require.NoError(t, err)
	require.NoError(t, l.replica.Apply(data))
	assert.Zero(t, l.client.Len())
	l.sendThrough(view)
	assert.Zero(t, l.client.Len())
}

func TestClientsAtOneCursorShareAnEncodingAlsoConcurrently(t *testing.T) {
	l := newLink(t)
	es := l.server.SpawnN(500, Position{})
	shared := delta.NewView(l.source)
	shared.ShowOnly(slices.Values(es[:250]))
	_, err := l.source.Capture()
	require.NoError(t, err)
	var results [8][]byte
	var work sync.WaitGroup
	for i := range results {
		work.Go(func() {
			own := delta.NewView(l.source)
			own.ShowOnly(slices.Values(es[i:]))
			for _, e := range []encoder{own, delta.NewBudget(shared, 200, nil), shared} {
				var err error
				results[i], _, err = e.Encode(delta.Cursor{})
				assert.NoError(t, err)
			}
		})
	}
	work.Wait()
	for _, data := range results {
		assert.Same(t, &results[0][0], &data[0])
	}
}

func TestANewViewOfTheSameSourceKeepsWhatTheClientAdded(t *testing.T) {
	l := newLink(t)
	es := l.server.SpawnN(2, Position{})
	l.sync()
	group.Set(l.client, es[0], Label{"kept"})
	view := delta.NewView(l.source)
	view.Show(es[0])
	whole, _, err := view.Encode(delta.Cursor{})
	require.NoError(t, err)
	require.NoError(t, l.replica.Apply(whole))
	assert.True(t, group.Has[Label](l.client, es[0]))
	assert.False(t, l.client.Alive(es[1]) || view.Has(es[1]))
}

func moveAll(g *group.Group) {
	for _, row := range join.New1[Position](g).All() {
		row.Get().X++
	}
}

func TestABudgetHoldsAndFollowsPriorities(t *testing.T) {
	const size = 300
	l := newLink(t)
	es, view := l.server.SpawnN(400, Position{}), delta.NewView(l.source)
	view.ShowAll()
	budget := delta.NewBudget(view, size, func(e entity.ID) float64 { return []float64{4, 1}[e.Index()%2] })
	var updates [2]int
	for range 200 {
		moveAll(l.server)
		data := l.sendThrough(budget)
		require.LessOrEqual(t, len(data), size)
		require.Greater(t, len(data), size*2/3)
		for _, e := range es {
			if l.replica.Touched(e, "position") {
				updates[e.Index()%2]++
			}
		}
	}
	assert.InDelta(t, 4, float64(updates[0])/float64(updates[1]), 1)
	for i := 0; budget.Deferred() > 0; i++ {
		require.Less(t, i, 50)
		l.sendThrough(budget)
	}
	assert.Equal(t, l.replica.Cursor(), budget.Complete())
	assert.NoError(t, delta.Compare(l.server, l.client))
}

func TestNothingStarvesWhenLossKeepsStepWithTheQueue(t *testing.T) {
	for period := 2; period <= 4; period++ {
		l := newLink(t)
		l.server.SpawnN(2*period, Position{})
		view := delta.NewView(l.source)
		view.ShowAll()
		budget := delta.NewBudget(view, 1, nil) // one entity in each delta
		var halfway delta.Cursor
		acks := make([]delta.Cursor, 3) // they take three ticks to arrive
		for tick := range 400 {
			moveAll(l.server)
			now, err := l.source.Capture()
			require.NoError(t, err)
			data, _, err := budget.Encode(acks[tick])
			require.NoError(t, err)
			if tick%period != 0 {
				require.NoError(t, l.replica.Apply(data))
			}
			if acks = append(acks, l.replica.Cursor()); tick == 200 {
				halfway = now
			}
		}
		assert.True(t, halfway.Before(budget.Complete()), "period %d", period)
		for _, e := range living(l.server) {
			assert.Greater(t, get[Position](t, l.client, e).X, float32(200), "period %d", period)
		}
	}
}

func TestAChangeLargerThanTheBudgetGoesBesideAnEntityThatIsAlwaysFirst(t *testing.T) {
	inBothFormats(t, func(t *testing.T, l *link) {
		const size = 300
		karts, chat := l.server.SpawnN(4, Position{}), l.server.Spawn(Bag{})
		view := delta.NewView(l.source)
		view.ShowAll()
		budget := delta.NewBudget(view, size, func(entity.ID) float64 { return 1 })
		l.catchUp(budget)
		group.Set(l.server, chat, Bag{Items: []string{strings.Repeat("hello ", size)}})
		oversized := 0
		for range 5 {
			moveAll(l.server)
			budget.Urge(karts[0])
			if len(l.sendThrough(budget)) > size {
				oversized++
			}
			require.True(t, l.replica.Touched(karts[0], "position"))
		}
		assert.Equal(t, 1, oversized)
		assert.NoError(t, view.Compare(l.client))
	})
}
