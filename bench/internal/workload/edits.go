package workload

import (
	"errors"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

var edits = []Workload{
	{"spawn", Standard, 22, spawning[Body]},
	{"spawn, 2 components of 48 bytes", Standard, 0, spawning[Projectile]},
	{"spawn, 6 components of 160 bytes", Standard, 0, spawning[Soldier]},
	{"spawn with no bundle", Standard, 0, spawnWithNoBundle},
	{"spawn, 10 components", Standard, 0, spawning[Ten]},
	{"spawn into a new group", Standard, 0, spawnCold},
	{"despawn", Standard, 19, despawning[Body]},
	{"despawn, 10 components", Standard, 0, despawning[Ten]},
	{"add and remove", Standard, 61, func(n int) Case { return toggling(n, nil) }},
	{"add and remove beside 11", Standard, 245, func(n int) Case { return toggling(n, extras) }},
	{"batch spawn", Standard, 13, batchSpawning[Body]},
	{"batch spawn, 10 components", Standard, 0, batchSpawning[Ten]},
	{"batch despawn", Standard, 5, batchDespawning[Body]},
	{"batch despawn, 10 components", Standard, 0, batchDespawning[Ten]},
	{"batch add and remove", Standard, 16, func(n int) Case { return batchToggling(n, nil) }},
	{"batch add and remove beside 11", Standard, 0, func(n int) Case { return batchToggling(n, extras) }},
	{"new group", 1, 0, creating},
}

// crowd is n entities of one bundle, in a group that has one more.
type crowd[B any] struct {
	g        *group.Group
	bundle   *group.Bundle[B]
	entities []entity.ID
	value    B
}

func newCrowd[B any](n int) *crowd[B] {
	g := inUse()
	return &crowd[B]{g: g, bundle: group.NewBundle[B](g), entities: make([]entity.ID, n), value: Sample[B]()}
}

func (c *crowd[B]) spawn() {
	for i := range c.entities {
		c.entities[i] = c.bundle.Spawn(c.value)
	}
}

func (c *crowd[B]) spawnBatch() { c.bundle.SpawnInto(c.entities, c.value) }

func (c *crowd[B]) despawn() {
	for _, e := range c.entities {
		c.g.Despawn(e)
	}
}

func (c *crowd[B]) present(int) error {
	return errors.Join(
		Expect("rows", c.g.World("core").Len(), len(c.entities)),
		AllSampled[B](c.entities, valueOf[Velocity](c.g), valueOf[Motion](c.g), valueOf[C9](c.g)))
}

func (c *crowd[B]) absent(int) error { return Expect("entities", c.g.Len(), 1) }

func spawning[B any](n int) Case {
	c := newCrowd[B](n)
	return Case{Prepare: c.despawn, Run: c.spawn, Check: c.present}
}

func spawnWithNoBundle(n int) Case {
	c := newCrowd[Body](n)
	return Case{Prepare: c.despawn, Check: c.present, Run: func() {
		for i := range c.entities {
			c.entities[i] = c.g.Spawn(c.value.Position, c.value.Velocity)
		}
	}}
}

func batchSpawning[B any](n int) Case {
	c := newCrowd[B](n)
	return Case{Prepare: c.despawn, Run: c.spawnBatch, Check: c.present}
}

func spawnCold(n int) Case {
	var c *crowd[Body]
	return Case{
		Prepare: func() { c = newCrowd[Body](n) },
		Run:     func() { c.spawn() },
		Check:   func(runs int) error { return c.present(runs) },
	}
}

func despawning[B any](n int) Case {
	c := newCrowd[B](n)
	return Case{Prepare: c.spawnBatch, Run: c.despawn, Check: c.absent}
}

func batchDespawning[B any](n int) Case {
	c := newCrowd[B](n)
	filter := join.With[Position]()
	if _, ok := any(c.value).(Ten); ok {
		filter = join.With[C0]()
	}
	q := join.New0(c.g, filter)
	return Case{Prepare: c.spawnBatch, Run: func() { join.Despawn(q) }, Check: c.absent}
}

func toggling(n int, others []any) Case {
	g, toggled := inUse(), 0
	entities, velocities := g.SpawnN(n, append([]any{Position{}}, others...)...), group.KeyOf[Velocity](g)
	return Case{
		Run: func() {
			for _, e := range entities {
				velocities.Set(e, Unit)
			}
			for _, e := range entities {
				if velocities.Remove(e) {
					toggled++
				}
			}
		},
		Check: func(runs int) error { return Expect("components removed", toggled, runs*n) },
	}
}

func batchToggling(n int, others []any) Case {
	g, toggled := inUse(), 0
	g.SpawnN(n, append([]any{Position{}}, others...)...)
	resting, moving := join.New0(g, join.With[Position](), join.Without[Velocity]()), join.New0(g, join.With[Velocity]())
	return Case{
		Run: func() {
			join.Set(resting, Unit)
			toggled += join.Remove[Velocity](moving)
		},
		Check: func(runs int) error { return Expect("components removed", toggled, runs*n) },
	}
}

func creating(int) Case {
	var g *group.Group
	return Case{
		Run:   func() { g = newGroup() },
		Check: func(int) error { return Expect("members", len(g.Worlds()), 3) },
	}
}
