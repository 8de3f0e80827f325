package group_test

import (
	"image"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
)

func TestALateMemberKnowsWhoIsAlive(t *testing.T) {
	for name, add := range map[string]func(*group.Group){
		"added": func(g *group.Group) { g.AddWorld("late", member.NewRegistry(member.Define[Burning]("burning"))) },
		"lazy":  func(*group.Group) {},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame()
			dead := g.DespawnAll(g.SpawnN(2, Position{}))
			live := g.SpawnN(2, Position{})
			add(g)
			for i := range 2 {
				assert.False(t, group.Set(g, dead[i], Burning{1}))
				assert.True(t, group.Set(g, live[i], Burning{2}))
			}
			assert.False(t, group.Has[Burning](g, dead[0]))
			assert.Equal(t, live, having[Burning](g))
		})
	}
}

func TestReadingAnUndeclaredTypeRegistersNothing(t *testing.T) {
	g := newGame()
	e := g.Spawn(Position{})
	key, query := group.KeyOf[Burning](g), join.New1[Burning](g)
	bundle := group.NewBundle[struct{ Burning }](g)
	assert.False(t, key.Has(e) || key.Remove(e) || bundle.Remove(e) || group.Set(g, entity.ID{}, Burning{}))
	assert.Nil(t, group.Mut[Burning](g, e))
	assert.Zero(t, query.Count()+join.Set(query, Burning{})+len(g.SpawnN(0, Burning{})))
	assert.Nil(t, group.WorldOf[Burning](g))
	assert.Nil(t, g.World("game"))

	group.Set(g, e, Burning{2})
	assert.Equal(t, "game", group.WorldOf[Burning](g).Name())
	assert.Equal(t, &Burning{2}, key.Mut(e))
	assert.Equal(t, 1, query.Count())
}

func TestUndeclaredTypesGoToTheProgramsOwnGameWorld(t *testing.T) {
	g := group.New()
	game := g.AddWorld("game", ui)
	g.Spawn(Burning{})
	assert.Same(t, game, group.WorldOf[Burning](g))
	assert.Len(t, g.Worlds(), 1)
}

func TestRegisterAfterLazyUseKeepsValues(t *testing.T) {
	g := newGame()
	e := g.Spawn(Burning{3})
	g.Register(member.Define[Burning]("burning"))
	assert.Equal(t, []string{"burning"}, g.Components(e))
	assert.Equal(t, Burning{3}, get[Burning](t, g, e))
}

func TestATypeLivesInOneMember(t *testing.T) {
	g := newGame()
	g.Spawn(Burning{})
	schema := g.Schema()
	type fresh struct{}
	refuses(t, func() {
		g.AddWorld("more", member.NewRegistry(member.Define[fresh]("fresh"), member.Define[Label]("again")))
	}, "Label", `"ui"`, `"more"`, "one registry")
	refuses(t, func() { g.Register(member.Define[Position]("again")) }, "Position", `"core"`)
	refuses(t, func() { g.AddWorld("more", member.NewRegistry(member.Define[Burning]("burning"))) }, "Burning", "before it is first written")
	refuses(t, func() { g.Register(member.Define[fresh]("label")) }, "fresh", "Label")
	refuses(t, func() { g.Register(member.Definition{}) }, "member.Define")
	refuses(t, func() { g.AddWorld("ui", nil) }, `"ui"`, "another name")
	refuses(t, func() { g.AddWorld("game", nil) }, `"game"`, "before")
	refuses(t, func() { g.AddWorld("", nil) }, "no name")
	assert.Equal(t, schema, g.Schema())
	assert.Nil(t, g.World("more"))
}

func TestMembersAreReachedByIndex(t *testing.T) {
	g := newGame()
	refuses(t, func() { g.AddWorldAt(3, "audio", nil) }, "index 2, not 3")
	audio := g.AddWorldAt(2, "audio", nil)
	assert.Equal(t, 2, audio.Index())
	assert.Equal(t, []*member.World{g.World("core"), g.WorldAt(1), audio}, g.Worlds())
	assert.Nil(t, g.WorldAt(-1))
	assert.Nil(t, g.WorldAt(3))
}

func TestOneRegistryServesManyGroups(t *testing.T) {
	a, b := newGame(), newGame()
	e := a.Spawn(Health{1})
	require.Equal(t, e, b.Spawn(Health{2}))
	assert.Equal(t, []Health{{1}, {2}}, []Health{get[Health](t, a, e), get[Health](t, b, e)})
}

func TestAStrictGroupRefusesEveryUndeclaredWrite(t *testing.T) {
	g := newGame(group.Strict())
	e, commands := g.Spawn(Health{1}), group.NewCommands(g)
	type both struct {
		Health
		Burning
	}
	bundle := group.NewBundle[both](g)
	for _, write := range []func(){
		func() { g.Spawn(Health{}, Burning{}) },
		func() { g.SpawnN(2, Burning{}) },
		func() { group.Set(g, e, Burning{}) },
		func() { bundle.Spawn(both{}) },
		func() { bundle.SpawnN(2, both{}) },
		func() { bundle.Insert(e, both{}) },
		func() { bundle.QueueInsert(commands, e, both{}) },
		func() { commands.Reserve(Health{}, Burning{}) },
		func() { group.QueueSet(commands, e, Burning{}) },
		func() { join.Set(join.New0(g), Burning{}) },
	} {
		refuses(t, write, "Burning", "member.Define")
	}
	group.QueueSet(commands, e, Position{})
	commands.Apply()
	assert.Equal(t, Health{1}, get[Health](t, g, e))
	assert.Equal(t, "1v1", g.Spawn().String())
	assert.Nil(t, g.World("game"))
}

func TestTwoTypesWithOneNameAreTwoComponents(t *testing.T) {
	type Point struct{ X, Y int }
	other := func() any { type Point struct{ Z string }; return Point{"z"} }()
	g := newGame()
	e := g.Spawn(Point{1, 2}, image.Point{X: 3}, other)
	assert.Equal(t, Point{1, 2}, get[Point](t, g, e))
	assert.Equal(t, image.Point{X: 3}, get[image.Point](t, g, e))
	assert.Len(t, g.Components(e), 3)
}

// A numbered is a different type for each list of digits.
type numbered[A, B, C any] struct{ N int }

func withLastDigit[A, B any]() []any {
	return []any{
		numbered[A, B, bool]{}, numbered[A, B, int]{}, numbered[A, B, int8]{}, numbered[A, B, int16]{},
		numbered[A, B, int32]{}, numbered[A, B, int64]{}, numbered[A, B, string]{},
	}
}

func withTwoDigits[A any]() (all []any) {
	for _, more := range []func() []any{
		withLastDigit[A, bool], withLastDigit[A, int], withLastDigit[A, int8], withLastDigit[A, int16],
		withLastDigit[A, int32], withLastDigit[A, int64], withLastDigit[A, string],
	} {
		all = append(all, more()...)
	}
	return all
}

func TestThereIsNoCeilingOnTypes(t *testing.T) {
	var values []any
	for _, more := range []func() []any{
		withTwoDigits[bool], withTwoDigits[int], withTwoDigits[int8], withTwoDigits[int16], withTwoDigits[int32], withTwoDigits[string],
	} {
		values = append(values, more()...)
	}
	g := group.New()
	all := g.Spawn(values...)
	for _, v := range values {
		assert.Len(t, g.Components(g.Spawn(v)), 1, reflect.TypeOf(v))
	}
	type last = numbered[string, string, string]
	group.Set(g, all, last{7})
	group.Remove[numbered[bool, bool, bool]](g, all)
	assert.Len(t, g.Components(all), 293)
	assert.Equal(t, last{7}, get[last](t, g, all))
	assert.Len(t, having[last](g), 2)
}
