package group

import (
	"slices"

	"github.com/orrery/orrery/entity"
)

func (g *core) Unqueue(everything bool) {
	c := &g.deferred
	var unborn map[entity.ID]bool
	for i := c.next; i < len(c.queue); i++ {
		cmd := &c.queue[i]
		if !everything && !unborn[cmd.entity] && !c.changesShared(cmd) {
			continue
		}
		if cmd.verb == spawnReserved {
			if unborn == nil {
				unborn = map[entity.ID]bool{}
			}
			unborn[cmd.entity] = true
		}
		cmd.verb = skip
	}
}

// changesShared reports whether cmd is about a shared entity, other than its
// transient components and tags.
func (c *Commands) changesShared(cmd *command) bool {
	switch {
	case cmd.verb == spawnLocal || cmd.entity.IsLocal():
		return false
	case cmd.verb == insert:
		var room [8]value
		return slices.ContainsFunc(c.staging.appendValues(room[:0], cmd.from, cmd.to), func(v value) bool { return !v.component.Transient })
	case cmd.verb == remove:
		return !cmd.component.Transient
	case cmd.verb == tag || cmd.verb == untag:
		return !cmd.tag.Transient
	}
	return true
}
