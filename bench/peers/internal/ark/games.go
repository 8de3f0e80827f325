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

// transformByKey keeps the parent's handle in a component. Ark's relations make a
// table for each parent, which is slower for so many.
func transformByKey(n int) w.Case {
	world, forest, nodes := ecs.NewWorld(), w.NewForest(n), make([]ecs.Entity, n)
	roots, children := ecs.NewMap2[w.Local, w.Global](world), ecs.NewMap3[w.Local, w.Global, parent](world)
	for i := range nodes {
		if i < forest.Roots {
			nodes[i] = roots.NewEntity(new(forest.Local(i)), new(forest.Global(i)))
		} else {
			nodes[i] = children.NewEntity(new(forest.Local(i)), &w.Global{}, &parent{nodes[forest.Parents[i]]})
		}
	}
	filter, globals := ecs.NewFilter3[w.Global, w.Local, parent](world).Register(), ecs.NewMap[w.Global](world)
	return w.Case{
		Run: func() {
			query := filter.Query()
			for query.Next() {
				global, local, parent := query.Get()
				w.Compose(global, globals.Get(parent.Entity), local)
			}
		},
		Check: func(int) error { return w.ExpectEach("transform", nodes, valueOf[w.Global](world), forest.Global) },
	}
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
