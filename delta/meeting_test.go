package delta_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// Fuse calls onFuse whenever it is marshaled or unmarshaled.
type Fuse struct{ Text []byte }

var onFuse = func() {}

func (f Fuse) MarshalBinary() ([]byte, error) {
	onFuse()
	return f.Text, nil
}

func (f *Fuse) UnmarshalBinary(data []byte) error {
	onFuse()
	f.Text = slices.Clone(data)
	return nil
}

// panicsAtCall runs work with a fuse that panics at its nth call, and reports whether it came to that.
func panicsAtCall(n int, work func()) (panicked bool) {
	onFuse = func() {
		n--
		if n == 0 {
			panic("blown")
		}
	}
	defer func() {
		onFuse = func() {}
		if r := recover(); r == "blown" {
			panicked = true
		} else if r != nil {
			panic(r)
		}
	}()
	work()
	return false
}

// newFusedLink returns a link that is in sync, and a function that changes all kinds of things.
func newFusedLink(t *testing.T) (*link, func()) {
	l := newLink(t)
	for _, g := range []*group.Group{l.server, l.client} {
		g.Register(member.Define[Fuse]("fuse"))
		g.Register(member.DefineResource[struct{ Fuse Fuse }]("fuse box"))
	}
	group.OnSet(l.client, func(entity.ID, Fuse) {})
	es := l.server.SpawnN(4, Position{}, Fuse{[]byte("a")}, Health{})
	l.sync()
	return l, func() {
		l.server.Despawn(es[0])
		l.server.Spawn(Position{5, 5}, Fuse{[]byte("new")})
		group.Remove[Health](l.server, es[1])
		tags.Of[Boss](l.server).Add(es[1])
		for _, e := range es[1:] {
			group.Set(l.server, e, Position{1, 2})
			group.Set(l.server, e, Fuse{[]byte("b")})
		}
		resources.Insert(l.server, struct{ Fuse Fuse }{Fuse{[]byte("c")}})
	}
}

func TestACaptureThatPanicsLosesNothingAndLeavesNothingHalfRead(t *testing.T) {
	for n := 1; ; n++ {
		l, change := newFusedLink(t)
		change()
		if !panicsAtCall(n, func() { l.since(l.replica.Cursor()) }) {
			require.Greater(t, n, 5)
			return
		}
		view := delta.NewView(l.source)
		view.ShowAll()
		_, _, err := view.Encode(delta.Cursor{})
		require.ErrorIs(t, err, delta.ErrValue)
		l.sync()
	}
}

func TestAMarshalerCannotCaptureItsOwnSource(t *testing.T) {
	l, change := newFusedLink(t)
	change()
	onFuse = func() { l.source.Cursor() }
	assert.PanicsWithValue(t, "delta: a marshaler cannot capture the source that is calling it", func() { l.source.Cursor() })
	onFuse = func() {}
	l.sync()
}

func TestAPriorityThatPanicsLeavesTheBudgetRight(t *testing.T) {
	l := newLink(t)
	l.server.SpawnN(100, Position{})
	view := delta.NewView(l.source)
	view.ShowAll()
	budget := delta.NewBudget(view, 300, func(e entity.ID) float64 {
		onFuse()
		return map[bool]float64{true: 2}[view.Has(e)]
	})
	for tick := range 20 {
		moveAll(l.server)
		l.server.Despawn(living(l.server)[tick])
		require.True(t, panicsAtCall(1+tick, func() { l.encode(budget) }))
		if tick%2 == 0 {
			l.sendThrough(budget)
		}
	}
	l.catchUp(budget)
	assert.NoError(t, view.Compare(l.client))
}

func TestACaptureFromAWatcherOfALossDoesNotLoseIt(t *testing.T) {
	losses := map[string]func(*group.Group, entity.ID){
		"remove":  func(g *group.Group, e entity.ID) { group.Remove[Health](g, e) },
		"despawn": func(g *group.Group, e entity.ID) { g.Despawn(e) },
		"untag":   func(g *group.Group, e entity.ID) { tags.Of[Boss](g).Remove(e) },
		"load":    func(g *group.Group, _ entity.ID) { load(t, g, saved(t, newGame())) },
	}
	for name, lose := range losses {
		for _, first := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", first capture ", first), func(t *testing.T) {
				l := newLink(t)
				e := l.server.SpawnN(3, Position{}, Health{})[1]
				tags.Of[Boss](l.server).Add(e)
				if !first {
					l.sync()
				}
				capture := func(entity.ID) { l.sendFromAnywhere() }
				group.OnRemove(l.server, func(e entity.ID, _ Health) { capture(e) })
				l.server.OnDespawn(capture)
				l.server.OnTag(tags.Of[Boss](l.server), func(e entity.ID, _ bool) { capture(e) })
				lose(l.server, e)
				l.sendFromAnywhere()
				assert.NoError(t, delta.Compare(l.server, l.client))
			})
		}
	}
}

func TestKeptEntitiesStayOwnedUnderShowOnly(t *testing.T) {
	l := newLink(t)
	es, view := l.server.SpawnN(3, Bag{Items: []string{"key"}}), delta.NewView(l.source)
	delta.SetAccess[Bag](view, delta.OwnerOnly)
	require.True(t, view.Keep(es[0]))
	for _, tell := range []func(){
		func() { view.ShowOnly(slices.Values(es)) }, func() { view.ShowOnly(slices.Values(es[1:])) },
		view.ShowAll, view.HideAll, func() { view.Show(es[0]) }, func() { view.Hide(es[0]) },
	} {
		tell()
		l.sendThrough(view)
		require.True(t, group.Has[Bag](l.client, es[0]))
		require.False(t, group.Has[Bag](l.client, es[1]))
		require.NoError(t, view.Compare(l.client))
	}
	require.True(t, view.Release(es[0]))
	assert.False(t, view.Release(es[0]))
	l.sendThrough(view)
	assert.Zero(t, l.client.Len(), "it was hidden meanwhile")
}

func TestATreeEntersAndLeavesAViewTogether(t *testing.T) {
	l := newLink(t)
	thief := l.server.Spawn(Position{})
	dagger := l.server.Spawn(Position{}, group.ChildOf{Parent: thief})
	gem := l.server.Spawn(Bag{Items: []string{"ruby"}}, group.ChildOf{Parent: dagger})
	guard := l.server.Spawn()
	view := delta.NewView(l.source)
	view.ShowTrees()
	sees := func(want ...entity.ID) []byte {
		t.Helper()
		data := l.sendThrough(view)
		require.Equal(t, want, living(l.client))
		require.NoError(t, view.Compare(l.client))
		return data
	}
	view.ShowAll()
	view.Hide(thief)
	assert.NotContains(t, string(sees(guard)), "ruby")
	group.Set(l.server, dagger, group.ChildOf{Parent: guard})
	sees(dagger, gem, guard)
	view.ShowOnly(slices.Values([]entity.ID{thief}))
	sees(thief)
	loot := l.server.Spawn(group.ChildOf{Parent: thief})
	group.Set(l.server, dagger, group.ChildOf{Parent: loot})
	sees(thief, dagger, gem, loot)
	group.Set(l.server, thief, group.ChildOf{Parent: dagger}) // a cycle
	sees(thief, dagger, gem, loot)
	view.Hide(thief)
	assert.False(t, view.Has(gem))
	sees()
}

func TestABudgetSaysWhenOneEntityHasArrived(t *testing.T) {
	l := newLink(t)
	es, view := l.server.SpawnN(2000, Position{}), delta.NewView(l.source)
	view.ShowAll()
	hero, far := es[1000], es[1999]
	budget := delta.NewBudget(view, 300, func(e entity.ID) float64 {
		return map[entity.ID]float64{far: -0.99}[e] + 1
	})
	l.sendThrough(budget)
	assert.Zero(t, store.Open(budget).CompleteFor(far))
	budget.Urge(far)
	moveAll(l.server)
	l.encode(budget) // lost
	assert.Zero(t, store.Open(budget).Delivered(far))
	l.sendThrough(budget)
	arrived := l.replica.Cursor()
	assert.True(t, l.client.Alive(far))
	assert.Equal(t, arrived, store.Open(budget).CompleteFor(far))
	for range 5 {
		moveAll(l.server)
		store.Open(budget).Require(hero)
		l.sendThrough(budget)
		assert.True(t, l.replica.Touched(hero, "position"))
		assert.False(t, l.replica.Touched(far, "position"))
		assert.Equal(t, arrived.String(), store.Open(budget).Delivered(far).String())
	}
	assert.Zero(t, budget.Complete())
}

func TestAnApplyThatPanicsChangesNothing(t *testing.T) {
	for n := 1; ; n++ {
		l, change := newFusedLink(t)
		change()
		data, _ := l.since(l.replica.Cursor())
		before, cursor := saved(t, l.client), l.replica.Cursor()
		var err error // an unmarshaler's panic becomes one
		if !panicsAtCall(n, func() { err = l.replica.Apply(data) }) && err == nil {
			require.Greater(t, n, 5)
			return
		}
		require.Equal(t, before, saved(t, l.client))
		require.Equal(t, cursor, l.replica.Cursor())
		require.NoError(t, l.replica.Apply(data))
		require.NoError(t, delta.Compare(l.server, l.client))
	}
}

func TestAStrangerWithAVoidedHandleIsNotShown(t *testing.T) {
	l := newLink(t)
	view := delta.NewView(l.source)
	var spawned []entity.ID
	require.Error(t, snapshot.Transact(l.server, func() error {
		spawned = l.server.SpawnN(3, Position{})
		view.Show(spawned[0])
		view.Keep(spawned[1])
		l.sendThrough(view)
		view.Own(spawned[2])
		return errors.New("no")
	}))
	require.Equal(t, spawned, l.server.SpawnN(3, Bag{Items: []string{"secret"}}))
	assert.NotContains(t, string(l.sendThrough(view)), "secret")
	assert.Zero(t, l.client.Len())
	assert.False(t, view.Release(spawned[1]))
}

func TestAViewThatIsNotEncodedForAWhileShowsNoStranger(t *testing.T) {
	l := newLink(t)
	view, crowd := delta.NewView(l.source), l.server.SpawnN(200)
	idle := func() {
		_, err := l.source.Capture()
		require.NoError(t, err)
		for _, e := range crowd {
			view.Hide(e)
		}
	}
	var spawned []entity.ID
	require.Error(t, snapshot.Transact(l.server, func() error {
		spawned = l.server.SpawnN(2, Position{})
		view.Show(spawned[0])
		l.sendThrough(view)
		view.Keep(spawned[1])
		l.server.Despawn(spawned[1])
		idle()
		return errors.New("no")
	}))
	idle()
	idle()
	require.Equal(t, spawned, l.server.SpawnN(2, Bag{Items: []string{"secret"}}))
	assert.NotContains(t, string(l.sendThrough(view)), "secret")
	view.HideAll()
	assert.False(t, view.Has(spawned[1]))
}

func TestAReplicaThatIsRewoundToItsMarkAppliesTheSameDeltasAgain(t *testing.T) {
	inBothFormats(t, rewindToMarks)
}

func rewindToMarks(t *testing.T, l *link) {
	l.server.SpawnN(3, Position{})
	l.sync()
	for range 3 {
		l.replica.Mark()
		marked := l.replica.Cursor()
		var deltas [][]byte
		require.Error(t, snapshot.Transact(l.client, func() error {
			for range 4 {
				moveAll(l.server)
				l.server.Spawn(Position{})
				deltas = append(deltas, l.sync())
			}
			return errors.New("no")
		}))
		require.Equal(t, marked, l.replica.Cursor())
		for _, data := range deltas {
			require.NoError(t, l.replica.Apply(data))
		}
		require.NoError(t, delta.Compare(l.server, l.client))
	}
}

func TestTagsThatHaveRunEmptyDoNotLockAReplicaOut(t *testing.T) {
	l := newLink(t)
	for match := range 1100 {
		player := l.server.Spawn()
		tags.Named(l.server, fmt.Sprint("match ", match)).Add(player)
		l.send()
		l.server.Despawn(player)
	}
	l.sync()
}
