package group

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

type verb uint8

const (
	spawnShared verb = iota
	spawnLocal
	spawnReserved
	despawn
	edit
	tag
	untag
	callFunc    // of a watcher's Defer
	callProgram // of Commands.Do
	skip
)

type command struct {
	verb     verb
	entity   entity.ID
	from, to int32 // its values and removals in staging
	tag      *store.Tag
	call     func()
	version  uint64 // of the group, when a call was queued
}

// stage copies values for the next command, all or none.
func (c *Commands) stage(values []value, base unsafe.Pointer) {
	for _, v := range values {
		c.group.checkWritable(v.component)
	}
	for _, v := range values {
		c.staging.add(v.component, v.address(base))
	}
}

// add queues a command with all that was staged since the last.
func (c *Commands) add(cmd command) {
	if !c.following {
		c.following = true
		store.Follow(&c.group.Group, c, (*Commands).forgetVoided)
	}
	cmd.from, cmd.to = c.staging.seal()
	c.queue = append(c.queue, cmd)
}

func (c *Commands) spawn(local bool, values []value, base unsafe.Pointer) {
	c.stage(values, base)
	c.staging.use.Spawns = true
	if local {
		c.add(command{verb: spawnLocal})
	} else {
		c.add(command{verb: spawnShared})
	}
}

func (c *Commands) spawnReserved(e entity.ID, values []value, base unsafe.Pointer) {
	c.stage(values, base)
	c.staging.use.Spawns = true
	c.add(command{verb: spawnReserved, entity: e})
}

func (c *Commands) edit(e entity.ID, values []value, base unsafe.Pointer, removed []*store.Component) {
	c.stage(values, base)
	for _, component := range removed {
		c.staging.addRemoval(component)
	}
	c.add(command{verb: edit, entity: e})
}

func (c *Commands) tag(e entity.ID, t *store.Tag, on bool) {
	cmd := command{verb: untag, entity: e, tag: t}
	if on {
		cmd.verb = tag
	}
	c.staging.use.Tags.Add(uint32(t.ID))
	c.add(cmd)
}

// forgetVoided cancels the commands that name a handle, as their entity or in a value,
// which the jump may give to another entity. No reservation outlasts a jump.
func (c *Commands) forgetVoided(jump store.Jump) {
	var reserved map[entity.ID]bool
	voids := func(e entity.ID) bool { return reserved[e] || jump.Voids(e) }
	for i := c.next; i < len(c.queue); i++ {
		cmd := &c.queue[i]
		if cmd.verb == spawnReserved {
			if reserved == nil {
				reserved = map[entity.ID]bool{}
			}
			reserved[cmd.entity] = true
		}
		mayHoldAny := cmd.verb == callProgram && (jump.NewEpoch || cmd.version > jump.Version || len(reserved) > 0)
		if mayHoldAny || voids(cmd.entity) || c.staging.holdsHandle(cmd.from, cmd.to, voids) {
			cmd.verb = skip
		}
	}
}

// run reports false if cmd is cancelled or its entity is not alive.
func (c *Commands) run(cmd command) bool {
	var valueRoom [8]value
	var removedRoom [8]*store.Component
	g, e := c.group, cmd.entity
	values, removed := c.staging.appendTo(valueRoom[:0], removedRoom[:0], cmd.from, cmd.to)
	switch {
	case cmd.verb == callFunc:
		cmd.call()
	case cmd.verb == spawnShared || cmd.verb == spawnLocal:
		g.spawnOne(cmd.verb == spawnLocal, values, nil)
	case cmd.verb == spawnReserved && e.Generation() != 0:
		g.spawnReserved(e, values, nil)
	case cmd.verb == spawnReserved || cmd.verb == skip:
		return false
	case g.Timeline.Watching():
		g.deferred.requeue(cmd, values, removed)
	case cmd.verb == callProgram && c == &g.deferred:
		g.asWatcher(cmd.call) // a watcher has applied it, so the same rules hold
	case cmd.verb == callProgram:
		cmd.call()
	case !g.Entities.Alive(e):
		return false
	case cmd.verb == despawn:
		g.despawnUnlessDropped(e)
	case cmd.verb == edit:
		g.editUnlessDropped(e, values, removed)
	case !g.Timeline.Drops(e.IsLocal(), cmd.tag.Definition):
		g.SetTag(e, cmd.tag, cmd.verb == tag)
	}
	return true
}

// requeue takes over a command of another queue.
func (c *Commands) requeue(cmd command, values []value, removed []*store.Component) {
	if cmd.verb == edit {
		c.edit(cmd.entity, values, nil, removed)
	} else {
		c.add(cmd)
	}
}

func (g *core) editUnlessDropped(e entity.ID, values []value, removed []*store.Component) {
	if g.Timeline.Exact() {
		drops := func(c *store.Component) bool { return g.Timeline.Drops(e.IsLocal(), c.Definition) }
		values = slices.DeleteFunc(values, func(v value) bool { return drops(v.component) })
		removed = slices.DeleteFunc(removed, drops)
	}
	switch {
	case len(values) == 1 && len(removed) == 0:
		g.set(e, values[0].component, values[0].at)
	case len(values) == 0 && len(removed) == 1:
		g.remove(e, removed[0])
	default:
		g.edit(e, values, nil, removed)
	}
}

func (c *Commands) reset() {
	clear(c.queue)
	c.queue, c.next = c.queue[:0], 0
	c.staging.reset()
}
