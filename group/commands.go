package group

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/tags"
)

// Commands queues changes, for a loop that may not make them itself, and
// applies them later in order. Values are copied, shallowly, when queued.
// Queueing only reads the group, but for Reserve. One Commands belongs to one
// goroutine at a time, and can be used again after Apply.
type Commands struct {
	group   *core
	queue   []command
	next    int // the first command not yet applied
	staging staging
	moment  store.Moment
}

type verb uint8

const (
	spawnShared verb = iota
	spawnLocal
	spawnReserved
	despawn
	insert
	remove
	tag
	untag
	skip
)

type command struct {
	verb      verb
	entity    entity.ID
	from, to  int32 // its values in staging
	component *store.Component
	tag       *store.Tag
}

// NewCommands returns an empty queue for g.
func NewCommands(g *Group) *Commands { return &Commands{group: &g.core} }

// Len returns how many commands are queued.
func (c *Commands) Len() int { return len(c.queue) - c.next }

// Spawn queues a spawn. The entity gets its handle when it is applied.
func (c *Commands) Spawn(components ...any) {
	c.stageComponents(components)
	c.spawn(false)
}

// SpawnLocal queues the spawn of a local entity.
func (c *Commands) SpawnLocal(components ...any) {
	c.stageComponents(components)
	c.spawn(true)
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
	c.add(command{verb: despawn, entity: e})
}

// Tag queues adding e to a tag.
func (c *Commands) Tag(e entity.ID, s *tags.Set) { c.tag(e, c.group.ownTag(s), true) }

// Untag queues removing e from a tag.
func (c *Commands) Untag(e entity.ID, s *tags.Set) { c.tag(e, c.group.ownTag(s), false) }

// QueueSet queues a [Set].
func QueueSet[T any](c *Commands, e entity.ID, v T) {
	c.stage(componentOf[T](c.group), address(&v))
	c.insert(e)
}

// QueueRemove queues a [Remove].
func QueueRemove[T any](c *Commands, e entity.ID) { c.remove(e, componentOf[T](c.group)) }

// Apply makes the queued changes in order and empties the queue. It returns how
// many commands it skipped because their entity was not alive, or had been
// reserved before a load or a rollback.
func (c *Commands) Apply() (skipped int) { return c.apply() }

// Discard empties the queue without applying it. Reserved handles stay dead.
func (c *Commands) Discard() {
	c.forgetRewound()
	for _, cmd := range slices.Backward(c.queue[c.next:]) {
		if cmd.verb == spawnReserved {
			c.group.Entities.Recycle(cmd.entity)
		}
	}
	c.reset()
}

// stage copies a value for the next command. Typed callers stage values one by
// one, as gathering them in a slice first would move them to the heap.
func (c *Commands) stage(component *store.Component, v unsafe.Pointer) {
	c.group.checkWritable(component)
	c.staging.add(component, v)
}

func (c *Commands) stageAll(values []value) {
	for _, v := range values {
		c.stage(v.component, v.at)
	}
}

// add queues a command with the values staged since the last.
func (c *Commands) add(cmd command) {
	c.forgetRewound()
	if len(c.queue) > 0 {
		cmd.from = c.queue[len(c.queue)-1].to
	}
	cmd.to = int32(len(c.staging.staged))
	c.queue = append(c.queue, cmd)
}

func (c *Commands) spawn(local bool) {
	if local {
		c.add(command{verb: spawnLocal})
	} else {
		c.add(command{verb: spawnShared})
	}
}

func (c *Commands) spawnReserved(e entity.ID) { c.add(command{verb: spawnReserved, entity: e}) }

func (c *Commands) insert(e entity.ID) { c.add(command{verb: insert, entity: e}) }

func (c *Commands) stageComponents(components []any) {
	var room [8]value
	c.stageAll(c.group.valuesOf(room[:0], components))
}

func (c *Commands) reserve(local bool, components []any) entity.ID {
	if store.Checked {
		c.group.Use(store.Access{Allocator: true, Write: true})
	}
	c.stageComponents(components)
	e := c.group.reserve(local)
	c.spawnReserved(e)
	return e
}

func (c *Commands) remove(e entity.ID, component *store.Component) {
	c.add(command{verb: remove, entity: e, component: component})
}

func (c *Commands) tag(e entity.ID, t *store.Tag, on bool) {
	cmd := command{verb: untag, entity: e, tag: t}
	if on {
		cmd.verb = tag
	}
	c.add(cmd)
}

// forgetRewound cancels the commands on handles that were reserved before a
// rewind, since the allocator may issue those again.
func (c *Commands) forgetRewound() {
	if c.moment.SameBranch(c.group.Timeline.Now()) {
		return
	}
	c.moment = c.group.Timeline.Now()
	var void map[entity.ID]bool
	for i := c.next; i < len(c.queue); i++ {
		cmd := &c.queue[i]
		if cmd.verb == spawnReserved {
			if void == nil {
				void = map[entity.ID]bool{}
			}
			void[cmd.entity] = true
		}
		if void[cmd.entity] {
			cmd.verb = skip
		}
	}
}

func (c *Commands) apply() (skipped int) {
	c.forgetRewound()
	for c.next < len(c.queue) {
		c.next++ // first, so that a command which panics is not run again
		if !c.run(c.queue[c.next-1]) {
			skipped++
		}
	}
	c.reset()
	return skipped
}

func (c *Commands) run(cmd command) bool {
	var room [8]value
	g, e, values := c.group, cmd.entity, c.staging.appendValues(room[:0], cmd.from, cmd.to)
	switch {
	case cmd.verb == spawnShared || cmd.verb == spawnLocal:
		g.spawn(g.reserve(cmd.verb == spawnLocal), values)
	case cmd.verb == spawnReserved:
		g.spawn(e, values)
	case cmd.verb == skip || !g.Timeline.Watching() && !g.Entities.Alive(e):
		return false
	case cmd.verb == despawn:
		g.Despawn(e)
	case cmd.verb == insert:
		for _, v := range values {
			g.set(e, v.component, v.at)
		}
	case cmd.verb == remove:
		g.Take(e, cmd.component)
	default:
		g.SetTag(e, cmd.tag, cmd.verb == tag)
	}
	return true
}

func (c *Commands) reset() {
	c.queue, c.next = c.queue[:0], 0
	c.staging.reset()
}
