package group

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

func (g *core) Edit(edit store.Edit) (changed int) {
	if edit.Table != nil {
		return g.editTable(edit)
	}
	if edit.Earlier != nil {
		g.noteEdited(edit.Entities...)
		edit.Entities = append(edit.Entities, slices.DeleteFunc(edit.Earlier, g.editedOrDead)...)
	}
	g.noteEdited(edit.Entities...)
	c := edit.Component
	switch {
	case c == nil:
		return len(g.despawnAll(edit.Entities))
	case edit.Value != nil:
		g.setAll(edit.Entities, c, edit.Value)
		return len(edit.Entities)
	}
	g.begin()
	for _, e := range edit.Entities {
		if !g.Timeline.Drops(e.IsLocal(), c.Definition) && g.remove(e, c) {
			changed++
		}
	}
	g.end()
	return changed
}

func (g *core) editedOrDead(e entity.ID) bool { return g.edited[e] || !g.Entities.Alive(e) }

// setAll gives living entities one value before it announces any.
func (g *core) setAll(entities []entity.ID, c *store.Component, v unsafe.Pointer) {
	for _, e := range entities {
		if g.Timeline.Drops(e.IsLocal(), c.Definition) {
			continue
		}
		g.place(c)
		column, row := c.Find(e)
		switch {
		case column == nil:
			g.move(move{e, c.World, c.World.TableOf(e).Stay.Toggle(c)}, g.Observed)
			column, row = c.Find(e)
		case c.Tracked:
			g.stampAssigned(e, column, row)
		}
		c.Copy(column.At(row), v)
	}
	g.announceAlone()
}

func (g *core) editTable(edit store.Edit) int {
	w, t, c := edit.World, edit.Table, edit.Component
	n := t.Len()
	if c == nil {
		g.despawnTable(w, t)
		return n
	}
	column := c.In(t)
	switch {
	case edit.Value == nil && column == nil:
		return 0
	case edit.Value == nil:
		g.rowsOf(w).MoveAll(t.Entities, g.resolved(w, t.Stay.Toggle(c)))
	case column == nil:
		edge := g.resolved(w, t.Stay.Toggle(c))
		first := g.rowsOf(w).MoveAll(t.Entities, edge)
		c.Fill(edge.Gained[0].At(first), edit.Value, n)
	default:
		c.Fill(column.Data, edit.Value, n)
		if c.Tracked {
			column.Written.MarkRange(0, n, n, g.Clock.Now())
		}
	}
	return n
}
