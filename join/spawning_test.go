package join_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

type spark struct {
	Velocity Velocity
	Health   Health
}

func TestALoopCanSpawnIntoTablesThatItDoesNotUse(t *testing.T) {
	spawns := map[string]func(*group.Group){
		"one":        func(g *group.Group) { g.Spawn(Velocity{}) },
		"many":       func(g *group.Group) { g.SpawnN(100, Velocity{}) },
		"bundle":     func(g *group.Group) { group.NewBundle[spark](g).Spawn(spark{}) },
		"two tables": func(g *group.Group) { g.Spawn(Velocity{}); g.SpawnLocal(Velocity{}) },
		"excluded":   func(g *group.Group) { g.Spawn(Position{}, Velocity{}) },
	}
	for way, loop := range waysToLoop {
		for name, spawn := range spawns {
			g := newGame()
			g.SpawnN(3, Position{}, Label{})
			g.SpawnLocal(Position{}, Label{})
			q := join.New2[Position, join.Read[Label]](g, join.Without[Velocity]())
			var plain, spawning []entity.ID
			loop(q, func(e entity.ID) bool { plain = append(plain, e); return true })
			loop(q, func(e entity.ID) bool {
				spawn(g)
				spawning = append(spawning, e)
				return assert.Len(t, idsOf(q.All()), 4)
			})
			assert.Equal(t, plain, spawning, "%s, %s", way, name)
			assert.GreaterOrEqual(t, g.Len(), 4+len(plain))
		}
	}
}

func TestALoopThatSpawnsStillWritesEachScatteredMatchOnce(t *testing.T) {
	g := newGame()
	all, asleep := g.SpawnN(2000, Position{}), tags.Named(g, "asleep")
	for i := 0; i < len(all); i += 7 {
		asleep.Add(all[i])
	}
	moved := reader(g, join.Changed[Position]())
	moved()
	q := join.New1[Position](g, join.Untagged(asleep))
	for _, row := range q.All() {
		g.Spawn(Velocity{})
		row.Get().X++
	}
	assert.Equal(t, matching(g, join.With[Position](), join.Untagged(asleep)), moved())
	for i, e := range all {
		assert.Equal(t, i%7 != 0, group.Mut[Position](g, e).X == 1)
	}
}

func TestASpawnIntoATableThatTheLoopUsesShowsTheMend(t *testing.T) {
	for name, spawn := range map[string]func(*group.Group){
		"its own":          func(g *group.Group) { g.Spawn(Position{}) },
		"a new match":      func(g *group.Group) { g.Spawn(Position{}, Velocity{}) },
		"a joined one":     func(g *group.Group) { g.SpawnN(100, Label{}) },
		"then another":     func(g *group.Group) { g.Spawn(Position{}); g.Spawn(Velocity{}) },
		"after a despawn":  func(g *group.Group) { g.Despawn(g.Spawn(Velocity{})); g.Spawn(Velocity{}) },
		"and then an edit": func(g *group.Group) { group.Set(g, g.Spawn(Velocity{}), Position{}) },
	} {
		g := newGame()
		g.SpawnN(2, Position{}, Label{})
		message := panicOf(func() {
			for range join.New2[Position, join.Read[Label]](g).All() {
				spawn(g)
			}
		})
		assert.Regexp(t, `(?s)\n\tcommands := group.NewCommands\(g\).*\n\tcommands.Despawn\(e\).*\n\tcommands.Apply\(\)`, message, name)
	}
}

func TestALoopOverATagCanSpawn(t *testing.T) {
	g := newGame()
	nests := tags.Named(g, "nest")
	nests.Add(g.Spawn())
	nests.Add(g.Spawn(Position{}))
	for range join.New0(g, join.Tagged(nests)).All() {
		g.Spawn(Position{})
	}
	assert.Equal(t, 4, g.Len())
}
