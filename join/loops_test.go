package join_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

type labelled = join.Query2[Position, join.Read[Label]]

// waysToLoop call body for each turn of a loop, until it returns false.
var waysToLoop = map[string]func(q *labelled, body func(entity.ID) bool){
	"rows": func(q *labelled, body func(entity.ID) bool) {
		for e := range q.All() {
			if !body(e) {
				break
			}
		}
	},
	"chunks": func(q *labelled, body func(entity.ID) bool) {
		for ids := range q.Chunks() {
			if !body(ids[0]) {
				break
			}
		}
	},
	"pairs": func(q *labelled, body func(entity.ID) bool) {
		for ids := range q.Pairs() {
			if !body(ids[0]) {
				break
			}
		}
	},
}

func TestAStructuralChangeTakesEffectAndStopsTheLoop(t *testing.T) {
	changes := map[string]func(*group.Group, entity.ID){
		"gain":           func(g *group.Group, e entity.ID) { group.Set(g, e, Velocity{}) },
		"foreign loss":   func(g *group.Group, e entity.ID) { group.Remove[Label](g, e) },
		"arrival":        func(g *group.Group, _ entity.ID) { g.Spawn(Position{}, Label{}) },
		"despawn":        func(g *group.Group, e entity.ID) { g.Despawn(e) },
		"flip":           func(g *group.Group, e entity.ID) { tags.Named(g, "hidden").Add(e) },
		"filtered world": func(g *group.Group, e entity.ID) { group.Set(g, e, Health{}) },
	}
	for way, loop := range waysToLoop {
		for name, change := range changes {
			for _, goesOn := range []bool{true, false} {
				g := newGame()
				g.SpawnN(3, Position{}, Label{})
				g.Spawn(Position{}, Velocity{}, Label{})
				q := join.New2[Position, join.Read[Label]](g, join.Untagged(tags.Named(g, "hidden")), join.Without[Health]())
				before, turns := idsOf(q.All()), 0
				message := panicOf(func() { loop(q, func(e entity.ID) bool { turns++; change(g, e); return goesOn }) })
				if goesOn {
					assert.Contains(t, message, "group.Commands", "%s, %s", way, name)
				} else {
					assert.Empty(t, message, "%s, %s", way, name)
				}
				assert.Equal(t, 1, turns, "%s, %s", way, name)
				assert.NotEqual(t, before, idsOf(q.All()), "%s, %s", way, name)
			}
		}
	}
}

func TestChangesThatAQueryDoesNotUseAreLegal(t *testing.T) {
	for way, loop := range waysToLoop {
		g := newGame()
		g.SpawnN(2, Position{}, Label{})
		g.Spawn(Position{}, Velocity{}, Label{})
		turns := 0
		loop(join.New2[Position, join.Read[Label]](g), func(e entity.ID) bool {
			turns++
			g.Despawn(g.Spawn(Health{}))
			tags.Named(g, "seen").Add(e)
			group.Set(g, e, Label{"a value"})
			group.Remove[sword](g, e)
			return true
		})
		assert.Equal(t, map[string]int{"rows": 3, "chunks": 2, "pairs": 3}[way], turns)
	}
}

func TestABirthStopsALoopOverEveryEntity(t *testing.T) {
	g := newGame()
	g.SpawnN(2)
	assert.Contains(t, panicOf(func() {
		for range join.New0(g).All() {
			g.Spawn()
		}
	}), "living entities")
	assert.Equal(t, 3, g.Len())
}

func TestLeavingNestedLoopsLeavesNothingLocked(t *testing.T) {
	g := newGame()
	g.SpawnN(3, Position{}, Label{})
	q := join.New2[Position, join.Read[Label]](g, join.Changed[Label]())
	for i := range 1000 {
		panicOf(func() {
		outer:
			for range q.All() {
				for range q.Chunks() {
					switch i % 3 {
					case 0:
						break outer
					case 1:
						return
					default:
						panic("out")
					}
				}
			}
		})
	}
	g.Spawn(Position{}, Label{})
	require.Len(t, idsOf(q.All()), 4)
}

func TestRunningAQueryAllocatesNothingOnceWarm(t *testing.T) {
	g := newGame()
	units, rare, half := g.SpawnN(4200, Position{}, Velocity{}), tags.Named(g, "rare"), tags.Named(g, "half")
	for i := range units {
		e := units[i*11%len(units)]
		if group.Set(g, e, Label{}); i%2 == 0 {
			half.Add(e)
		}
	}
	rare.Add(units[9])
	for name, filters := range map[string][]join.Filter{
		"no filter": nil,
		"half":      {join.Tagged(half)},
		"rare":      {join.Tagged(rare)},
		"changed":   {join.Changed[Position](), join.Changed[Label]()},
		"where":     {join.Where(func(Label) bool { return true })},
		"ordered":   {join.Tagged(half), join.ByHandle()},
	} {
		checkAllocations(t, name, g, units[0], join.New2[Position, join.Read[Velocity]](g, filters...))
		checkAllocations(t, name+", joined", g, units[0], join.New2[Position, join.Maybe[Label]](g, filters...))
	}
}

func checkAllocations[B any](t *testing.T, name string, g *group.Group, e entity.ID, q *join.Query2[Position, B]) {
	for way, run := range map[string]func(){
		"rows": func() {
			for _, row := range q.All() {
				pos, _ := row.Get()
				pos.X++
			}
		},
		"chunks": func() {
			for range q.Chunks() {
			}
		},
		"break": func() {
			for range q.All() {
				break
			}
		},
		"pairs": func() {
			for range q.Pairs() {
				break
			}
		},
		"one":  func() { q.Count(); q.Single(); q.Lookup(e) },
		"edit": func() { join.Set(q, Velocity{}); join.Set(q, Position{}); join.Remove[Health](q) },
	} {
		frame := func() {
			group.Remove[Label](g, e)
			group.Set(g, e, Label{})
			group.Mut[Position](g, e)
			run()
		}
		frame()
		frame()
		assert.Zero(t, testing.AllocsPerRun(4, frame), "%s, %s", name, way)
	}
}
