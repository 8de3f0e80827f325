package snapshot_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// requireSample checks values that the sample's bytes could not vouch for.
func requireSample(t *testing.T, g *group.Group) {
	t.Helper()
	want := playedSample()
	require.Equal(t, want.Len(), g.Len())
	require.Equal(t, want.Tick(), g.Tick())
	require.Equal(t, rowOrder[Place](want), rowOrder[Place](g))
	hero, ghost := rowOrder[Pack](want)[0], slices.Collect(tags.Named(want, "haunted").All())[0]
	assert.Equal(t, valueOf[Pack](t, want, hero), valueOf[Pack](t, g, hero))
	assert.Equal(t, Title("\xff"), valueOf[Title](t, g, ghost))
	assert.Equal(t, uint64(0x7ff8000000000abc), math.Float64bits(valueOf[Place](t, g, ghost).X))
	assert.True(t, math.Signbit(valueOf[Place](t, g, hero).Y))
	assert.Equal(t, rowOrder[Frozen](want), rowOrder[Frozen](g))
	assert.Equal(t, want.Children(hero), g.Children(hero))
	assert.True(t, tags.Of[Champion](g).Has(hero))
	assert.True(t, tags.Named(g, "haunted").Has(ghost))
	assert.Equal(t, resources.Must[Luck](want), resources.Must[Luck](g))
	assert.Equal(t, &Luck{Rolls: 1}, resources.Must[Luck](g.World("story")))
}

func TestLoadRestoresEverything(t *testing.T) {
	for _, opts := range [][]snapshot.SaveOption{nil, {snapshot.Compress()}} {
		g, data := emptySample(), bytesOf(t, playedSample(), opts...)
		require.NoError(t, loadBytes(data, g))
		requireSample(t, g)
		assert.Equal(t, data, bytesOf(t, g, opts...))
	}
}

func TestLoadRestoresTheAllocator(t *testing.T) {
	saved := emptySample()
	spawned := []entity.ID{saved.Spawn(), saved.Spawn(), saved.Spawn()}
	saved.Despawn(spawned[2])
	saved.Despawn(spawned[1])
	loaded := reloaded(t, saved, playedSample())
	for range 3 {
		assert.Equal(t, saved.Spawn(), loaded.Spawn())
	}
	assert.False(t, loaded.Alive(spawned[1]))
}

func TestHighGenerationsSurvive(t *testing.T) {
	g := emptySample()
	for _, cycles := range []int{300, 70_000} {
		for range cycles {
			g.Despawn(g.Spawn())
		}
		assert.Equal(t, reloaded(t, g, emptySample()).Spawn(), g.Spawn())
	}
}

// playOn makes changes that depend on the order of iteration.
func playOn(g *group.Group, seed uint64, ticks int) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range ticks {
		g.Spawn(Place{X: random.Float64()})
		g.Spawn(Place{}, Speed{X: random.Float32()}, Title("new"))
		order := rowOrder[Place](g)
		pick := func() entity.ID { return order[random.IntN(len(order))] }
		group.Set(g, pick(), Frozen{})
		group.Remove[Speed](g, pick())
		group.Remove[Title](g, pick())
		tags.Of[Champion](g).Add(pick())
		g.Despawn(pick())
		g.Step()
	}
}

func TestLoadedGamePlaysOnLikeTheSavedOne(t *testing.T) {
	for seed := range uint64(10) {
		saved, used := emptySample(), playedSample()
		emptied := saved.Spawn(Place{}, Speed{})
		saved.Spawn(Place{})
		saved.Despawn(emptied)
		playOn(saved, seed, int(seed)*5)
		playOn(used, seed+99, 20)
		groups := []*group.Group{saved, reloaded(t, saved, emptySample()), reloaded(t, saved, used)}
		for _, g := range groups {
			playOn(g, seed, 100)
			require.Equal(t, rowOrder[Place](saved), rowOrder[Place](g))
			require.Equal(t, bytesOf(t, saved), bytesOf(t, g))
		}
	}
}

func TestLoadKeepsLocalEntities(t *testing.T) {
	g := emptySample()
	menu := g.SpawnLocal(Place{8, 9}, Caption{})
	tags.Of[Champion](g).Add(menu)
	reloaded(t, playedSample(), reloaded(t, playedSample(), g))
	assert.Equal(t, playedSample().Len()+1, g.Len())
	assert.Equal(t, Place{8, 9}, valueOf[Place](t, g, menu))
	assert.True(t, tags.Of[Champion](g).Has(menu))
	g.Despawn(menu)
	assert.False(t, tags.Of[Champion](g).Has(menu))
	requireSample(t, g)
}

func TestLocalEntitiesDoNotAffectTheBytes(t *testing.T) {
	type undeclared struct{}
	plain, g := emptySample(), emptySample()
	var locals []entity.ID
	for i := range 5 {
		locals = append(locals, g.SpawnLocal(Place{}, undeclared{}))
		g.Spawn(Place{X: float64(i)})
		plain.Spawn(Place{X: float64(i)})
	}
	g.DespawnAll(locals[:3])
	tags.Named(g, "only local").Add(locals[4])
	assert.Equal(t, bytesOf(t, plain), bytesOf(t, g))
}

func TestQueriesMadeBeforeALoadSeeIt(t *testing.T) {
	type marker struct{}
	saved, g := playedSample(), playedSample()
	marked := saved.Spawn(Place{X: 42})
	tags.Of[marker](saved).Add(marked)
	tagged := join.New1[join.Read[Place]](g, join.Tagged(tags.Of[marker](g)))
	added, key := join.New1[join.Read[Place]](g, join.Added[Place]()), group.KeyOf[Place](g)
	for range added.All() { // running to the end is what advances a reader
	}
	require.Zero(t, added.Count()+tagged.Count())

	reloaded(t, saved, g)
	assert.Equal(t, 1, tagged.Count())
	assert.Equal(t, len(rowOrder[Place](saved)), added.Count())
	assert.True(t, key.Has(marked))
	assert.True(t, tags.Of[marker](reloaded(t, saved, emptySample())).Has(marked), "the marker is first used after the load")
}

func TestLoadDropsWhatIsNotSaved(t *testing.T) {
	type settings struct{ Volume int }
	saved, g := emptySample(), playedSample()
	e := saved.Spawn(Caption{}, Place{})
	group.Set(g, rowOrder[Place](g)[0], Caption{})
	events.Send(g, "old")
	events.Send(g.World("core"), "old")
	resources.Insert(g, settings{7})
	reloaded(t, saved, g)
	assert.True(t, g.Alive(e))
	assert.Empty(t, rowOrder[Caption](g))
	assert.Empty(t, events.Read[string](g))
	assert.Empty(t, events.Read[string](g.World("core")))
	assert.Zero(t, tags.Of[Champion](g).Len())
	assert.Nil(t, resources.Mut[Luck](g))
	assert.Equal(t, 7, resources.Must[settings](g).Volume)
}

func TestTransientComponentsDoNotSplitTables(t *testing.T) {
	build := func() *group.Group {
		return groupOf(member.Define[Title]("title"), member.Define[Caption]("a caption", member.Transient()))
	}
	g := build()
	plain, captioned := g.Spawn(Title("plain")), g.Spawn(Title("captioned"), Caption{})
	loaded := reloaded(t, g, build())
	assert.Equal(t, Title("plain"), valueOf[Title](t, loaded, plain))
	assert.Equal(t, Title("captioned"), valueOf[Title](t, loaded, captioned))
	assert.Equal(t, bytesOf(t, g), bytesOf(t, loaded))
}

func TestTypesMayMoveBetweenMembers(t *testing.T) {
	place, speed, frozen := member.Define[Place]("place"), member.Define[Speed]("speed"), member.Define[Frozen]("frozen")
	title, pack := member.Define[Title]("title"), member.Define[Pack]("pack")
	rest := member.NewRegistry(member.DefineTag[Champion]("champion"), member.DefineResource[Luck]("luck"))
	for _, layout := range [][][]member.Definition{
		{{pack, title, frozen, speed, place}},
		{{speed, pack}, {frozen}, {title, place}},
	} {
		g := group.New()
		for i, defs := range layout {
			g.AddWorld(string(rune('a'+i)), member.NewRegistry(defs...))
		}
		g.AddWorld("story", rest)
		saved := playedSample()
		playOn(saved, 1, 30)
		back := reloaded(t, reloaded(t, saved, g), emptySample())
		assert.ElementsMatch(t, rowOrder[Place](saved), rowOrder[Place](back))
		for _, e := range rowOrder[Speed](saved) {
			assert.Equal(t, valueOf[Speed](t, saved, e), valueOf[Speed](t, g, e))
		}
		for _, e := range rowOrder[Title](saved) {
			assert.Equal(t, valueOf[Title](t, saved, e), valueOf[Title](t, back, e))
		}
	}
}

func TestRegistrationOrderDoesNotAffectTheBytes(t *testing.T) {
	place, speed := member.Define[Place]("place"), member.Define[Speed]("speed")
	a, b := groupOf(place, speed), groupOf(speed, place)
	for _, g := range []*group.Group{a, b} {
		g.Spawn(Speed{1, 2}, Place{3, 4})
		g.Spawn(Speed{})
	}
	assert.Equal(t, bytesOf(t, a), bytesOf(t, b))
}

func TestWatchersSeeALoadAndCannotHarmIt(t *testing.T) {
	g := playedSample()
	everyone, born, died := rowOrder[Place](g), 0, 0
	g.OnSpawn(func(entity.ID) { born++ })
	g.OnDespawn(func(entity.ID) {
		died++
		g.Despawn(everyone[0]) // means the old entity, not the loaded one with its handle
	})
	requireSample(t, reloaded(t, playedSample(), g))
	assert.Equal(t, []int{g.Len(), g.Len()}, []int{born, died})

	g.OnDespawn(func(entity.ID) { panic("watcher") })
	assert.PanicsWithValue(t, "watcher", func() { reloaded(t, playedSample(), g) })
	requireSample(t, g)
}

func TestSaveRefusesWhatWouldBeLost(t *testing.T) {
	type lazy struct{ N int }
	type chain struct{ Next *chain }
	loop := &chain{}
	loop.Next = loop
	for message, c := range map[string]struct {
		spoil func(g *group.Group)
		want  error
	}{
		"undeclared component snapshot_test.lazy": {func(g *group.Group) { g.Spawn(lazy{}) }, snapshot.ErrUndeclared},
		`component "pack", field Owner: L0v1`:     {func(g *group.Group) { g.Spawn(Pack{Owner: new(g.SpawnLocal())}) }, snapshot.ErrLocalHandle},
		"field Parent: L0v1":                      {func(g *group.Group) { g.Spawn(group.ChildOf{Parent: g.SpawnLocal()}) }, snapshot.ErrLocalHandle},
		`resource "chain", field Next.Next`: {func(g *group.Group) {
			g.Register(member.DefineResource[chain]("chain"))
			resources.Insert(g, *loop)
		}, snapshot.ErrValue},
	} {
		g, file := playedSample(), new(bytes.Buffer)
		c.spoil(g)
		err := snapshot.Save(file, g)
		require.ErrorIs(t, err, c.want)
		require.ErrorContains(t, err, message)
		assert.Zero(t, file.Len())
	}
}

func TestLargeAndDeepValuesLoad(t *testing.T) {
	const n = 131_073
	type nested struct {
		Inner *nested
		List  []int32
		Table map[int]bool
	}
	v := nested{List: make([]int32, n), Table: map[int]bool{}}
	g := groupOf(member.Define[nested]("nested"), member.Define[Place]("place"))
	for i := range n {
		v.Table[i] = true
		g.Spawn(Place{float64(i), float64(-i)})
	}
	for range 40 {
		v = nested{Inner: new(v)}
	}
	e := g.Spawn(v)
	g = reloaded(t, g, groupOf(member.Define[nested]("nested"), member.Define[Place]("place")))
	assert.Equal(t, n+1, g.Len())
	assert.Equal(t, v, valueOf[nested](t, g, e))
	for i, e := range rowOrder[Place](g) {
		if place, _ := group.Get[Place](g, e); place != (Place{float64(i), float64(-i)}) {
			t.Fatalf("row %d came back as %v", i, place)
		}
	}
}

func TestAWatcherCannotLoad(t *testing.T) {
	g, empty := playedSample(), bytesOf(t, emptySample())
	living := g.Len()
	g.OnDespawn(func(entity.ID) {
		assert.PanicsWithValue(t, "snapshot: a watcher cannot load a snapshot, as the change it watches is half made; do it after the operation",
			func() { _ = loadBytes(empty, g) })
	})
	g.Despawn(rowOrder[Place](g)[0])
	assert.Equal(t, living-1, g.Len())
}
