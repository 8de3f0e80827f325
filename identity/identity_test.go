package identity_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/snapshot"
)

func found(g *group.Group, id identity.ID) entity.ID {
	e, _ := identity.For(g).Find(id)
	return e
}

func TestAnIDBelongsToOneEntityUntilItIsFreed(t *testing.T) {
	g := group.New(group.Strict())
	ids := identity.For(g)
	a, b, dead := g.Spawn(), g.Spawn(), g.Spawn()
	g.Despawn(dead)

	require.NoError(t, ids.Give(a, "x"))
	assert.NoError(t, ids.Give(a, "x"))
	assert.ErrorIs(t, ids.Give(b, "x"), identity.ErrTaken)
	assert.ErrorIs(t, ids.Give(a, "y"), identity.ErrInvalid)
	assert.ErrorIs(t, ids.Give(b, ""), identity.ErrInvalid)
	assert.ErrorIs(t, ids.Give(dead, "z"), identity.ErrInvalid)
	assert.Equal(t, a, found(g, "x"))

	g.Despawn(a)
	assert.Zero(t, found(g, "x"))
	require.NoError(t, ids.Give(b, "x"))
	assert.Equal(t, b, found(g, "x"))
	assert.NotEqual(t, identity.New(), identity.New())
}

func TestIDsFollowLoadsUndoneTransactionsAndDeltas(t *testing.T) {
	g := newServer()
	hero := g.Spawn(identity.ID("hero"))
	require.Equal(t, hero, found(g, "hero"))
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))

	require.Error(t, snapshot.Transact(g, func() error {
		g.Despawn(hero)
		require.NoError(t, identity.For(g).Give(g.Spawn(), "hero"))
		require.NotEqual(t, hero, found(g, "hero"))
		return errors.New("undo")
	}))
	assert.Equal(t, hero, found(g, "hero"))

	client := newServer()
	data, _, err := delta.NewSource(g).Since(delta.Cursor{})
	require.NoError(t, err)
	require.NoError(t, delta.NewReplica(client).Apply(data))
	assert.Equal(t, hero, found(client, "hero"))

	group.Set(g, hero, identity.ID("other"))
	require.Equal(t, hero, found(g, "other"))
	require.NoError(t, snapshot.Load(&file, g))
	assert.Equal(t, hero, found(g, "hero"))
	assert.Zero(t, found(g, "other"))
}

func TestAWatcherThatGivesIDsKeepsThoseThatAreLoaded(t *testing.T) {
	g := newServer()
	group.OnAdd[Loyalty](g, func(e entity.ID, _ Loyalty) { _ = identity.For(g).Give(e, identity.New()) })
	hero := g.Spawn(Loyalty{})
	id, ok := identity.For(g).Of(hero)
	require.True(t, ok)
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	require.NoError(t, snapshot.Load(&file, g))
	assert.Equal(t, hero, found(g, id))
}

func TestPrivateIDsAreNotInTheSchemaOfAConnection(t *testing.T) {
	g := group.New()
	g.Register(identity.Define(member.Private()))
	require.NoError(t, identity.For(g).Give(g.Spawn(), "secret"))
	assert.Equal(t, delta.Schema(group.New()), delta.Schema(g))
}

func TestACharacterWhoComesBackIsLinkedAgainFromBothEnds(t *testing.T) {
	type Spouse struct{ Of entity.ID }
	g := newServer()
	g.Register(relation.Define[Spouse]("spouse", relation.Symmetric))
	partner := g.Spawn(identity.ID("partner"))
	hero := g.Spawn(identity.ID("hero"), Spouse{partner})
	stored, err := snapshot.NewPrefab(g, hero)
	require.NoError(t, err)
	g.Despawn(hero)
	require.False(t, group.Has[Spouse](g, partner))

	_, err = stored.Import(g)
	require.NoError(t, err)
	hero = found(g, "hero")
	for e, want := range map[entity.ID]entity.ID{hero: partner, partner: hero} {
		spouse, _ := group.Get[Spouse](g, e)
		assert.Equal(t, want, spouse.Of)
	}
}
