package rollback

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// rowScratch is what a restorer needs to put rows back. The work follows the
// number of rows that are not where the image has them.
type rowScratch struct {
	moves     []rowMove
	misplaced handle.Set    // of one member: in the image, but at another row
	imageOf   []*tableImage // of one member, by Table.Index
	lastWay   way
}

// rowMove takes an entity to the table for a row of the image.
type rowMove struct {
	entity entity.ID
	world  *store.World
	edge   *store.Edge
	saved  *tableImage // nil if the image has nothing of the entity in this member
	row    int
}

// planMoves finds the entities with the wrong components and announces their
// losses, while every value can still be read.
func (r *Restorer) planMoves() {
	r.moves, r.lastWay = r.moves[:0], way{}
	for i, w := range r.group.Worlds {
		if r.mustMove(w) {
			r.matchTables(w, elementOr(r.worlds, i).tables)
			r.planArrivals(w, elementOr(r.worlds, i).tables)
			r.planDepartures(w)
		}
	}
	if !r.group.Observed {
		return
	}
	for _, move := range r.moves {
		change := store.Change{Kind: store.Removed, Entity: move.entity, World: move.world}
		for _, column := range move.edge.Lost {
			change.Component = column.Component
			r.group.Announce(change)
		}
		if move.edge.To.Index == 0 {
			r.group.Announce(store.Change{Kind: store.Left, Entity: move.entity, World: move.world})
		}
	}
}

func (r *Restorer) mustMove(w *store.World) bool {
	return w.Version > r.version && !slices.Contains(r.overwritten, w)
}

// matchTables prepares savedRows for w, and makes again the tables that Compact has dropped.
func (r *Restorer) matchTables(w *store.World, tables []tableImage) {
	clear(r.imageOf)
	for i := range tables {
		saved := &tables[i]
		if len(saved.entities) == 0 {
			continue
		}
		if saved.table.Dropped {
			saved.table = r.tableLike(w, saved.table)
		}
		r.imageOf = lengthened(r.imageOf, int(saved.table.Index)+1)
		r.imageOf[saved.table.Index] = saved
	}
}

// savedRows returns the entities that the image has in t.
func (r *Restorer) savedRows(t *store.Table) []entity.ID {
	if saved := elementOr(r.imageOf, int(t.Index)); saved != nil {
		return saved.entities
	}
	return nil
}

func (r *Restorer) planArrivals(w *store.World, tables []tableImage) {
	r.misplaced.Shared.Clear()
	r.misplaced.Local.Clear()
	for i := range tables {
		saved, t := &tables[i], tables[i].table
		if len(saved.entities) == 0 {
			continue
		}
		for row := handle.FirstMismatch(saved.entities, t.Entities, 0); row < len(saved.entities); row = handle.FirstMismatch(saved.entities, t.Entities, row+1) {
			e := saved.entities[row]
			from := w.TableOf(e)
			if from.Index != 0 {
				r.misplaced.Add(e.Index())
			}
			if from != t {
				r.planMove(rowMove{entity: e, world: w, saved: saved, row: row}, from, t)
			}
		}
	}
}

func (r *Restorer) planDepartures(w *store.World) {
	for _, t := range w.Tables.ByIndex {
		if t == nil || t.Len() == 0 || !r.coversTable(t) {
			continue
		}
		saved := r.savedRows(t)
		for row := handle.FirstMismatch(t.Entities, saved, 0); row < t.Len(); row = handle.FirstMismatch(t.Entities, saved, row+1) {
			if e := t.Entities[row]; !r.misplaced.Has(e.Index()) {
				r.planMove(rowMove{entity: e, world: w}, t, nil)
			}
		}
	}
}

// planMove finds the way from a table to the one with the covered components of
// like, which may be nil. It leaves alone those that the image does not cover.
func (r *Restorer) planMove(move rowMove, from, like *store.Table) {
	if last := &r.lastWay; last.from != from || last.like != like {
		edge := &from.Stay
		for _, column := range from.Columns {
			if c := column.Component; r.covers(c.Definition) && (like == nil || c.In(like) == nil) {
				edge = edge.Toggle(c)
			}
		}
		for i := 0; like != nil && i < len(like.Columns); i++ {
			if c := like.Columns[i].Component; r.covers(c.Definition) && c.In(from) == nil {
				edge = edge.Toggle(c)
			}
		}
		*last = way{from, like, r.resolved(move.world, edge)}
	}
	move.edge = r.lastWay.edge
	if move.edge.From != move.edge.To {
		r.moves = append(r.moves, move)
	}
}

// way is a result of planMove. Rows that follow each other tend to share one.
type way struct {
	from, like *store.Table
	edge       *store.Edge
}

func (r *Restorer) resolved(w *store.World, edge *store.Edge) *store.Edge {
	if edge.To == nil {
		r.rowsOf(w).Resolve(edge)
	}
	return edge
}

// tableLike returns the table of w with the components of one that Compact has dropped.
func (r *Restorer) tableLike(w *store.World, dropped *store.Table) *store.Table {
	edge := &w.Tables.OutsideFor(dropped.Local).Stay
	for _, column := range dropped.Columns {
		edge = edge.Toggle(column.Component)
	}
	return r.resolved(w, edge).To
}

// moveRows makes the planned moves and then orders the rows.
func (r *Restorer) moveRows() {
	for i := range r.moves {
		r.move(&r.moves[i])
	}
	for i, w := range r.group.Worlds[:len(r.worlds)] {
		for j := 0; j < len(r.worlds[i].tables) && r.mustMove(w); j++ {
			r.worlds[i].tables[j].order(w, r.rows[i])
		}
	}
}

func (r *Restorer) move(m *rowMove) {
	row := r.rowsOf(m.world).Move(m.entity, m.edge)
	if m.edge.From.Index == 0 {
		r.note(store.Change{Kind: store.Arrived, Entity: m.entity, World: m.world})
	}
	next := 0
	for _, column := range m.edge.Gained { // ordered like the image's columns
		for m.saved.columns[next].component != column.Component {
			next++
		}
		m.saved.columns[next].give(m.row, column.At(row))
		r.note(store.Change{Kind: store.Added, Entity: m.entity, World: m.world, Component: column.Component})
	}
}

// order brings the image's entities to the front of their table, in its order.
func (t *tableImage) order(w *store.World, rows store.RowOps) {
	if len(t.entities) == 0 {
		return
	}
	live, elsewhere := t.table.Entities, 0
	for row := 0; ; {
		wanted := t.entities[elsewhere:]
		row = handle.FirstMismatch(wanted, live, row)
		if row == len(wanted) {
			break
		}
		if at := w.Locations.At(wanted[row]); at != nil && at.Table == t.table.Index {
			rows.Swap(t.table, row, int(at.Row))
		} else {
			elsewhere++
		}
	}
	t.scattered = elsewhere > 0
}
