package ark

import (
	"github.com/mlange-42/ark/ecs"

	w "github.com/orrery/orrery/bench/internal/workload"
)

func fleet(n, elements int) (*ecs.World, func(int) error) {
	world, ships := ecs.NewWorld(), make([]ecs.Entity, n)
	mapper := ecs.NewMap8[w.Position, w.Velocity, w.Goal, w.Stats, w.Health, w.Heading, w.C0, w.C1](world)
	for i := range ships {
		s := w.NewShip(i)
		ships[i] = mapper.NewEntity(&s.Position, &s.Velocity, &s.Goal, &s.Stats, &s.Health, &s.Heading, &s.Thrust, &s.Current)
	}
	return world, w.AllFlew(ships, elements, valueOf[w.Position](world), valueOf[w.Heading](world), valueOf[w.Health](world))
}

func flyThree(n int) w.Case {
	world, check := fleet(n, 3)
	filter := ecs.NewFilter3[w.Position, w.Velocity, w.Goal](world).Register()
	return w.Case{Check: check, Run: func() {
		query := filter.Query()
		for query.Next() {
			pos, vel, goal := query.Get()
			windX, windY := w.Wind(pos)
			x, y := w.Seek(pos, vel, goal)
			w.Accelerate(vel, x+windX, y+windY, w.TopSpeed)
			w.Advance(pos, vel)
		}
	}}
}

func flySix(n int) w.Case {
	world, check := fleet(n, 6)
	filter := ecs.NewFilter6[w.Position, w.Velocity, w.Heading, w.Health, w.Goal, w.Stats](world).Register()
	return w.Case{Check: check, Run: func() {
		query := filter.Query()
		for query.Next() {
			pos, vel, heading, health, goal, stats := query.Get()
			windX, windY := w.Wind(pos)
			x, y := w.Seek(pos, vel, goal)
			w.Turn(heading, goal, stats)
			w.Heal(health, stats)
			w.Accelerate(vel, x+windX, y+windY, stats.TopSpeed)
			w.Advance(pos, vel)
		}
	}}
}

func flyEight(n int) w.Case {
	world, check := fleet(n, 8)
	filter := ecs.NewFilter8[w.Position, w.Velocity, w.Heading, w.Health, w.Goal, w.Stats, w.C0, w.C1](world).Register()
	return w.Case{Check: check, Run: func() {
		query := filter.Query()
		for query.Next() {
			pos, vel, heading, health, goal, stats, thrust, current := query.Get()
			windX, windY := w.Wind(pos)
			x, y := w.Seek(pos, vel, goal)
			x, y = x+thrust.X+current.X, y+thrust.Y+current.Y
			w.Turn(heading, goal, stats)
			w.Heal(health, stats)
			w.Accelerate(vel, x+windX, y+windY, stats.TopSpeed)
			w.Advance(pos, vel)
		}
	}}
}

type parent struct{ Entity ecs.Entity }

// scene keeps each parent's handle in a component, as Ark's relations make a table for
// each parent. Its rows are in the order of the levels, so one pass goes parents first.
type scene struct {
	*w.Forest
	world *ecs.World
	nodes []ecs.Entity
}

func newScene(n int) *scene {
	world, forest, nodes := ecs.NewWorld(), w.NewForest(n), make([]ecs.Entity, n)
	roots, children := ecs.NewMap2[w.Local, w.Global](world), ecs.NewMap3[w.Local, w.Global, parent](world)
	for i := range nodes {
		if i < forest.Roots {
			nodes[i] = roots.NewEntity(&forest.Locals[i], new(forest.Global(i)))
		} else {
			nodes[i] = children.NewEntity(&forest.Locals[i], &w.Global{}, &parent{nodes[forest.Parents[i]]})
		}
	}
	return &scene{forest, world, nodes}
}

func (s *scene) propagating(change func()) w.Case {
	filter, globals := ecs.NewFilter3[w.Global, w.Local, parent](s.world).Register(), ecs.NewMap[w.Global](s.world)
	return w.Case{
		Run: func() {
			change()
			propagate(filter, globals)
		},
		Check: func(int) error { return w.ExpectEach("transform", s.nodes, valueOf[w.Global](s.world), s.Global) },
	}
}

func propagate(filter *ecs.Filter3[w.Global, w.Local, parent], globals *ecs.Map[w.Global]) {
	query := filter.Query()
	for query.Next() {
		global, local, parent := query.Get()
		w.Compose(global, globals.Get(parent.Entity), local)
	}
}

func transform(n int) w.Case { return newScene(n).propagating(func() {}) }

func transformReparented(n int) w.Case {
	s := newScene(n)
	links := ecs.NewMap[parent](s.world)
	relink := func(node int) { links.Get(s.nodes[node]).Entity = s.nodes[s.Parents[node]] }
	return s.propagating(func() { s.Reparent(relink) })
}

// transformNudged goes through every node, as Ark does not track changes.
func transformNudged(n int) w.Case {
	s := newScene(n)
	locals := ecs.NewMap[w.Local](s.world)
	write := func(node int) { *locals.Get(s.nodes[node]) = s.Locals[node] }
	return s.propagating(func() { s.Nudge(write) })
}

func frame(n int, move func(*movers)) w.Case {
	world, scene, entities := ecs.NewWorld(), w.NewFrame(n), make([]ecs.Entity, n)
	for i, set := range scene.Sets {
		entities[i] = spawnWith(world, 1, set, ecs.C[w.Velocity]())[0]
	}
	fill(world, entities, w.Unit)
	var filters []*movers
	for _, q := range scene.Queries {
		filters = append(filters, newMovers(world).With(w.Pick(extras, q.With)...).Without(w.Pick(extras, q.Without)...).Register())
	}
	toggled, position := ecs.NewMap[w.C0](world), valueOf[w.Position](world)
	gain, lose := func(i int) { toggled.Add(entities[i], &w.C0{}) }, func(i int) { toggled.Remove(entities[i]) }
	return w.Case{
		Run: func() {
			scene.Churn(gain, lose)
			for _, filter := range filters {
				move(filter)
			}
		},
		Check: func(int) error { return scene.Check(func(i int) w.Position { return position(entities[i]) }) },
	}
}
