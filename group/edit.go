package group

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

func (g *core) mut(e entity.ID, c *store.Component) unsafe.Pointer {
	if store.Checked {
		g.Use(store.Access{Component: c, Write: true})
		g.Peeks.Lend(c, e)
	}
	column, row := c.Find(e)
	if column == nil {
		return nil
	}
	dropped := g.Timeline.Exact() && g.WillWrite(column, row, 1)
	if column.Written != nil && !dropped {
		column.Written.Mark(row, g.Clock.Now())
	}
	return column.At(row)
}

func (g *core) set(e entity.ID, c *store.Component, v unsafe.Pointer) bool {
	if store.Checked {
		g.Use(store.Access{Component: c, Write: true})
	}
	if g.Observed {
		return g.edit(e, []value{{component: c}}, v, nil)
	}
	if column, row := c.Find(e); column != nil {
		c.Copy(column.At(row), v)
		if c.Tracked {
			column.Written.Mark(row, g.Clock.Now())
		}
		return true
	}
	if !g.Entities.Alive(e) {
		return false
	}
	g.place(c)
	w := c.World
	edge := g.resolved(w, w.TableOf(e).Stay.Toggle(c))
	row := g.rowsOf(w).Move(e, edge)
	c.Copy(edge.Gained[0].At(row), v)
	return true
}

func (g *core) remove(e entity.ID, c *store.Component) bool {
	column, _ := c.Find(e)
	switch {
	case g.Observed:
		g.edit(e, nil, nil, []*store.Component{c})
	case column != nil:
		g.rowsOf(c.World).Move(e, g.resolved(c.World, column.Table.Stay.Toggle(c)))
	}
	return column != nil
}

// edit sets or adds some components of e and removes some others, as one operation
// with one move in each member. It reports whether e is alive.
func (g *core) edit(e entity.ID, values []value, base unsafe.Pointer, removed []*store.Component) bool {
	if store.Checked {
		for _, v := range values {
			g.Use(store.Access{Component: v.component, Write: true})
		}
	}
	alive := g.Entities.Alive(e)
	if g.Timeline.Watching() {
		g.deferred.edit(e, values, base, removed)
		return alive
	}
	if !alive || g.closesCycle(e, values, base) {
		return false
	}
	g.placeAll(values)
	g.begin()
	var room [4]move
	moves := moves(room[:0])
	for _, c := range removed {
		if column, _ := c.Find(e); column != nil {
			g.announceRemoval(e, c)
			moves = moves.toggle(e, c)
		}
	}
	var gainedRoom [8]*store.Component
	gained := gainedRoom[:0]
	for _, v := range values {
		if column, _ := v.component.Find(e); column == nil {
			moves, gained = moves.toggle(e, v.component), append(gained, v.component)
		}
	}
	for _, m := range moves {
		g.move(m, g.Observed)
	}
	for _, v := range values {
		column, row := v.component.Find(e)
		v.component.Copy(column.At(row), v.address(base))
		if v.component.Tracked && !slices.Contains(gained, v.component) {
			g.stampAssigned(e, column, row)
		}
	}
	g.announceNotes()
	g.end()
	return true
}

func (g *core) announceRemoval(e entity.ID, c *store.Component) {
	if g.Observed {
		g.Announce(store.Change{Kind: store.Removed, Entity: e, World: c.World, Component: c})
	}
}

// stampAssigned records that a tracked value which e had was replaced.
func (g *core) stampAssigned(e entity.ID, column *store.Column, row int) {
	c, now := column.Component, g.Clock.Now()
	if c.Watched {
		now = now.Told()
		c.MarkRead(now) // a loop in progress may yet write this row
		g.note(store.Change{Kind: store.Assigned, Entity: e, World: c.World, Component: c})
	}
	column.Written.Mark(row, now)
}
