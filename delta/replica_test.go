package delta_test

import (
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

func TestOverlappingDeltasApplyInEitherOrderTwice(t *testing.T) {
	for _, order := range [][]int{{3, 3, 5, 5}, {5, 5, 3, 3}} {
		l := newLink(t)
		e := l.server.Spawn(Health{Now: 1})
		l.sync()
		deltas := map[int][]byte{}
		for n := 2; n <= 5; n++ {
			group.Set(l.server, e, Health{Now: int16(n)})
			deltas[n], _ = l.since(l.replica.Cursor())
		}
		reached := 1
		for _, n := range order {
			if err := l.replica.Apply(deltas[n]); n > reached {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, delta.ErrStale)
			}
			reached = max(reached, n)
		}
		assert.EqualValues(t, 5, get[Health](t, l.client, e).Now)
	}
}

func TestADeltaFromBeyondTheReplicaIsAGap(t *testing.T) {
	l := newLink(t)
	for range 2 { // before any whole state, and after one
		l.server.Spawn()
		data, _ := l.since(l.source.Cursor())
		before := l.replica.Cursor()
		require.ErrorIs(t, l.replica.Apply(data), delta.ErrGap)
		assert.Equal(t, before, l.replica.Cursor())
		l.sync()
	}
}

func TestANewEpochReplacesEntitiesWithTheSameHandles(t *testing.T) {
	for _, restart := range []bool{false, true} {
		l := newLink(t)
		empty, e := saved(t, l.server), l.server.Spawn(Position{1, 1})
		l.sync()
		relay := delta.NewSource(l.client)
		relayed := relay.Cursor()
		group.Set(l.client, e, Label{"old"})
		delayed, _ := l.since(l.replica.Cursor())
		delayedWhole, _ := l.since(delta.Cursor{})
		if load(t, l.server, empty); restart {
			l.source = delta.NewSource(l.server)
		}
		require.Equal(t, e, l.server.Spawn(Frozen{}))
		_, _, err := l.source.Since(l.replica.Cursor())
		require.ErrorIs(t, err, delta.ErrCursor)
		whole, _ := l.since(delta.Cursor{})
		require.NoError(t, l.replica.Apply(whole))
		assert.False(t, group.Has[Label](l.client, e))
		assert.ErrorIs(t, l.replica.Apply(delayed), delta.ErrStale)
		assert.ErrorIs(t, l.replica.Apply(delayedWhole), delta.ErrStale)
		_, _, err = relay.Since(relayed)
		assert.ErrorIs(t, err, delta.ErrCursor)
		l.sync()
	}
}

func TestALoadPutsAReplicaBackToZero(t *testing.T) {
	l := newLink(t)
	l.server.Spawn(Position{})
	l.sync()
	next, _ := l.since(l.replica.Cursor())
	load(t, l.client, saved(t, newGame()))
	assert.Zero(t, l.replica.Cursor())
	assert.ErrorIs(t, l.replica.Apply(next), delta.ErrGap)
	l.sync()
}

func TestRestoringPastADeltaPutsAReplicaBackToZero(t *testing.T) {
	l := newLink(t)
	e := l.server.Spawn(Position{})
	l.sync()
	checkpoints, at := snapshot.NewCheckpoints(l.client, 1), l.replica.Cursor()
	require.NoError(t, checkpoints.Take())
	group.Mut[Position](l.client, e).X = 9
	require.NoError(t, checkpoints.Restore(0))
	assert.Equal(t, at, l.replica.Cursor(), "only a prediction was undone")
	group.Mut[Position](l.server, e).X = 1
	l.sync()
	require.NoError(t, checkpoints.Restore(0))
	assert.Zero(t, l.replica.Cursor())
	l.sync()
}

func TestAReplicasOwnThingsLastAsLongAsTheirEntity(t *testing.T) {
	type Hover struct{}
	l := newLink(t)
	e, doomed := l.server.Spawn(Position{}, Health{}), l.server.Spawn(Position{})
	tags.Of[Boss](l.server).Add(e)
	resources.Insert(l.server, Score{1})
	l.sync()
	mine := l.client.SpawnN(100, Position{X: 5})
	group.Set(l.client, e, Label{"hero"})
	group.Set(l.client, e, Secret{4})
	group.Set(l.client, e, Hover{})
	tags.Of[Picked](l.client).Add(e)
	l.server.SpawnN(100, Position{})
	l.server.Despawn(doomed)
	group.Remove[Health](l.server, e)
	tags.Of[Boss](l.server).Remove(e)
	resources.Remove[Score](l.server)
	whole, _ := l.since(delta.Cursor{}) // as after a reconnection
	require.NoError(t, l.replica.Apply(whole))
	require.NoError(t, delta.Compare(l.server, l.client))
	assert.Equal(t, 201, l.client.Len())
	assert.Equal(t, Position{X: 5}, get[Position](t, l.client, mine[0]))
	assert.True(t, group.Has[Label](l.client, e) && group.Has[Secret](l.client, e) && group.Has[Hover](l.client, e) && tags.Of[Picked](l.client).Has(e))
	assert.Panics(t, func() { l.client.Despawn(e) })
	l.server.Despawn(e)
	heir := l.server.Spawn()
	l.sync()
	assert.False(t, group.Has[Label](l.client, heir))
}

func TestAReplicasWriteLastsUntilThatValueIsSent(t *testing.T) {
	l := newLink(t)
	e, stripped := l.server.Spawn(Position{1, 1}), l.server.Spawn(Position{1, 1})
	l.sync()
	group.Set(l.client, e, Position{9, 9})
	group.Remove[Position](l.client, stripped)
	group.Mut[Position](l.server, e).X = 2
	group.Mut[Position](l.server, stripped).X = 2
	l.send()
	assert.Equal(t, Position{2, 9}, get[Position](t, l.client, e))
	assert.False(t, group.Has[Position](l.client, stripped), "no field is made up")
	whole, _ := l.since(delta.Cursor{})
	require.NoError(t, l.replica.Apply(whole))
	assert.NoError(t, delta.Compare(l.server, l.client))
}

func TestQueriesAndWatchersSeeAppliedChanges(t *testing.T) {
	l := newLink(t)
	var births []Position
	l.client.OnSpawn(func(e entity.ID) { births = append(births, get[Position](t, l.client, e)) })
	changed := join.New1[join.Read[Position]](l.client, join.Changed[Position]())
	drain := func() (entities []entity.ID) {
		for e := range changed.All() {
			entities = append(entities, e)
		}
		return entities
	}
	es := l.server.SpawnN(2, Position{3, 4})
	l.sync()
	assert.Equal(t, []Position{{3, 4}, {3, 4}}, births)
	assert.Equal(t, es, drain())
	group.Mut[Position](l.server, es[1]).Y++
	l.sync()
	assert.Equal(t, es[1:], drain())
	assert.True(t, l.replica.Touched(es[1], "position"))
	assert.False(t, l.replica.Touched(es[0], "position"))
}

func TestAWatchersPanicLeavesTheDeltaApplied(t *testing.T) {
	l := newLink(t)
	stop := l.client.OnSpawn(func(entity.ID) { panic("boom") })
	l.server.SpawnN(3, Position{})
	data, next := l.since(delta.Cursor{})
	assert.Panics(t, func() { _ = l.replica.Apply(data) })
	stop()
	assert.Equal(t, next, l.replica.Cursor())
	assert.NoError(t, delta.Compare(l.server, l.client))
}

func TestAClosedReplicaReusesNoHandleThatItHasSeen(t *testing.T) {
	l := newLink(t)
	seen := l.server.SpawnN(5)
	l.sync()
	l.server.DespawnAll(seen[1:])
	seen = append(seen, l.server.SpawnN(6)...)
	group.Set(l.server, seen[0], Target{seen[10]}) // lives and dies between two captures
	l.server.Despawn(seen[10])
	l.sync()
	l.server.DespawnAll(seen[5:8])
	l.sync()
	l.replica.Close()
	for _, e := range l.client.SpawnN(20) {
		assert.False(t, e.IsLocal())
		assert.NotContains(t, seen, e)
	}
	assert.Equal(t, 23, l.client.Len())
	load(t, newGame(), saved(t, l.client))
}

func TestCompareNamesTheFirstDifference(t *testing.T) {
	for want, spoil := range map[string]func(*link, entity.ID){
		`entity 1v1 is in the source but not`:                        func(l *link, _ entity.ID) { l.server.Spawn() },
		`entity 0v1 is in the replica but not`:                       func(l *link, e entity.ID) { l.server.Despawn(e) },
		`component "frozen": in the replica but not`:                 func(l *link, e entity.ID) { group.Set(l.client, e, Frozen{}) },
		`"position": {"X":0,"Y":0} in the source, but {"X":0,"Y":2}`: func(l *link, e entity.ID) { group.Set(l.client, e, Position{Y: 2}) },
		`entity 0v1, tag "red": in the source but not`:               func(l *link, e entity.ID) { tags.Named(l.server, "red").Add(e) },
		`resource "score" of world "ui": in the source but not`:      func(l *link, _ entity.ID) { resources.Insert(l.server.World("ui"), Score{}) },
	} {
		l := newLink(t)
		e := l.server.Spawn(Position{})
		l.sync()
		spoil(l, e)
		err := delta.Compare(l.server, l.client)
		require.ErrorIs(t, err, delta.ErrDifferent, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestADifferentSchemaIsNamedAndNothingIsApplied(t *testing.T) {
	type Wider struct{ X, Y float64 }
	with := func(defs ...member.Definition) *group.Group {
		g := group.New()
		g.Register(append(defs, member.Define[Frozen]("frozen"))...)
		return g
	}
	server := with(member.Define[Position]("position"))
	server.Spawn(Position{}, Frozen{})
	whole, _, err := delta.NewSource(server).Since(delta.Cursor{})
	require.NoError(t, err)
	for name, client := range map[string]*group.Group{
		"absent": with(), "wider": with(member.Define[Wider]("position")),
		"private":   with(member.Define[Position]("position", member.Private())),
		"version":   with(member.Define[Position]("position", member.Version(2))),
		"quantized": with(member.Define[Position]("position", member.Quantize("X", 0, 1, 0.5))),
	} {
		ours, theirs := delta.Schema(server), delta.Schema(client)
		for _, err := range []error{delta.CheckSchema(ours, theirs), delta.CheckSchema(theirs, ours), delta.NewReplica(client).Apply(whole)} {
			require.ErrorIs(t, err, delta.ErrSchema, name)
			assert.ErrorContains(t, err, `component "position"`, name)
		}
		assert.Zero(t, client.Len())
	}
	moved := group.New()
	moved.AddWorld("other", member.NewRegistry(member.Define[Frozen]("frozen"), member.Define[Secret]("secret", member.Private()), member.Define[Position]("position")))
	assert.Equal(t, delta.Schema(server), delta.Schema(moved))
	assert.NoError(t, delta.CheckSchema(delta.Schema(server), delta.Schema(moved)))
	assert.ErrorIs(t, delta.CheckSchema(delta.Schema(server), delta.Schema(server)[:20]), delta.ErrCorrupt)
}
