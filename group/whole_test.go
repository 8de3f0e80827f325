package group_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/tags"
)

// once runs change inside a watcher.
func once(g *group.Group, change func()) {
	var stop func()
	stop = g.OnSpawn(func(entity.ID) {
		stop()
		change()
	})
	g.Spawn()
}

func TestAWatcherOfAGainFindsTheWholeBundle(t *testing.T) {
	unit := Unit{Health: Health{40}, Label: Label{"crate"}}
	for name, insert := range map[string]func(*group.Group, *group.Bundle[Unit], entity.ID){
		"direct":   func(_ *group.Group, b *group.Bundle[Unit], e entity.ID) { b.Insert(e, unit) },
		"by value": func(g *group.Group, _ *group.Bundle[Unit], e entity.ID) { g.Insert(e, unit) },
		"exchange": func(g *group.Group, _ *group.Bundle[Unit], e entity.ID) { group.Exchange[Frozen](g, e, unit) },
		"watcher":  func(g *group.Group, b *group.Bundle[Unit], e entity.ID) { once(g, func() { b.Insert(e, unit) }) },
		"queued": func(g *group.Group, b *group.Bundle[Unit], e entity.ID) {
			commands := group.NewCommands(g)
			b.QueueInsert(commands, e, unit)
			commands.Apply()
		},
	} {
		g := newGame()
		var seen []any
		look := func(e entity.ID) { seen = append(seen, get[Health](t, g, e), get[Label](t, g, e)) }
		e := g.Spawn(Health{1})
		group.OnAdd(g, func(e entity.ID, _ Position) { look(e) })
		group.OnSet(g, func(e entity.ID, _ Health) { look(e) })
		insert(g, group.NewBundle[Unit](g), e)
		assert.Equal(t, []any{unit.Health, unit.Label, unit.Health, unit.Label}, seen, name)
	}
}

func TestAWatcherOfALossCanReadAllOfTheBundle(t *testing.T) {
	for _, inWatcher := range []bool{false, true} {
		g := newGame()
		units := group.NewBundle[Unit](g)
		e, calls := units.Spawn(Unit{}), 0
		group.OnRemove(g, func(e entity.ID, _ Label) {
			calls++
			assert.Equal(t, []string{"health", "label", "position"}, g.Components(e))
		})
		if inWatcher {
			once(g, func() { units.Remove(e) })
		} else {
			units.Remove(e)
		}
		assert.Equal(t, 1, calls)
		assert.Empty(t, g.Components(e))
	}
}

func TestAWatcherFindsAllOfABatchInPlace(t *testing.T) {
	for name, freezeThree := range map[string]func(*group.Group){
		"set on a query":     func(g *group.Group) { g.SpawnN(3, Health{}); join.Set(join.New1[Health](g), Frozen{}) },
		"spawn in a watcher": func(g *group.Group) { once(g, func() { g.SpawnN(3, Frozen{}) }) },
	} {
		g := newGame()
		var counts []int
		group.OnAdd(g, func(entity.ID, Frozen) { counts = append(counts, len(having[Frozen](g))) })
		freezeThree(g)
		assert.Equal(t, []int{3, 3, 3}, counts, name)
	}
}

func TestAWatchersCallsHaveTheEffectOfDirectOnes(t *testing.T) {
	for name, test := range map[string]func(g *group.Group, do func(func())){
		"a tree loses and gains a child": func(g *group.Group, do func(func())) {
			ship, boarder := g.Spawn(), g.Spawn()
			debris := g.Spawn(group.ChildOf{Parent: ship})
			do(func() {
				group.Remove[group.ChildOf](g, debris)
				group.Set(g, boarder, group.ChildOf{Parent: ship})
				g.DespawnRecursive(ship)
			})
			assert.Equal(t, []bool{false, true, false}, []bool{g.Alive(ship), g.Alive(debris), g.Alive(boarder)})
		},
		"a query loses and gains a match": func(g *group.Group, do func(func())) {
			thawed, late, plain := g.Spawn(Frozen{}), g.Spawn(), g.Spawn(Frozen{})
			do(func() {
				group.Remove[Frozen](g, thawed)
				group.Set(g, late, Frozen{})
				join.Despawn(join.New1[Frozen](g))
			})
			assert.Equal(t, []bool{true, false, false}, []bool{g.Alive(thawed), g.Alive(late), g.Alive(plain)})
		},
		"a default comes before the next call": func(g *group.Group, do func(func())) {
			group.OnAdd(g, func(e entity.ID, _ Position) { group.Set(g, e, Health{1}) })
			e := g.Spawn()
			do(func() {
				group.Set(g, e, Position{})
				group.Set(g, e, Health{40})
			})
			assert.Equal(t, Health{40}, get[Health](t, g, e))
		},
	} {
		t.Run(name, func(*testing.T) {
			test(newGame(), func(change func()) { change() })
			g := newGame()
			test(g, func(change func()) { once(g, change) })
		})
	}
}

func TestAChangeToAnEntityThatIsStillQueuedWaitsForIt(t *testing.T) {
	g := newGame()
	var twin entity.ID
	group.OnAdd(g, func(entity.ID, Frozen) { group.Set(g, twin, Health{7}) })
	once(g, func() {
		g.Spawn(Frozen{})
		twin = g.Spawn()
	})
	assert.Equal(t, Health{7}, get[Health](t, g, twin))
}

func TestAWatcherOfADeathCanDespawnTheTree(t *testing.T) {
	g := newGame()
	group.OnRemove(g, func(e entity.ID, _ Health) { g.DespawnRecursive(e) })
	ship := g.Spawn(Health{})
	turret := g.Spawn(group.ChildOf{Parent: ship})
	g.Spawn(group.ChildOf{Parent: turret})
	g.DespawnAll([]entity.ID{ship, turret})
	assert.Zero(t, g.Len())
}

func TestABundleStandsForItsFields(t *testing.T) {
	type Mover struct {
		Position
		Velocity
	}
	type Player struct {
		Label
		Mover
	}
	g := newGame()
	players := group.NewBundle[Player](g)
	group.NewBundle[Mover](g)
	mover := Mover{Velocity: Velocity{X: 2}}
	commands := group.NewCommands(g)
	queued := commands.Reserve(Label{}, mover)
	commands.Apply()
	for _, e := range []entity.ID{g.Spawn(mover, Label{}), players.Spawn(Player{Mover: mover}), g.Spawn(Player{Mover: mover}), queued} {
		assert.Equal(t, []string{"label", "position", "velocity"}, g.Components(e))
		assert.Equal(t, Velocity{X: 2}, get[Velocity](t, g, e))
	}
	refuses(t, func() { g.Spawn(mover, Position{}) }, "Position", "twice")

	declared := newGame()
	declared.Register(member.Define[Mover]("mover"))
	group.NewBundle[Mover](declared)
	assert.Equal(t, []string{"mover"}, declared.Components(declared.Spawn(mover)))
	assert.Equal(t, []string{"label", "mover"}, declared.Components(group.NewBundle[Player](declared).Spawn(Player{})))
}

func TestStableOrderRefusesTransientComponentsBesideSavedOnes(t *testing.T) {
	type Sprite struct{}
	sprite := member.Define[Sprite]("sprite", member.Transient())
	g := newGame(group.StableOrder())
	refuses(t, func() { g.RegisterIn("core", sprite) }, "Sprite", "Position", "a world of their own")
	refuses(t, func() { g.AddWorld("mixed", member.NewRegistry(sprite, member.Define[Burning]("burning"))) }, "mixed")
	g.Register(sprite)
	refuses(t, func() { g.Register(member.Define[Burning]("burning")) }, "game", "Sprite", "Burning")
	assert.Nil(t, group.WorldOf[Burning](g))
}

func TestATagThatWasNeverUsedIsEmpty(t *testing.T) {
	type Unused struct{}
	g := newGame()
	e, unused := g.Spawn(), tags.FindOf[Unused](g)
	assert.False(t, unused.Has(e))
	assert.False(t, unused.Remove(e))
	assert.Zero(t, unused.Len())
	for range unused.All() {
		t.Error("it has a member")
	}
	refuses(t, func() { unused.Add(e) }, "tags.Of")
}
