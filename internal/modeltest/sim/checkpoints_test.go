package sim

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/snapshot"
)

// A restore gives exactly the state of the checkpoint, down to the bytes of a save.

// A moment is a state of the server, as the model and as a save.
type moment struct {
	model *model
	file  []byte
}

func (s *sim) now() moment { return moment{s.model.clone(), s.save()} }

type checkpoints struct {
	*sim
	ring *snapshot.Checkpoints
	// taken has one moment for a tick. After a Take that failed, the tick may hold that one too.
	taken map[uint64][]moment
}

func init() {
	register(func(s *sim) {
		c := &checkpoints{sim: s}
		s.started = append(s.started, c.open)
		s.jumped = append(s.jumped, c.follow)
		s.actions = append(s.actions, action{"take a checkpoint", 6, c.take}, action{"restore", 2, c.restore}, action{"branch", 1, c.branch})
	})
}

func (c *checkpoints) open() {
	c.ring, c.taken = snapshot.NewCheckpoints(c.server.Group, 3), map[uint64][]moment{}
}

func (c *checkpoints) follow(how jump) {
	switch how {
	case restarted:
		c.open()
	case loaded:
		for tick := range c.taken {
			if err := c.ring.Restore(tick); !errors.Is(err, snapshot.ErrNoCheckpoint) {
				c.failf("after a load, restoring tick %d gave %v", tick, err)
			}
		}
		clear(c.taken)
	}
}

func (c *checkpoints) take() {
	tick := c.model.tick
	if c.survive(c.sometimes(inMarshaler), c.ring.Take) == nil {
		c.taken[tick] = nil
		if !slices.Contains(c.ring.Ticks(), tick) {
			c.failf("after a Take at tick %d the ring holds %v", tick, c.ring.Ticks())
		}
	}
	c.taken[tick] = append(c.taken[tick], c.now())
}

// branch plays a little between two restores, so that one handle names different entities in two futures.
func (c *checkpoints) branch() {
	for _, step := range []func(){c.restore, c.editSome, c.editSome, c.restore} {
		step()
		c.check()
	}
}

func (c *checkpoints) restore() {
	ticks := c.ring.Ticks()
	if len(ticks) == 0 {
		return
	}
	tick := oneOf(c.sim, ticks...)
	c.notef("  to tick %d", tick)
	_ = c.survive(c.sometimes(inWatcher), func() error { return c.ring.Restore(tick) }) // it is whole either way
	clear(c.spawned)
	file, candidates := c.save(), c.taken[tick]
	found := max(0, slices.IndexFunc(candidates, func(m moment) bool { return slices.Equal(m.file, file) }))
	c.jump(restored, candidates[found].model)
	c.compare(c.server, c.model)
	c.expectBytes(candidates[found].file, "a restore")
}
