package join

import (
	"slices"

	"github.com/orrery/orrery/internal/store"
)

const mendLoop = `%s changed structurally during a loop over a query that uses it; break right after the change, or queue it in a group.Commands:

	commands := group.NewCommands(g) // before the loop; a system gets its own from Setup.Commands
	commands.Despawn(e)              // in it; also Spawn, Tag, Untag, group.QueueSet and group.QueueRemove
	commands.Apply()                 // after it

A spawn needs no queue if the new entity gets no row in a table that the loop uses.`

// disturbance is a structural change that a loop cannot go on after. The zero value is none.
type disturbance struct {
	component  *store.Component // whose world changed
	tag        *store.Tag
	population bool
}

func (d disturbance) String() string {
	switch {
	case d.component != nil:
		return "the world of " + d.component.String()
	case d.tag != nil:
		return "the tag " + d.tag.Name
	}
	return "the set of living entities"
}

// verify panics if the structural changes since the last look concern the loop.
func (r *run) verify() {
	q := r.q
	if d := r.disturbance(); d != (disturbance{}) {
		if r.stamp != 0 {
			r.restampMoved()
		}
		if r.writing {
			r.close(true)
		}
		mistake(mendLoop, d)
	}
	r.seen = *r.version
	if r.stamp == 0 && q.recordsWrites() { // tracking began in the loop's body
		r.stamp = q.group.Clock.Advance()
		r.open()
		q.stamp(r.current, r.stamp)
	}
}

func (r *run) disturbance() disturbance {
	q := r.q
	if *r.version == r.seen {
		return disturbance{}
	}
	for _, c := range q.used {
		if c.World != nil && c.World.Version > r.seen && r.disturbedIn(c) {
			return disturbance{component: c}
		}
	}
	for _, t := range q.usedTags {
		if t.Version > r.seen {
			return disturbance{tag: t}
		}
	}
	q.followDisabled()
	if t := q.disabled.tag; t != nil && t.Version > r.seen {
		return disturbance{tag: t}
	}
	everyEntity := len(q.subsets) == 0 && !q.requiresSomething()
	return disturbance{population: everyEntity && q.group.Population > r.seen}
}

// disturbedIn reports whether c's world has had a change other than new rows in tables that the
// loop does not use. It uses the driver's tables that match, and any that has a component that it reads by entity.
func (r *run) disturbedIn(c *store.Component) bool {
	driving := c.World == r.q.plan.driver
	joined := !driving || slices.ContainsFunc(r.q.elements, func(el element) bool { return el.Component == c && el.owner != self })
	if c.World.EditedAfter(r.seen) || joined && c.ID >= r.components {
		return true
	}
	for t := range c.World.GrownAfter(r.seen) {
		if driving && r.q.accepts(t) || joined && c.In(t) != nil {
			return true
		}
	}
	return false
}
