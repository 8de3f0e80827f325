package snapshot

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/rollback"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// ErrNoCheckpoint means that [Checkpoints] holds nothing for the tick.
var ErrNoCheckpoint = errors.New("no checkpoint at that tick")

// Checkpoints keeps deep copies of the last few states of a group, one for each
// tick. Taking and restoring need the group to themselves.
//
// A checkpoint covers the shared entities with their handles, row order,
// components and tags, the declared resources, the tick and the events in
// flight. It leaves out local entities, transient types and undeclared
// resources. A [Load] voids all earlier checkpoints.
type Checkpoints struct {
	restorer *rollback.Restorer
	group    *store.Group
	images   []*rollback.Image // oldest first; those from held on are spare
	held     int
	// past counts the held images that the group has come through. The others are
	// of a future that a Restore has left.
	past int
	era  era
}

// era changes when the group's shared state is replaced from outside.
type era struct {
	epoch   uint64
	replica bool
}

// NewCheckpoints returns a ring that holds the last n checkpoints of g.
func NewCheckpoints(g *group.Group, n int) *Checkpoints {
	if n < 1 {
		panic(fmt.Sprintf("snapshot: a ring of %d checkpoints would hold nothing; pass 1 or more", n))
	}
	c := &Checkpoints{restorer: rollback.NewRestorer(store.Open(g)), group: store.Open(g), images: make([]*rollback.Image, n)}
	for i := range c.images {
		c.images[i] = new(rollback.Image)
	}
	return c
}

// Take records the state under the group's tick. It replaces any checkpoint at
// that tick and those of a future that Restore has left, or else the oldest if
// the ring is full. It fails, with [ErrValue], only if a value's own marshaler does
// or a variant's case is not declared. Then, or if the marshaler panics, there is no
// checkpoint at this tick.
func (c *Checkpoints) Take() error {
	g := c.group
	g.RefuseInWatcher("snapshot", "take a checkpoint")
	c.forgetOtherEras()
	for c.past > 0 && c.images[c.past-1].Tick() >= g.Tick {
		c.past--
	}
	if c.past == len(c.images) {
		oldest := c.images[0]
		c.past = copy(c.images, c.images[1:])
		c.images[c.past] = oldest
	}
	c.held = c.past
	if err := c.images[c.past].Take(g); err != nil {
		return explainCopying(err)
	}
	c.past++
	c.held++
	return nil
}

// Restore puts the group back to the checkpoint of a tick, or returns
// [ErrNoCheckpoint] and changes nothing. Later checkpoints can still be restored
// until the next Take. An entity that was alive throughout keeps its transient
// components and tags, and one that is brought back has none.
//
// Queries, indexes, logs, watchers and delta sources see what differs as
// ordinary changes. Whatever watchers then do to the state that a checkpoint
// covers is dropped, so that the result is exact.
func (c *Checkpoints) Restore(tick uint64) error {
	c.group.RefuseOverwrite("snapshot", "restore a checkpoint", true)
	i, err := c.find(tick)
	if err != nil {
		return err
	}
	fork := c.images[min(i, c.past-1)]
	c.past = i + 1
	c.restorer.Restore(c.images[i], fork)
	return nil
}

// find returns the position of a held image.
func (c *Checkpoints) find(tick uint64) (int, error) {
	c.forgetOtherEras()
	i := slices.IndexFunc(c.images[:c.held], func(im *rollback.Image) bool { return im.Tick() == tick })
	switch {
	case c.held == 0:
		return 0, public(failf(ErrNoCheckpoint, "no checkpoint at tick %d: none was taken, or a load or a failed marshaler has voided them", tick))
	case i < 0:
		return 0, public(failf(ErrNoCheckpoint, "no checkpoint at tick %d: the %d held are from tick %d to %d",
			tick, c.held, c.images[0].Tick(), c.images[c.held-1].Tick()))
	}
	return i, nil
}

// Ticks returns the ticks that can be restored, oldest first.
func (c *Checkpoints) Ticks() []uint64 {
	c.forgetOtherEras()
	ticks := make([]uint64, c.held)
	for i := range ticks {
		ticks[i] = c.images[i].Tick()
	}
	return ticks
}

func (c *Checkpoints) forgetOtherEras() {
	g := c.group
	now := era{g.Timeline.Epoch(), g.Replica}
	if now != c.era || slices.ContainsFunc(c.images[:c.held], (*rollback.Image).Spoiled) {
		c.era, c.held, c.past = now, 0, 0
	}
}

func explainCopying(err error) error {
	if failed, ok := errors.AsType[*rollback.CopyError](err); ok {
		err = savefile.Locate(failed.Definition.Role.String(), failed.Definition.Name, nil, kindError{failed.Err, ErrValue})
	}
	return public(err)
}
