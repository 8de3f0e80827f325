package donburi

import (
	"errors"

	"github.com/yohamta/donburi"

	w "github.com/orrery/orrery/bench/internal/workload"
)

type crowd struct {
	world    donburi.World
	entities []donburi.Entity
}

func newCrowd(n int) *crowd { return &crowd{donburi.NewWorld(), make([]donburi.Entity, n)} }

func (c *crowd) spawn() {
	v := w.Sample[w.Body]()
	for i := range c.entities {
		c.entities[i] = c.world.Create(position, velocity)
		entry := c.world.Entry(c.entities[i])
		position.SetValue(entry, v.Position)
		velocity.SetValue(entry, v.Velocity)
	}
}

func (c *crowd) despawn() {
	for _, e := range c.entities {
		c.world.Remove(e)
	}
}

func present[B any](c *crowd) func(int) error {
	return func(int) error {
		return errors.Join(
			w.Expect("entities", c.world.Len(), len(c.entities)),
			w.AllSampled[B](c.entities, valueOf(c.world, velocity), valueOf(c.world, motion), nil))
	}
}

func spawning(n int) w.Case {
	c := newCrowd(n)
	return w.Case{Prepare: c.despawn, Run: c.spawn, Check: present[w.Body](c)}
}

func spawnSoldiers(n int) w.Case {
	c, v := newCrowd(n), w.Sample[w.Soldier]()
	return w.Case{Prepare: c.despawn, Check: present[w.Soldier](c), Run: func() {
		for i := range c.entities {
			c.entities[i] = c.world.Create(place, stats, health, heading, goal, motion)
			entry := c.world.Entry(c.entities[i])
			place.SetValue(entry, v.Place)
			stats.SetValue(entry, v.Stats)
			health.SetValue(entry, v.Health)
			heading.SetValue(entry, v.Heading)
			goal.SetValue(entry, v.Goal)
			motion.SetValue(entry, v.Motion)
		}
	}}
}

func despawning(n int) w.Case {
	c := newCrowd(n)
	return w.Case{Prepare: c.spawn, Run: c.despawn, Check: func(int) error { return w.Expect("entities", c.world.Len(), 0) }}
}

func toggling(n int) w.Case {
	world, toggled := donburi.NewWorld(), 0
	entities, moving := world.CreateMany(n, position), queryOf(velocity)
	return w.Case{
		Run: func() {
			for _, e := range entities {
				donburi.Add(world.Entry(e), velocity, new(w.Unit))
			}
			toggled += moving.Count(world)
			for _, e := range entities {
				world.Entry(e).RemoveComponent(velocity)
			}
		},
		Check: func(runs int) error { return w.Expect("components added", toggled, runs*n) },
	}
}
