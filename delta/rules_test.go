package delta_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestNoMethodShowsAnInternalType(t *testing.T) {
	for _, v := range []any{&delta.Source{}, &delta.Replica{}, &delta.View{}, &delta.Budget{}, &delta.Cursor{}} {
		for method := range reflect.TypeOf(v).Methods() {
			for in := range method.Type.Ins() {
				assert.NotContains(t, in.PkgPath(), "/internal/", "%T.%s", v, method.Name)
			}
		}
	}
}

func TestARefusedDeltaAfterALoadChangesNothing(t *testing.T) {
	l := newLink(t)
	l.server.Despawn(l.server.SpawnN(3)[1])
	file := saved(t, l.server)
	load(t, l.client, file)
	require.ErrorIs(t, l.replica.Apply([]byte("nonsense")), delta.ErrCorrupt)
	assert.Equal(t, file, saved(t, l.client))
}

func TestARewoundReplicaStillKnowsTheEpochsThatItLeft(t *testing.T) {
	l, empty := newLink(t), saved(t, newGame())
	firstEpoch := l.sync()
	load(t, l.server, empty)
	secondEpoch, _ := l.since(delta.Cursor{})
	require.NoError(t, l.replica.Apply(secondEpoch))
	load(t, l.client, empty)
	assert.ErrorIs(t, l.replica.Apply(firstEpoch), delta.ErrStale)

	l.source = delta.NewSource(l.server)
	l.sync()
	assert.ErrorIs(t, l.replica.Apply(secondEpoch), delta.ErrStale)
	l.sync()
}

func TestANewReplicaRecoversFromFollowingAnOlderServer(t *testing.T) {
	older, l := newLink(t), newLink(t)
	older.server.SpawnN(2)
	delayed, _ := older.since(delta.Cursor{})
	l.server.Spawn(Position{})
	l.sync()
	require.NoError(t, l.replica.Apply(delayed), "two sources have no order")
	whole, _ := l.since(delta.Cursor{})
	err := l.replica.Apply(whole)
	require.ErrorIs(t, err, delta.ErrStale)
	assert.ErrorContains(t, err, "make a new one")
	l.replica.Close()
	l.replica = delta.NewReplica(l.client)
	l.sync()
}

func TestARemovedComponentReturnsWithAllOfItsFields(t *testing.T) {
	l := newLink(t)
	e := l.server.Spawn(Position{1, 1}, Bag{})
	l.sync()
	group.Remove[Position](l.client, e)
	group.Remove[Bag](l.client, e)
	group.Mut[Position](l.server, e).X++
	l.send()
	group.Mut[Position](l.server, e).Y++
	l.send()
	assert.False(t, group.Has[Position](l.client, e))
	group.Set(l.server, e, Position{7, 8})
	group.Mut[Bag](l.server, e).Items = []string{"rope"}
	l.sync()
}

func TestAWatcherOfTheOldEpochMayCreateATagOfTheNewOne(t *testing.T) {
	l := newLink(t)
	l.server.Spawn()
	l.sync()
	var red *tags.Set
	l.client.OnDespawn(func(entity.ID) { red = tags.Named(l.client, "red") })
	e := l.server.Spawn()
	tags.Named(l.server, "red").Add(e)
	whole, _, err := delta.NewSource(l.server).Since(delta.Cursor{})
	require.NoError(t, err)
	require.NoError(t, l.replica.Apply(whole))
	assert.True(t, red.Has(e))
}

func TestOneFieldOfANestedComponentLeavesTheOthers(t *testing.T) {
	type Rig struct {
		Z     uint8
		Bones [2]struct {
			Y  float64
			On bool
			X  [2]int16
		}
		A entity.ID
	}
	l := newLink(t)
	l.server.Register(member.Define[Rig]("rig"))
	l.client.Register(member.Define[Rig]("rig"))
	es := l.server.SpawnN(70, Rig{})
	edits := []func(*Rig){
		func(r *Rig) { r.Z++ }, func(r *Rig) { r.Bones[1].Y++ }, func(r *Rig) { r.Bones[0].On = !r.Bones[0].On },
		func(r *Rig) { r.A = es[r.Z] }, func(r *Rig) { r.Bones[0].X[1]++ }, func(r *Rig) { r.Bones[1].X[0]-- },
	}
	for round := range 24 {
		l.sync()
		for i := round % 3; i < len(es); i += 1 + round%5 {
			edits[(round+i*(round%2))%len(edits)](group.Mut[Rig](l.server, es[i]))
		}
	}
}

func TestWorkThatLeavesNoDifferenceIsNotSent(t *testing.T) {
	l := newLink(t)
	counts := map[string]int64{"a": 1, "b": 2, "c": 3, "d": 4}
	e := l.server.Spawn(Position{1, 2}, Bag{Counts: counts}, Secret{})
	resources.Insert(l.server, Score{1})
	tags.Of[Boss](l.server).Add(e)
	l.sync()
	quiet := len(l.sync())
	checkpoints := snapshot.NewCheckpoints(l.server, 1)
	for name, work := range map[string]func(){
		"remove and add": func() { group.Remove[Position](l.server, e); group.Set(l.server, e, Position{1, 2}) },
		"add and remove": func() { group.Set(l.server, e, Health{}); group.Remove[Health](l.server, e) },
		"a short life":   func() { l.server.Despawn(l.server.Spawn(Position{})) },
		"a map":          func() { group.Mut[Bag](l.server, e).Counts["a"] = 1 },
		"a tag":          func() { tags.Of[Boss](l.server).Remove(e); tags.Of[Boss](l.server).Add(e) },
		"a resource":     func() { resources.Remove[Score](l.server); resources.Insert(l.server, Score{1}) },
		"private data":   func() { group.Mut[Secret](l.server, e).Code++ },
		"compaction":     func() { l.server.Compact() },
		"a rewind": func() {
			require.NoError(t, checkpoints.Take())
			l.server.Despawn(e)
			require.NoError(t, checkpoints.Restore(0))
		},
	} {
		work()
		assert.Len(t, l.sync(), quiet, name)
	}
}

func TestHierarchyAndSetWatchersFollowOnAReplica(t *testing.T) {
	l := newLink(t)
	parents := l.server.SpawnN(2)
	child := l.server.Spawn(group.ChildOf{Parent: parents[0]}, Position{})
	l.sync()
	var heard []Position
	group.OnSet(l.client, func(_ entity.ID, p Position) { heard = append(heard, p) })
	require.Len(t, l.client.Children(parents[0]), 1)
	group.Mut[group.ChildOf](l.server, child).Parent = parents[1]
	for _, row := range join.New1[Position](l.server).All() {
		row.Get().Y = 3
	}
	l.sync()
	assert.Equal(t, []entity.ID{child}, l.client.Children(parents[1]))
	assert.Equal(t, []Position{{0, 3}}, heard)
}
