package group

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/tags"
)

type useRef = store.Ref[store.QueueUse]

// Commands queues changes, for a loop that may not make them itself, and
// applies them later in order. Values are copied, shallowly, when queued.
// Queueing only reads the group, but for Reserve. One Commands belongs to one
// goroutine at a time, and can be used again after Apply.
type Commands struct {
	useRef
	group     *core
	queue     []command
	next      int // the first command not yet applied
	staging   staging
	following bool // it hears of loads and rewinds
}

// NewCommands returns an empty queue for g.
func NewCommands(g *Group) *Commands {
	c := &Commands{group: &g.core}
	c.useRef = store.RefTo(&c.staging.use)
	return c
}

// Len returns how many commands are queued.
func (c *Commands) Len() int { return len(c.queue) - c.next }

// Spawn queues a spawn. The entity gets its handle when it is applied.
func (c *Commands) Spawn(components ...any) {
	var room [8]value
	c.spawn(false, c.group.valuesOf(room[:0], components), nil)
}

// SpawnLocal queues the spawn of a local entity.
func (c *Commands) SpawnLocal(components ...any) {
	var room [8]value
	c.spawn(true, c.group.valuesOf(room[:0], components), nil)
}

// Reserve queues a spawn and returns the entity's handle at once, for use in
// later commands and in values. The entity is not alive until applied. Reserve
// writes the allocator, so only one goroutine may call it at a time.
func (c *Commands) Reserve(components ...any) entity.ID { return c.reserve(false, components) }

// ReserveLocal is Reserve for a local entity.
func (c *Commands) ReserveLocal(components ...any) entity.ID { return c.reserve(true, components) }

// Despawn queues a despawn.
func (c *Commands) Despawn(e entity.ID) {
	c.group.checkMortal(e)
	c.staging.use.Despawns = true
	c.add(command{verb: despawn, entity: e})
}

// Tag queues adding e to a tag.
func (c *Commands) Tag(e entity.ID, s *tags.Set) { c.tag(e, c.group.ownTag(s), true) }

// Untag queues removing e from a tag.
func (c *Commands) Untag(e entity.ID, s *tags.Set) { c.tag(e, c.group.ownTag(s), false) }

// Do queues a call, which finds the commands before it applied and may change the group
// directly. The handles that it holds cannot be seen, so a load cancels it, and so does
// a rollback of changes that came before it.
func (c *Commands) Do(call func()) {
	c.add(command{verb: callProgram, call: call, version: c.group.Version})
}

// QueueSet queues a [Set].
func QueueSet[T any](c *Commands, e entity.ID, v T) {
	c.edit(e, []value{{component: componentOf[T](c.group)}}, address(&v), nil)
}

// QueueRemove queues a [Remove].
func QueueRemove[T any](c *Commands, e entity.ID) {
	c.edit(e, nil, nil, []*store.Component{componentOf[T](c.group)})
}

// Apply makes the queued changes in order and empties the queue. It returns how
// many commands it skipped: their entity was not alive, or they held a handle that
// a load or a rollback has since voided.
func (c *Commands) Apply() (skipped int) {
	for c.next < len(c.queue) {
		c.next++ // first, so that a command which panics is not run again
		if !c.run(c.queue[c.next-1]) {
			skipped++
		}
	}
	c.reset()
	return skipped
}

// Discard empties the queue without applying it. Reserved handles stay dead.
func (c *Commands) Discard() {
	for _, cmd := range slices.Backward(c.queue[c.next:]) {
		if cmd.verb == spawnReserved && cmd.entity.Generation() != 0 {
			c.group.Entities.Recycle(cmd.entity)
		}
	}
	c.reset()
}

func (c *Commands) reserve(local bool, components []any) entity.ID {
	if store.Checked {
		c.group.Use(store.Access{Allocator: true, Write: true})
	}
	var room [8]value
	values := c.group.valuesOf(room[:0], components)
	e := c.group.reserve(local)
	c.spawnReserved(e, values, nil)
	return e
}
