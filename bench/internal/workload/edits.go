package workload

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

var edits = []Workload{
	{"spawn", Standard, 22, spawning[body]},
	{"spawn, 10 components", Standard, 0, spawning[ten]},
	{"spawn into a new group", Standard, 0, spawnCold},
	{"despawn", Standard, 19, despawning[body]},
	{"despawn, 10 components", Standard, 0, despawning[ten]},
	{"add and remove", Standard, 61, func(n int) Case { return toggling(n, nil) }},
	{"add and remove beside 11", Standard, 245, func(n int) Case { return toggling(n, extras) }},
	{"batch spawn", Standard, 13, batchSpawning[body]},
	{"batch spawn, 10 components", Standard, 0, batchSpawning[ten]},
	{"batch despawn", Standard, 5, batchDespawning[body]},
	{"batch despawn, 10 components", Standard, 0, batchDespawning[ten]},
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
	return &crowd[B]{g: g, bundle: group.NewBundle[B](g), entities: make([]entity.ID, n)}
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
	return expect("rows", c.g.World("core").Len(), len(c.entities))
}

func (c *crowd[B]) absent(int) error { return expect("entities", c.g.Len(), 1) }

func spawning[B any](n int) Case {
	c := newCrowd[B](n)
	return Case{Prepare: c.despawn, Run: c.spawn, Check: c.present}
}

func batchSpawning[B any](n int) Case {
	c := newCrowd[B](n)
	return Case{Prepare: c.despawn, Run: c.spawnBatch, Check: c.present}
}

func spawnCold(n int) Case {
	var c *crowd[body]
	return Case{
		Prepare: func() { c = newCrowd[body](n) },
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
	filter := join.With[position]()
	if _, ok := any(c.value).(ten); ok {
		filter = join.With[c0]()
	}
	q := join.New0(c.g, filter)
	return Case{Prepare: c.spawnBatch, Run: func() { join.Despawn(q) }, Check: c.absent}
}

func toggling(n int, others []any) Case {
	g, toggled := inUse(), 0
	entities, velocities := g.SpawnN(n, append([]any{position{}}, others...)...), group.KeyOf[velocity](g)
	return Case{
		Run: func() {
			for _, e := range entities {
				velocities.Set(e, unit)
			}
			for _, e := range entities {
				if velocities.Remove(e) {
					toggled++
				}
			}
		},
		Check: func(runs int) error { return expect("components removed", toggled, runs*n) },
	}
}

func batchToggling(n int, others []any) Case {
	g, toggled := inUse(), 0
	g.SpawnN(n, append([]any{position{}}, others...)...)
	resting, moving := join.New0(g, join.With[position](), join.Without[velocity]()), join.New0(g, join.With[velocity]())
	return Case{
		Run: func() {
			join.Set(resting, unit)
			toggled += join.Remove[velocity](moving)
		},
		Check: func(runs int) error { return expect("components removed", toggled, runs*n) },
	}
}

func creating(int) Case {
	var g *group.Group
	return Case{
		Run:   func() { g = newGroup() },
		Check: func(int) error { return expect("members", len(g.Worlds()), 3) },
	}
}
