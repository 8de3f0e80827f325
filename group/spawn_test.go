package group_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

var waysToDespawn = map[string]func(*group.Group, entity.ID){
	"singly":      func(g *group.Group, e entity.ID) { g.Despawn(e) },
	"in a batch":  func(g *group.Group, e entity.ID) { g.DespawnAll([]entity.ID{e}) },
	"by query":    func(g *group.Group, _ entity.ID) { join.Despawn(join.New1[Position](g)) },
	"recursively": func(g *group.Group, e entity.ID) { g.DespawnRecursive(e) },
	"by command":  func(g *group.Group, e entity.ID) { c := group.NewCommands(g); c.Despawn(e); c.Apply() },
	"observed":    func(g *group.Group, e entity.ID) { g.Log().Start(); g.Despawn(e) },
}

func TestAnOldHandleIsDeadEverywhere(t *testing.T) {
	for name, despawn := range waysToDespawn {
		t.Run(name, func(t *testing.T) {
			g := newGame()
			old, boss := g.Spawn(Position{}, Burning{}), tags.Named(g, "boss")
			boss.Add(old)
			despawn(g, old)
			heir := g.Spawn(Label{"heir"})
			require.Equal(t, old.Index(), heir.Index())

			for _, dead := range []entity.ID{old, {}} {
				assert.False(t, g.Alive(dead) || g.Despawn(dead) || boss.Has(dead) || boss.Add(dead) || join.New0(g).Matches(dead))
				assert.False(t, group.Has[Label](g, dead) || group.Set(g, dead, Label{}) || group.Remove[Label](g, dead))
				assert.Nil(t, group.Mut[Label](g, dead))
				assert.Nil(t, g.Components(dead))
				assert.Nil(t, g.DespawnRecursive(dead))
			}
			assert.Equal(t, []string{"label"}, g.Components(heir))
			assert.Zero(t, boss.Len())
		})
	}
}

func TestAnIndexWithNoGenerationsLeftIsRetired(t *testing.T) {
	for name, despawn := range waysToDespawn {
		t.Run(name, func(t *testing.T) {
			g := newGame()
			g.Despawn(g.Spawn())
			store.Open(g).Entities.Shared.Free[0] = handle.New(0, math.MaxUint32)
			last := g.Spawn(Position{})
			despawn(g, last)
			assert.False(t, g.Alive(last))
			assert.Equal(t, "1v1", g.Spawn().String())
		})
	}
}

func TestAnEntityNeedsNoComponents(t *testing.T) {
	g := newGame()
	bare, stripped := g.Spawn(), g.Spawn(Position{})
	assert.False(t, group.Remove[Velocity](g, stripped), "absent, though it has a row")
	assert.True(t, group.Remove[Position](g, stripped))
	assert.Equal(t, []entity.ID{bare, stripped}, slices.Collect(join.New0(g).All()))
	assert.Zero(t, g.World("core").Len())
}

func TestABadSpawnLeavesNothingBehind(t *testing.T) {
	g := newGame()
	commands := group.NewCommands(g)
	for word, bad := range map[string]any{
		"is a pointer": &Position{}, "type Health int": 3, "wrap it": entity.ID{}, "nil": nil, "twice": Burning{}, "[]string": []string{},
	} {
		refuses(t, func() { g.Spawn(Burning{}, bad) }, word)
		refuses(t, func() { g.SpawnLocal(Burning{}, bad) }, word)
		refuses(t, func() { g.SpawnN(3, Burning{}, bad) }, word)
		refuses(t, func() { commands.Reserve(Burning{}, bad) }, word)
	}
	refuses(t, func() { g.SpawnN(-1) }, "-1")
	refuses(t, func() { group.Set(g, entity.ID{}, &Position{}) }, "is a pointer")
	refuses(t, func() { group.KeyOf[error](g) }, "interface")
	assert.Zero(t, g.Len()+commands.Len())
	assert.Nil(t, g.World("game"))
	assert.Equal(t, "0v1", g.Spawn().String())
}

func TestABadBundleIsRefused(t *testing.T) {
	g := newGame()
	refuses(t, func() { group.NewBundle[*Unit](g) }, "not a struct")
	refuses(t, func() { group.NewBundle[Position](g) }, "Position", "field X", "float64")
	refuses(t, func() { group.NewBundle[struct{ From, To Position }](g) }, "two fields", "Position")
	refuses(t, func() { group.NewBundle[Unit](g).QueueSpawn(group.NewCommands(newGame()), Unit{}) }, "another group")
}

func TestAZeroSizeComponentKeepsItsPresence(t *testing.T) {
	g := newGame()
	alone, beside, later := g.Spawn(Frozen{}), g.Spawn(Frozen{}, Health{1}), g.Spawn(Health{2})
	group.Set(g, later, Frozen{})
	assert.Equal(t, []entity.ID{alone, beside, later}, having[Frozen](g))
	assert.NotNil(t, group.Mut[Frozen](g, alone))
	assert.True(t, group.Remove[Frozen](g, alone) && group.Remove[Frozen](g, beside))
	assert.Equal(t, []entity.ID{later}, having[Frozen](g))
	assert.Equal(t, Health{1}, get[Health](t, g, beside))
}

func TestDespawnAllTakesTheHandlesOfAChunk(t *testing.T) {
	g := newGame()
	all := g.SpawnN(100, Position{})
	for ids := range join.New1[Position](g).Chunks() {
		assert.Equal(t, all, g.DespawnAll(ids))
		break
	}
	assert.Zero(t, g.Len())
}

func TestLocalEntitiesNeverAffectSharedHandlesOrOrder(t *testing.T) {
	play := func(locals int) (order []entity.ID) {
		g := newGame()
		for range 20 {
			var menu []entity.ID
			for range locals {
				menu = append(menu, g.SpawnLocal(Position{}))
			}
			g.Despawn(g.SpawnN(3, Position{})[0])
			g.DespawnAll(menu[:locals/2])
		}
		assert.Equal(t, 40+10*locals, g.Len())
		return slices.DeleteFunc(having[Position](g), entity.ID.IsLocal)
	}
	assert.Equal(t, play(0), play(4))
}

func TestHierarchyDiesOnceBreadthFirst(t *testing.T) {
	g := newGame()
	root := g.Spawn()
	left := g.Spawn(group.ChildOf{Parent: root})
	leaf := g.Spawn(group.ChildOf{Parent: left})
	right := g.Spawn(group.ChildOf{})
	group.Mut[group.ChildOf](g, right).Parent = root
	assert.Equal(t, []entity.ID{root, left, right, leaf}, g.DespawnRecursive(root))

	own := g.Spawn()
	group.Set(g, own, group.ChildOf{Parent: own})
	assert.Equal(t, []entity.ID{own}, g.DespawnRecursive(own))

	a := g.Spawn()
	b := g.Spawn(group.ChildOf{Parent: a})
	group.Set(g, a, group.ChildOf{Parent: b})
	assert.Equal(t, []entity.ID{a, b}, g.DespawnRecursive(a))

	chain := []entity.ID{g.Spawn()}
	for i := range 100_000 {
		chain = append(chain, g.Spawn(group.ChildOf{Parent: chain[i]}))
	}
	assert.True(t, slices.Equal(chain, g.DespawnRecursive(chain[0])))
	assert.Zero(t, g.Len())
}

func TestChildrenOutliveAPlainDespawnAndTheHeirHasNone(t *testing.T) {
	g := newGame()
	parent := g.Spawn()
	child := g.Spawn(group.ChildOf{Parent: parent})
	g.Despawn(parent)
	assert.True(t, g.Alive(child))
	assert.Empty(t, g.Children(parent))
	assert.Empty(t, g.Children(g.Spawn()))
}

func TestAnIndexLookUpReadsOnlyWhatWasWritten(t *testing.T) {
	g, reads := newGame(), 0
	units := g.SpawnN(10_000, Health{1})
	byPoints := group.NewIndex(g, func(h Health) int { reads++; return h.Points })
	assert.Len(t, byPoints.Find(1), 10_000)

	reads = 0
	group.Mut[Health](g, units[77]).Points = 2
	first, ok := byPoints.First(2)
	assert.True(t, ok)
	assert.Equal(t, units[77], first)
	_, ok = byPoints.First(3)
	assert.False(t, ok)
	assert.Equal(t, 1, reads)
}

func TestBadAccessByNameChangesNothing(t *testing.T) {
	type hook struct{ Call func() }
	g := newGame()
	e := g.Spawn(Position{1, 2}, hook{})
	assert.ErrorIs(t, g.SetCBOR(e, "mana", []byte{0xa0}), group.ErrUnknownComponent)
	assert.ErrorIs(t, g.SetCBOR(entity.ID{}, "position", []byte{0xa0}), group.ErrAbsent)
	for _, bad := range []string{"", "\xa2\x61X\x05\x61Y", "\xa2\x61X\x05\x61Y\x61a", "\xa1\x61Z\x05", "\xa0\x00"} {
		assert.ErrorIs(t, g.SetCBOR(e, "position", []byte(bad)), group.ErrValue, "%q", bad)
	}
	_, err := g.GetCBOR(e, "health")
	assert.ErrorIs(t, err, group.ErrAbsent)
	_, err = g.GetCBOR(e, g.Components(e)[0])
	assert.ErrorIs(t, err, group.ErrValue)
	assert.Equal(t, Position{1, 2}, get[Position](t, g, e))
}
