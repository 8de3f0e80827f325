package donburi

import (
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/filter"

	w "github.com/orrery/orrery/bench/internal/workload"
)

func move(world donburi.World, query *donburi.Query) {
	for entry := range query.Iter(world) {
		pos, vel := position.Get(entry), velocity.Get(entry)
		pos.X += vel.X
		pos.Y += vel.Y
	}
}

func queryRows(n int) w.Case {
	c, query := newCrowd(n), queryOf(position, velocity)
	c.spawn()
	return w.Case{Run: func() { move(c.world, query) }, Check: w.AllTravelled(c.entities, valueOf(c.world, position))}
}

func getShuffled(n int) w.Case {
	c, total := newCrowd(n), 0.0
	c.spawn()
	entities := w.Shuffled(c.entities)
	return w.Case{
		Run: func() {
			sum := 0.0
			for _, e := range entities {
				sum += velocity.Get(c.world.Entry(e)).X
			}
			total += sum
		},
		Check: func(runs int) error { return w.Expect("sum", total, float64(runs*n)) },
	}
}

func fleet(n, elements int) (donburi.World, func(int) error) {
	world := donburi.NewWorld()
	ships := world.CreateMany(n, position, velocity, goal, stats, health, heading, c0, c1)
	for i, e := range ships {
		entry, s := world.Entry(e), w.NewShip(i)
		velocity.SetValue(entry, s.Velocity)
		goal.SetValue(entry, s.Goal)
		stats.SetValue(entry, s.Stats)
		health.SetValue(entry, s.Health)
		c0.SetValue(entry, s.Thrust)
		c1.SetValue(entry, s.Current)
	}
	return world, w.AllFlew(ships, elements, valueOf(world, position), valueOf(world, heading), valueOf(world, health))
}

func flyThree(n int) w.Case {
	world, check := fleet(n, 3)
	query := queryOf(position, velocity, goal)
	return w.Case{Check: check, Run: func() {
		for entry := range query.Iter(world) {
			pos, vel := position.Get(entry), velocity.Get(entry)
			windX, windY := w.Wind(pos)
			x, y := w.Seek(pos, vel, goal.Get(entry))
			w.Accelerate(vel, x+windX, y+windY, w.TopSpeed)
			w.Advance(pos, vel)
		}
	}}
}

func flySix(n int) w.Case {
	world, check := fleet(n, 6)
	query := queryOf(position, velocity, heading, health, goal, stats)
	return w.Case{Check: check, Run: func() {
		for entry := range query.Iter(world) {
			pos, vel, goal, stats := position.Get(entry), velocity.Get(entry), goal.Get(entry), stats.Get(entry)
			windX, windY := w.Wind(pos)
			x, y := w.Seek(pos, vel, goal)
			w.Turn(heading.Get(entry), goal, stats)
			w.Heal(health.Get(entry), stats)
			w.Accelerate(vel, x+windX, y+windY, stats.TopSpeed)
			w.Advance(pos, vel)
		}
	}}
}

func flyEight(n int) w.Case {
	world, check := fleet(n, 8)
	query := queryOf(position, velocity, heading, health, goal, stats, c0, c1)
	return w.Case{Check: check, Run: func() {
		for entry := range query.Iter(world) {
			pos, vel, goal, stats := position.Get(entry), velocity.Get(entry), goal.Get(entry), stats.Get(entry)
			thrust, current := c0.Get(entry), c1.Get(entry)
			windX, windY := w.Wind(pos)
			x, y := w.Seek(pos, vel, goal)
			x, y = x+thrust.X+current.X, y+thrust.Y+current.Y
			w.Turn(heading.Get(entry), goal, stats)
			w.Heal(health.Get(entry), stats)
			w.Accelerate(vel, x+windX, y+windY, stats.TopSpeed)
			w.Advance(pos, vel)
		}
	}}
}

func transformByKey(n int) w.Case {
	world, forest := donburi.NewWorld(), w.NewForest(n)
	nodes := append(world.CreateMany(forest.Roots, local, global), world.CreateMany(n-forest.Roots, local, global, parent)...)
	for i, e := range nodes {
		entry := world.Entry(e)
		local.SetValue(entry, forest.Locals[i])
		if i < forest.Roots {
			global.SetValue(entry, forest.Global(i))
		} else {
			parent.SetValue(entry, nodes[forest.Parents[i]])
		}
	}
	query := queryOf(global, local, parent)
	return w.Case{
		Run: func() {
			for entry := range query.Iter(world) {
				w.Compose(global.Get(entry), global.Get(world.Entry(*parent.Get(entry))), local.Get(entry))
			}
		},
		Check: func(int) error { return w.ExpectEach("transform", nodes, valueOf(world, global), forest.Global) },
	}
}

func frame(n int) w.Case {
	world, scene, entities := donburi.NewWorld(), w.NewFrame(n), make([]donburi.Entity, n)
	for i, set := range scene.Sets {
		entities[i] = world.Create(append(w.Pick(extras, set), position, velocity)...)
		velocity.SetValue(world.Entry(entities[i]), w.Unit)
	}
	var queries []*donburi.Query
	for _, q := range scene.Queries {
		with := filter.Contains(append(w.Pick(extras, q.With), position, velocity)...)
		queries = append(queries, donburi.NewQuery(filter.And(with, filter.Not(filter.Contains(w.Pick(extras, q.Without)...)))))
	}
	gain := func(i int) { world.Entry(entities[i]).AddComponent(c0) }
	lose := func(i int) { world.Entry(entities[i]).RemoveComponent(c0) }
	return w.Case{
		Run: func() {
			scene.Churn(gain, lose)
			for _, query := range queries {
				move(world, query)
			}
		},
		Check: func(int) error {
			return scene.Check(func(i int) w.Position { return valueOf(world, position)(entities[i]) })
		},
	}
}
