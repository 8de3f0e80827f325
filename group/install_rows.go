package group

// A batch's values are reached by their position from the address of the first.

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// placement is the scratch with which a batch moves each entity once in each member.
type placement struct {
	newborn handle.Set // kept only if the group is observed
	planned []move
	// positions has, for each member, an entity's position in planned plus one, or 0.
	positions []handle.Array[int32]
	gains     []store.ColumnChange // the parts of the batch's columns that add a component
}

func (g *core) installRows(b *store.Batch) {
	g.positions = handle.Extend(g.positions, len(g.Worlds))
	for _, rows := range b.Tables {
		for _, w := range g.Worlds {
			g.appendRows(w, rows)
		}
	}
	for _, change := range b.Columns {
		g.planColumn(change)
	}
	for _, m := range g.planned {
		*g.positions[m.world.Index+1].At(m.entity) = 0
		g.move(m, g.tells(m.entity))
	}
	for _, gain := range g.gains {
		c := gain.Component
		for i, e := range gain.Set {
			c.Copy(c.Pointer(e), unsafe.Add(gain.Values, uintptr(i)*c.Size))
		}
	}
	clear(g.gains)
	g.planned, g.gains = g.planned[:0], g.gains[:0]
}

// appendRows places the columns that w holds. It copies them whole unless some entity
// has a row in w already, as when types that were saved from two members now share one.
func (g *core) appendRows(w *store.World, rows store.Rows) {
	n := len(rows.Entities)
	edge := &w.Tables.OutsideFor(rows.Entities[0].IsLocal()).Stay
	for _, values := range rows.Columns {
		if values.Component.World == w {
			edge = edge.Toggle(values.Component)
		}
	}
	if edge.Toggled == nil {
		return
	}
	whole := w.Rows == 0 || !slices.ContainsFunc(rows.Entities, w.Has)
	first := 0
	if whole {
		first = g.rowsOf(w).MoveAll(rows.Entities, g.resolved(w, edge))
	}
	for _, values := range rows.Columns {
		switch c := values.Component; {
		case c.World != w:
		case whole:
			values.CopyTo(c.In(edge.To).At(first), n)
		default:
			change := store.ColumnChange{Component: c, Set: rows.Entities, Values: c.Allocate(n)}
			values.CopyTo(change.Values, n)
			g.planColumn(change)
		}
	}
}

// planColumn writes the values that replace others, and plans the moves for the rest.
func (g *core) planColumn(change store.ColumnChange) {
	c := change.Component
	for _, e := range change.Removed {
		if c.Pointer(e) != nil {
			g.plan(e, c)
		}
	}
	gainsFrom := -1 // the start of the present run of gains
	for i, e := range change.Set {
		column, row := c.Find(e)
		if column == nil && !e.IsZero() {
			g.plan(e, c)
			if gainsFrom < 0 {
				gainsFrom = i
			}
			continue
		}
		if gainsFrom >= 0 {
			g.keepGains(change, gainsFrom, i)
			gainsFrom = -1
		}
		if column == nil {
			continue
		}
		c.Copy(column.At(row), unsafe.Add(change.Values, uintptr(i)*c.Size))
		if c.Tracked {
			g.stampAssigned(e, column, row)
		}
	}
	if gainsFrom >= 0 {
		g.keepGains(change, gainsFrom, len(change.Set))
	}
}

func (g *core) keepGains(change store.ColumnChange, from, to int) {
	change.Set = change.Set[from:to]
	change.Values = unsafe.Add(change.Values, uintptr(from)*change.Component.Size)
	g.gains = append(g.gains, change)
}

// plan has e gain c if it lacks it, or else lose it.
func (g *core) plan(e entity.ID, c *store.Component) {
	w := c.World
	position := g.positions[w.Index+1].Reach(e)
	if *position == 0 {
		g.planned = append(g.planned, move{e, w, &w.TableOf(e).Stay})
		*position = int32(len(g.planned))
	}
	m := &g.planned[*position-1]
	m.edge = m.edge.Toggle(c)
}
