package tags_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/tags"
)

const selectedName = "github.com/orrery/orrery/tags_test.Selected"

func TestLookingUpCreatesNothing(t *testing.T) {
	type engine struct{ *group.Group }
	g := engine{group.New()}
	assert.Nil(t, tags.FindOf[Selected](g))
	assert.Nil(t, tags.FindNamed(g, "boss"))
	assert.Empty(t, tags.All(g))

	selected, boss := tags.Of[Selected](g), tags.Named(g, "boss")
	assert.Same(t, selected, tags.FindOf[Selected](g))
	assert.Same(t, boss, tags.All(g)[0])
	assert.Equal(t, selectedName, selected.Name())
}

func TestAMarkerFindsTheTagThatArrivedByName(t *testing.T) {
	g := group.New()
	named := tags.Named(g, selectedName)
	assert.Same(t, named, tags.FindOf[Selected](g))
	assert.Same(t, named, tags.Of[Selected](g))
}

func TestDeclaringATagKeepsItsSet(t *testing.T) {
	for _, use := range []func(*group.Group) *tags.Set{
		func(g *group.Group) *tags.Set { return tags.Of[Selected](g) },
		func(g *group.Group) *tags.Set { return tags.Named(g, "selected") },
	} {
		g := group.New()
		set := use(g)
		g.Register(member.DefineTag[Selected]("selected"))
		assert.Same(t, set, tags.Of[Selected](g))
		assert.Same(t, set, tags.Named(g, "selected"))
		assert.Nil(t, tags.FindNamed(g, selectedName))
		assert.Nil(t, g.World("game"))
	}
}

func TestTwoTagsNeverShareAName(t *testing.T) {
	g := group.New()
	tags.Of[Selected](g)
	tags.Named(g, "selected")
	assert.Panics(t, func() { g.Register(member.DefineTag[Selected]("selected")) })
	assert.Panics(t, func() { type Selected struct{}; tags.Of[Selected](g) })
	assert.Panics(t, func() { tags.Named(g, "") })
	assert.Len(t, tags.All(g), 2)
}

func TestASparseTagYieldsInHandleOrderWhileTheGroupChanges(t *testing.T) {
	g := group.New()
	local, units, boss := g.SpawnLocal(), g.SpawnN(20_000), tags.Named(g, "boss")
	want := []entity.ID{units[0], units[63], units[64], units[4095], units[4096], units[16_384], local}
	for _, e := range slices.Backward(want) {
		assert.True(t, boss.Add(e))
		assert.False(t, boss.Add(e))
	}
	boss.Add(units[9000])

	var got []entity.ID
	for e := range boss.All() {
		got = append(got, e)
		g.DespawnAll([]entity.ID{e, units[9000]})
		g.Compact()
	}
	assert.Equal(t, want, got)
	assert.Zero(t, boss.Len())
}
