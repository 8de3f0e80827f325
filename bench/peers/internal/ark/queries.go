package ark

import (
	"github.com/mlange-42/ark/ecs"

	w "github.com/orrery/orrery/bench/internal/workload"
)

type movers = ecs.Filter2[w.Position, w.Velocity]

func newMovers(world *ecs.World) *movers { return ecs.NewFilter2[w.Position, w.Velocity](world) }

func moveRows(filter *movers) {
	query := filter.Query()
	for query.Next() {
		pos, vel := query.Get()
		pos.X += vel.X
		pos.Y += vel.Y
	}
}

func moveTables(filter *movers) {
	query := filter.Query()
	for query.NextTable() {
		pos, vel := query.GetColumns()
		for i := range pos {
			pos[i].X += vel[i].X
			pos[i].Y += vel[i].Y
		}
	}
}

func movingIn(world *ecs.World, entities []ecs.Entity, move func(*movers)) w.Case {
	filter := newMovers(world).Register()
	return w.Case{Run: func() { move(filter) }, Check: allTravelled(world, entities)}
}

func moving(n int, move func(*movers)) w.Case {
	world := ecs.NewWorld()
	return movingIn(world, spawnMovers(world, n, 0), move)
}

func queryManyTables(n int) w.Case {
	world := ecs.NewWorld()
	var entities []ecs.Entity
	for set := range 32 {
		entities = append(entities, spawnMovers(world, (n+31-set)/32, set)...)
	}
	return movingIn(world, entities, moveRows)
}

func queryOtherTables(n int) w.Case {
	world := ecs.NewWorld()
	for set := range 256 {
		spawnWith(world, 4, set)
	}
	return movingIn(world, spawnMovers(world, n, 0), moveRows)
}

func queryOne(n int) w.Case {
	world := ecs.NewWorld()
	entities, filter := spawnWith(world, n, 0), ecs.NewFilter1[w.Position](world).Register()
	return w.Case{Check: allTravelled(world, entities), Run: func() {
		query := filter.Query()
		for query.Next() {
			pos := query.Get()
			pos.X++
			pos.Y += 2
		}
	}}
}

// spawnPushed spawns entities with that many extras, which add up to Unit.
func spawnPushed(world *ecs.World, n, extras int) []ecs.Entity {
	entities := spawnWith(world, n, 1<<extras-1)
	fill(world, entities, w.C0{X: 1})
	fill(world, entities, w.C1{Y: 1})
	return fill(world, entities, w.C2{Y: 1})
}

func queryFour(n int) w.Case {
	world := ecs.NewWorld()
	entities, filter := spawnPushed(world, n, 3), ecs.NewFilter4[w.Position, w.C0, w.C1, w.C2](world).Register()
	return w.Case{Check: allTravelled(world, entities), Run: func() {
		query := filter.Query()
		for query.Next() {
			pos, a, b, c := query.Get()
			pos.X += a.X + b.X + c.X
			pos.Y += a.Y + b.Y + c.Y
		}
	}}
}

func queryEight(n int) w.Case {
	world := ecs.NewWorld()
	entities := spawnPushed(world, n, 7)
	filter := ecs.NewFilter8[w.Position, w.C0, w.C1, w.C2, w.C3, w.C4, w.C5, w.C6](world).Register()
	return w.Case{Check: allTravelled(world, entities), Run: func() {
		query := filter.Query()
		for query.Next() {
			pos, a, b, c, d, e, f, h := query.Get()
			pos.X += a.X + b.X + c.X + d.X + e.X + f.X + h.X
			pos.Y += a.Y + b.Y + c.Y + d.Y + e.Y + f.Y + h.Y
		}
	}}
}

func querySteering(n int) w.Case {
	world := ecs.NewWorld()
	entities, filter := spawnMovers(world, n, 1), ecs.NewFilter3[w.Position, w.Velocity, w.C0](world).Register()
	return w.Case{Check: allTravelled(world, entities), Run: func() {
		query := filter.Query()
		for query.Next() {
			pos, vel, force := query.Get()
			w.Accelerate(vel, force.X, force.Y, w.TopSpeed)
			w.Advance(pos, vel)
		}
	}}
}

// queryUntagged marks entities with an empty component, as Ark has no tags apart from its tables.
func queryUntagged(n int) w.Case {
	type asleep struct{}
	world := ecs.NewWorld()
	entities, sleepers := w.Shuffled(spawnMovers(world, n, 0)), ecs.NewMap[asleep](world)
	for _, e := range entities[:n/10] {
		sleepers.Add(e, &asleep{})
	}
	filter := newMovers(world).Without(ecs.C[asleep]()).Register()
	return w.Case{Run: func() { moveRows(filter) }, Check: allTravelled(world, entities[n/10:])}
}

func getShuffled(n int) w.Case {
	world, total := ecs.NewWorld(), 0.0
	entities, velocities := w.Shuffled(spawnMovers(world, n, 0)), ecs.NewMap[w.Velocity](world)
	return w.Case{
		Run: func() {
			sum := 0.0
			for _, e := range entities {
				sum += velocities.Get(e).X
			}
			total += sum
		},
		Check: func(runs int) error { return w.Expect("sum", total, float64(runs*n)) },
	}
}
