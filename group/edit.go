package group

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

func (g *core) mut(e entity.ID, c *store.Component) unsafe.Pointer {
	if store.Checked {
		g.Use(store.Access{Component: c, Write: true})
	}
	column, row := c.Find(e)
	if column == nil {
		return nil
	}
	if column.Written != nil {
		column.Written.Mark(row, g.Clock.Now())
	}
	return column.At(row)
}

func (g *core) Put(e entity.ID, c *store.Component, v unsafe.Pointer) { g.set(e, c, v) }

func (g *core) set(e entity.ID, c *store.Component, v unsafe.Pointer) bool {
	if store.Checked {
		g.Use(store.Access{Component: c, Write: true})
	}
	if g.Timeline.Watching() {
		g.deferred.stage(c, v)
		g.deferred.insert(e)
		return g.Entities.Alive(e)
	}
	if column, row := c.Find(e); column != nil {
		c.Copy(column.At(row), v)
		if c.Tracked {
			g.assigned(e, column, row)
		}
		return true
	}
	if !g.Entities.Alive(e) {
		return false
	}
	g.Place(c)
	w := c.World
	edge := w.Tables.Toggle(w.TableOf(e), c)
	row := w.Move(e, edge)
	c.Copy(edge.Gained[0].At(row), v)
	if g.Observed {
		g.Begin()
		g.announceGains(e, w, edge)
		g.End()
	}
	return true
}

// assigned records that a value which e had was replaced.
func (g *core) assigned(e entity.ID, column *store.Column, row int) {
	switch c := column.Component; {
	case c.Watched:
		told := g.Clock.Now().Told()
		column.Written.Mark(row, told)
		c.MarkRead(told) // a loop in progress may yet write this row
		g.Begin()
		g.Announce(store.Change{Kind: store.Assigned, Entity: e, World: c.World, Component: c})
		g.End()
	case c.Tracked:
		column.Written.Mark(row, g.Clock.Now())
	}
}

func (g *core) Take(e entity.ID, c *store.Component) bool {
	column, _ := c.Find(e)
	if g.Timeline.Watching() {
		g.deferred.remove(e, c)
	} else if column != nil {
		g.strip(e, c.World, c.World.Tables.Toggle(column.Table, c))
	}
	return column != nil
}

// strip moves e along an edge that only loses components.
func (g *core) strip(e entity.ID, w *store.World, edge *store.Edge) {
	if !g.Observed {
		w.Move(e, edge)
		return
	}
	g.Begin()
	g.announceLosses(e, w, edge)
	w.Move(e, edge)
	g.End()
}

func (g *core) PutTable(t *store.Table, c *store.Component, v unsafe.Pointer) {
	n := t.Len()
	if column := c.In(t); column != nil {
		c.Fill(column.Data, v, n)
		if c.Tracked {
			column.Written.MarkRange(0, n, n, g.Clock.Now())
		}
		return
	}
	edge := c.World.Tables.Toggle(t, c)
	first := c.World.MoveAll(edge)
	c.Fill(edge.Gained[0].At(first), v, n)
}

func (g *core) TakeTable(t *store.Table, c *store.Component) {
	if c.In(t) != nil {
		c.World.MoveAll(c.World.Tables.Toggle(t, c))
	}
}
