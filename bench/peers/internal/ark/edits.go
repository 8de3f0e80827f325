package ark

import (
	"errors"

	"github.com/mlange-42/ark/ecs"

	w "github.com/orrery/orrery/bench/internal/workload"
)

// crowd is entities with the components of the bundle B.
type crowd[B any] struct {
	world             *ecs.World
	all               *ecs.Filter0
	entities          []ecs.Entity
	value             B
	spawn, spawnBatch func()
}

func newCrowd[B any](n int) *crowd[B] {
	world := ecs.NewWorld()
	return &crowd[B]{world: world, all: ecs.NewFilter0(world).Register(), entities: make([]ecs.Entity, n), value: w.Sample[B]()}
}

func bodies(n int) *crowd[w.Body] {
	c := newCrowd[w.Body](n)
	mapper, v := ecs.NewMap2[w.Position, w.Velocity](c.world), &c.value
	c.spawn = func() {
		for i := range c.entities {
			c.entities[i] = mapper.NewEntity(&v.Position, &v.Velocity)
		}
	}
	c.spawnBatch = func() { mapper.NewBatch(n, &v.Position, &v.Velocity) }
	return c
}

func projectiles(n int) *crowd[w.Projectile] {
	c := newCrowd[w.Projectile](n)
	mapper, v := ecs.NewMap2[w.Place, w.Motion](c.world), &c.value
	c.spawn = func() {
		for i := range c.entities {
			c.entities[i] = mapper.NewEntity(&v.Place, &v.Motion)
		}
	}
	return c
}

func soldiers(n int) *crowd[w.Soldier] {
	c := newCrowd[w.Soldier](n)
	mapper, v := ecs.NewMap6[w.Place, w.Stats, w.Health, w.Heading, w.Goal, w.Motion](c.world), &c.value
	c.spawn = func() {
		for i := range c.entities {
			c.entities[i] = mapper.NewEntity(&v.Place, &v.Stats, &v.Health, &v.Heading, &v.Goal, &v.Motion)
		}
	}
	return c
}

func tens(n int) *crowd[w.Ten] {
	c := newCrowd[w.Ten](n)
	mapper, v := ecs.NewMap10[w.C0, w.C1, w.C2, w.C3, w.C4, w.C5, w.C6, w.C7, w.C8, w.C9](c.world), &c.value
	c.spawn = func() {
		for i := range c.entities {
			c.entities[i] = mapper.NewEntity(&v.C0, &v.C1, &v.C2, &v.C3, &v.C4, &v.C5, &v.C6, &v.C7, &v.C8, &v.C9)
		}
	}
	c.spawnBatch = func() { mapper.NewBatch(n, &v.C0, &v.C1, &v.C2, &v.C3, &v.C4, &v.C5, &v.C6, &v.C7, &v.C8, &v.C9) }
	return c
}

func (c *crowd[B]) despawn() {
	for _, e := range c.entities {
		c.world.RemoveEntity(e)
	}
}

func (c *crowd[B]) despawnBatch() { c.world.RemoveEntities(c.all.Batch(), nil) }

func (c *crowd[B]) living() (entities []ecs.Entity) {
	query := c.all.Query()
	for query.Next() {
		entities = append(entities, query.Entity())
	}
	return entities
}

func (c *crowd[B]) present(int) error {
	living := c.living()
	return errors.Join(
		w.Expect("entities", len(living), len(c.entities)),
		w.AllSampled[B](living, valueOf[w.Velocity](c.world), valueOf[w.Motion](c.world), valueOf[w.C9](c.world)))
}

func (c *crowd[B]) absent(int) error { return w.Expect("entities", len(c.living()), 0) }

func (c *crowd[B]) spawning() w.Case {
	return w.Case{Prepare: c.despawnBatch, Run: c.spawn, Check: c.present}
}

func (c *crowd[B]) batchSpawning() w.Case {
	return w.Case{Prepare: c.despawnBatch, Run: c.spawnBatch, Check: c.present}
}

func (c *crowd[B]) despawning() w.Case {
	return w.Case{Prepare: c.spawn, Run: c.despawn, Check: c.absent}
}

func (c *crowd[B]) batchDespawning() w.Case {
	return w.Case{Prepare: c.spawnBatch, Run: c.despawnBatch, Check: c.absent}
}

func spawnCold(n int) w.Case {
	var c *crowd[w.Body]
	return w.Case{
		Prepare: func() { c = bodies(n) },
		Run:     func() { c.spawn() },
		Check:   func(runs int) error { return c.present(runs) },
	}
}

// toggling needs no count: Ark panics if an entity has what is added, or lacks what is removed.
func toggling(n, extras int) w.Case {
	world := ecs.NewWorld()
	entities, velocities := spawnWith(world, n, extras), ecs.NewMap[w.Velocity](world)
	return w.Case{
		Run: func() {
			for _, e := range entities {
				velocities.Add(e, &w.Unit)
			}
			for _, e := range entities {
				velocities.Remove(e)
			}
		},
		Check: func(int) error {
			return w.ExpectEach("velocity", entities, velocities.Has, func(int) bool { return false })
		},
	}
}

func batchToggling(n, extras int) w.Case {
	world, toggled := ecs.NewWorld(), 0
	spawnWith(world, n, extras)
	velocities := ecs.NewMap[w.Velocity](world)
	resting := ecs.NewFilter1[w.Position](world).Without(ecs.C[w.Velocity]()).Register()
	moving := ecs.NewFilter1[w.Velocity](world).Register()
	return w.Case{
		Run: func() {
			velocities.AddBatch(resting.Batch(), &w.Unit)
			query := moving.Query()
			toggled += query.Count()
			query.Close()
			velocities.RemoveBatch(moving.Batch(), nil)
		},
		Check: func(runs int) error { return w.Expect("components removed", toggled, runs*n) },
	}
}

func creating(int) w.Case {
	types := append([]ecs.Comp{
		ecs.C[w.Position](), ecs.C[w.Velocity](), ecs.C[w.Spot](), ecs.C[w.Label](), ecs.C[w.Drift](),
		ecs.C[w.Stats](), ecs.C[w.Health](), ecs.C[w.Heading](), ecs.C[w.Goal](), ecs.C[w.Local](),
		ecs.C[w.Global](), ecs.C[parent](), ecs.C[w.Place](), ecs.C[w.Motion](),
	}, extras...)
	var world *ecs.World
	return w.Case{
		Run: func() {
			world = ecs.NewWorld()
			for _, c := range types {
				ecs.TypeID(world, c.Type())
			}
		},
		Check: func(int) error { return w.Expect("components", len(ecs.ComponentIDs(world)), len(types)) },
	}
}
