package snapshot_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/filejson"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// Wires holds handles in every kind of place.
type Wires struct {
	One  entity.ID
	Many []entity.ID
	Keys map[entity.ID]int
}

func wiredGame() *group.Group {
	g := shipGame(true)
	g.Register(member.Define[Wires]("wires"))
	return g
}

func prefabBytes(t *testing.T, p *snapshot.Prefab) []byte {
	var file bytes.Buffer
	require.NoError(t, p.Save(&file))
	return file.Bytes()
}

func throughFile(t *testing.T, p *snapshot.Prefab, g *group.Group) *snapshot.Prefab {
	loaded, err := snapshot.LoadPrefab(bytes.NewReader(prefabBytes(t, p)), g)
	require.NoError(t, err)
	return loaded
}

func imported(t *testing.T, p *snapshot.Prefab, g *group.Group) snapshot.Instance {
	instance, err := p.Import(g)
	require.NoError(t, err)
	return instance
}

func TestImportRemapsSavedEntitiesAndLeavesOthersDead(t *testing.T) {
	editor := wiredGame()
	dead, unsaved := editor.Spawn(), editor.Spawn()
	editor.Despawn(dead)
	recycled := editor.Spawn(Title("target"))
	require.Equal(t, dead.Index(), recycled.Index())
	holder := editor.Spawn(Wires{recycled, []entity.ID{recycled, dead, unsaved, {}}, map[entity.ID]int{recycled: 1, dead: 2, unsaved: 3}})
	pointsAway := editor.Spawn(Wires{One: unsaved})
	prefab, err := snapshot.NewPrefab(editor, holder, recycled, holder, pointsAway)
	require.NoError(t, err)
	require.Equal(t, 3, prefab.Len())

	for _, p := range []*snapshot.Prefab{prefab, throughFile(t, prefab, wiredGame())} {
		g := wiredGame()
		g.SpawnN(2) // they have the handles of dead and unsaved
		resident := g.Spawn(Wires{One: recycled})
		for range 3 {
			in := imported(t, p, g)
			target, wires := in.Of(recycled), valueOf[Wires](t, g, in.Of(holder))
			assert.Equal(t, Title("target"), valueOf[Title](t, g, target))
			assert.Equal(t, Wires{
				target, []entity.ID{target, wires.Many[1], wires.Many[2], {}},
				map[entity.ID]int{target: 1, wires.Many[1]: 2, wires.Many[2]: 3},
			}, wires)
			assert.Equal(t, wires.Many[2], valueOf[Wires](t, g, in.Of(pointsAway)).One)
			for _, stray := range wires.Many[1:] {
				assert.False(t, g.Alive(stray) || group.Has[Wires](g, stray) || group.Set(g, stray, Place{}) || g.Despawn(stray))
			}
			assert.Zero(t, in.Of(unsaved))
			clear(wires.Many) // the next import has its own
		}
		assert.Equal(t, 12, g.Len())
		assert.Equal(t, Wires{One: recycled}, valueOf[Wires](t, g, resident))
		assert.Equal(t, hashOf(t, g), hashOf(t, reloaded(t, g, wiredGame())))
	}
}

// buildCart makes a cart, which is the child of a road, with two wheels and a nut.
func buildCart(g *group.Group) (road, cart entity.ID) {
	road = g.Spawn(Title("road"))
	cart = g.Spawn(Title("cart"), Cargo{[]int{1}}, Glow{[]int{1}}, group.ChildOf{Parent: road})
	left := g.Spawn(Title("left"), Place{X: -1}, group.ChildOf{Parent: cart})
	g.Spawn(Title("right"), Place{X: 1}, Glow{}, group.ChildOf{Parent: cart})
	g.Spawn(Title("nut"), Wires{Many: []entity.ID{cart, road}}, group.ChildOf{Parent: left})
	tags.Named(g, "wooden").Add(cart)
	tags.Of[Hover](g).Add(cart)
	g.DespawnAll(g.SpawnN(9)) // the next handles come in falling order
	return road, cart
}

func titlesUnder(t *testing.T, g *group.Group, root entity.ID) (titles []Title) {
	for _, e := range g.Descendants(root) {
		titles = append(titles, valueOf[Title](t, g, e))
	}
	return titles
}

func TestTreePrefabKeepsItsShapeAndLosesItsParent(t *testing.T) {
	g := wiredGame()
	_, cart := buildCart(g)
	prefab, err := snapshot.NewTreePrefab(g, cart)
	require.NoError(t, err)
	group.Mut[Cargo](g, cart).Crates[0] = 2
	assert.Equal(t, prefabBytes(t, prefab), prefabBytes(t, throughFile(t, prefab, g)))

	in := imported(t, throughFile(t, prefab, g), g)
	root := in.Of(cart)
	assert.Equal(t, []entity.ID{root}, in.Roots())
	assert.Equal(t, []Title{"left", "right", "nut"}, titlesUnder(t, g, root))
	assert.Equal(t, "snapshot_test.Cargo{[1]}snapshot_test.Titlecart#wooden", describeEntity(g, root))
	assert.False(t, group.Has[group.ChildOf](g, root))
}

func TestReadersSeeAnImportAsSpawns(t *testing.T) {
	g := wiredGame()
	_, cart := buildCart(g)
	prefab, err := snapshot.NewTreePrefab(g, cart)
	require.NoError(t, err)
	added := join.New1[join.Read[Place]](g, join.Added[Place](), join.With[Title]())
	matchesOf(added)
	var titles []Title
	g.OnSpawn(func(e entity.ID) { titles = append(titles, valueOf[Title](t, g, e)) })
	imported(t, prefab, g)
	assert.Equal(t, []Title{"cart", "left", "right", "nut"}, titles)
	assert.Len(t, matchesOf(added), 2)
}

func TestImportLocalLeavesTheSharedStateAlone(t *testing.T) {
	g := wiredGame()
	_, cart := buildCart(g)
	prefab, err := snapshot.NewTreePrefab(g, cart)
	require.NoError(t, err)
	want := bytesOf(t, g)
	in, err := prefab.ImportLocal(g)
	require.NoError(t, err)
	assert.Len(t, g.Descendants(in.Of(cart)), 3)
	assert.Equal(t, want, bytesOf(t, g))
}

func TestAWholeSnapshotStreamsInAsAPrefab(t *testing.T) {
	level, g := playedSample(), playedSample()
	_, err := snapshot.LoadPrefab(bytes.NewReader(bytesOf(t, level)), g)
	require.ErrorIs(t, err, snapshot.ErrSchema)
	assert.ErrorContains(t, err, `snapshot.DropResources("luck")`)

	var report snapshot.Report
	prefab, err := snapshot.LoadPrefab(bytes.NewReader(bytesOf(t, level)), g, snapshot.DropResources("luck"), snapshot.ReportTo(&report))
	require.NoError(t, err)
	assert.Len(t, report, 1)
	in := imported(t, prefab, g)
	for _, e := range livingIn(level) {
		assert.Equal(t, describeEntity(level, e), describeEntity(g, in.Of(e)))
	}
	g.DespawnAll(in.Entities)
	assert.Equal(t, livingIn(level), livingIn(g))
}

func TestPrefabFilesAdaptToNewTypesAndAreNoSaves(t *testing.T) {
	type Spot struct{ X, Y, Z float64 }
	old := shipGame(false)
	e := old.Spawn(Place{1, 2}, Title("a"))
	prefab, err := snapshot.NewPrefab(old, e)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "a.prefab")
	require.NoError(t, prefab.SaveFile(path, snapshot.Compress()))
	data, err := os.ReadFile(path)
	require.NoError(t, err)

	g := groupOf(member.Define[Spot]("spot", member.Formerly("place")), member.Define[Title]("title"))
	prefab, err = snapshot.LoadPrefab(bytes.NewReader(data), g)
	require.NoError(t, err)
	assert.Equal(t, Spot{1, 2, 0}, valueOf[Spot](t, g, imported(t, prefab, g).Of(e)))
	assert.ErrorIs(t, loadBytes(data, g), snapshot.ErrSchema)
	for n := range data {
		_, err := snapshot.LoadPrefab(bytes.NewReader(data[:n]), g)
		require.ErrorIs(t, err, snapshot.ErrCorrupt)
	}
}

func TestPrefabsRefuseWhatTheyCannotHold(t *testing.T) {
	g := wiredGame()
	for want, e := range map[error]entity.ID{
		snapshot.ErrDead: {}, snapshot.ErrLocalHandle: g.SpawnLocal(), snapshot.ErrUndeclared: g.Spawn(Note{}),
	} {
		_, err := snapshot.NewPrefab(g, e)
		assert.ErrorIs(t, err, want)
		_, err = snapshot.NewTreePrefab(g, e)
		assert.ErrorIs(t, err, want)
	}
}

func TestAFailedImportChangesNothing(t *testing.T) {
	editor, g := wiredGame(), shipGame(false)
	_, cart := buildCart(editor)
	prefab, err := snapshot.NewTreePrefab(editor, cart)
	require.NoError(t, err)
	g.DespawnAll(g.SpawnN(2))
	want := bytesOf(t, g)
	in, err := prefab.Import(g)
	require.ErrorIs(t, err, snapshot.ErrSchema)
	assert.ErrorContains(t, err, `"wires"`)
	assert.Empty(t, in.Roots())
	assert.Equal(t, want, bytesOf(t, g))
}

func TestCloneCopiesEverythingUnderTheSameParent(t *testing.T) {
	type Hook struct {
		Call func()
		To   map[any]entity.ID
	}
	g := wiredGame()
	road, cart := buildCart(g)
	g.SpawnLocal(Title("label"), Hook{To: map[any]entity.ID{"a": cart, 2: cart}}, group.ChildOf{Parent: cart})
	twin, err := snapshot.Clone(g, cart)
	require.NoError(t, err)
	assert.Equal(t, []entity.ID{cart, twin}, g.Children(road))
	assert.Equal(t, describeEntity(g, cart), describeEntity(g, twin))
	require.Equal(t, []Title{"left", "right", "label", "nut"}, titlesUnder(t, g, twin))

	label, nut := g.Descendants(twin)[2], g.Descendants(twin)[3]
	assert.True(t, label.IsLocal())
	assert.Equal(t, []entity.ID{twin, twin}, slices.Collect(maps.Values(valueOf[Hook](t, g, label).To)))
	assert.Equal(t, []entity.ID{twin, road}, valueOf[Wires](t, g, nut).Many)
	assert.Equal(t, []entity.ID{cart, road}, valueOf[Wires](t, g, g.Descendants(cart)[3]).Many)
	group.Mut[Glow](g, twin).Levels[0] = 9
	assert.Equal(t, Glow{[]int{1}}, valueOf[Glow](t, g, cart))

	g.Despawn(cart)
	_, err = snapshot.Clone(g, cart)
	assert.ErrorIs(t, err, snapshot.ErrDead)
}

func TestCloneOfACycleIsACycle(t *testing.T) {
	g := group.New()
	a := g.Spawn()
	group.Set(g, a, group.ChildOf{Parent: g.Spawn(group.ChildOf{Parent: a})})
	twin, err := snapshot.Clone(g, a)
	require.NoError(t, err)
	assert.Equal(t, 4, g.Len())
	assert.Equal(t, []entity.ID{twin}, g.Children(g.Children(twin)[0]))
}

func TestAPrefabThatWasAdaptedCanBeSavedAgain(t *testing.T) {
	old := groupOf(member.Define[Place]("a"), member.Define[Speed]("b"))
	both, one := old.Spawn(Place{1, 2}, Speed{3, 4}), old.Spawn()
	tags.Named(old, "hero").Add(both)
	tags.Named(old, "winner").Add(both)
	tags.Named(old, "hero").Add(one)
	g := groupOf(
		member.Define[Place]("c", member.Formerly("a")), member.Define[Speed]("b"),
		member.DefineTag[Champion]("champion", member.Formerly("hero", "winner")),
	)
	adapted, err := snapshot.LoadPrefab(bytes.NewReader(bytesOf(t, old)), g)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, adapted.Save(&file))

	again, err := snapshot.LoadPrefab(&file, g)
	require.NoError(t, err)
	instance, err := again.Import(g)
	require.NoError(t, err)
	assert.Equal(t, Place{1, 2}, valueOf[Place](t, g, instance.Of(both)))
	assert.Equal(t, 2, tags.Of[Champion](g).Len())
}

func TestCloneLeavesAloneWhatTheKeysOfAMapPointTo(t *testing.T) {
	type Widget struct{ Owner entity.ID }
	type Key struct {
		Widget *Widget
		Viewer entity.ID
	}
	type Clicks map[Key]int
	g := group.New()
	e := g.Spawn()
	widget := &Widget{e}
	group.Set(g, e, Clicks{{widget, e}: 3})
	clone, err := snapshot.Clone(g, e)
	require.NoError(t, err)
	assert.Equal(t, e, widget.Owner)
	assert.Equal(t, 3, valueOf[Clicks](t, g, clone)[Key{widget, clone}])
}

func TestAnEntityAddedToAPrefabByHandTakesOverNoReference(t *testing.T) {
	f, _, err := filejson.Pack([]byte(`{"partial": true,
		"components": {"orrery.child_of": {"shape": ["struct", ["Parent", "entity"]]}},
		"entities": [{"id": "0v1", "components": {"orrery.child_of": {"Parent": "1v1"}}}, {}]}`), savefile.Limits{})
	require.NoError(t, err)
	g := group.New()
	prefab, err := snapshot.LoadPrefab(bytes.NewReader(written(t, f)), g)
	require.NoError(t, err)
	instance, err := prefab.Import(g)
	require.NoError(t, err)
	assert.Len(t, instance.Roots(), 2)
}
