package group

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// move is the planned way of one entity's row in one member.
type move struct {
	entity entity.ID
	world  *store.World
	edge   *store.Edge // may not be resolved yet
}

// moves is one entity's move in each member that it has one in.
type moves []move

// toggle has e also gain c if it lacks it, or else lose it.
func (ms moves) toggle(e entity.ID, c *store.Component) moves {
	for i := range ms {
		if m := &ms[i]; m.world == c.World {
			m.edge = m.edge.Toggle(c)
			return ms
		}
	}
	return append(ms, move{e, c.World, c.World.TableOf(e).Stay.Toggle(c)})
}

// rowsOf returns the way to change a member's rows; see member/rows.go.
func (g *core) rowsOf(w *store.World) store.RowOps { return g.rows[w.Index+1] }

func (g *core) resolved(w *store.World, edge *store.Edge) *store.Edge {
	if edge.To == nil {
		g.rowsOf(w).Resolve(edge)
	}
	return edge
}

// move makes a planned move, whose lost components have been announced. If tell is
// set, it notes the gains.
func (g *core) move(m move, tell bool) {
	e, w, edge := m.entity, m.world, g.resolved(m.world, m.edge)
	if tell && edge.To.Index == 0 {
		g.Announce(store.Change{Kind: store.Left, Entity: e, World: w})
	}
	g.rowsOf(w).Move(e, edge)
	if !tell {
		return
	}
	if edge.From.Index == 0 {
		g.note(store.Change{Kind: store.Arrived, Entity: e, World: w})
	}
	for _, column := range edge.Gained {
		g.note(store.Change{Kind: store.Added, Entity: e, World: w, Component: column.Component})
	}
}
