package snapshot

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// rowScratch is what a restorer needs to put rows back. The work follows the
// number of rows that are not where the image has them.
type rowScratch struct {
	moves      []rowMove
	misplaced  handle.Set    // of one member: in the image, but at another row
	imageOf    []*tableImage // of one member, by Table.Index
	components []*store.Component
	edges      map[edgeKey]*store.Edge
	lastKey    edgeKey
	lastEdge   *store.Edge
	transients int // how many components were transient when the edges were made
}

// rowMove takes an entity to the table for a row of the image.
type rowMove struct {
	entity entity.ID
	world  *store.World
	edge   *store.Edge
	saved  *tableImage // nil if the image has nothing of the entity in this member
	row    int
}

// edgeKey leads from a table to the covered components of another, which may be nil.
type edgeKey struct{ from, like *store.Table }

// planMoves finds the entities with the wrong components and announces their
// losses, while every value can still be read.
func (r *restorer) planMoves() {
	r.moves = r.moves[:0]
	r.forgetStaleEdges()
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

// forgetStaleEdges allows for a lazily used type having been declared transient.
func (r *restorer) forgetStaleEdges() {
	transients := 0
	for _, c := range r.group.Components {
		if c.Transient {
			transients++
		}
	}
	if transients != r.transients {
		r.transients, r.edges, r.lastEdge = transients, nil, nil
	}
}

func (r *restorer) mustMove(w *store.World) bool {
	return w.Version > r.version && !slices.Contains(r.overwritten, w)
}

// matchTables prepares savedRows for w, and makes again the tables that Compact has dropped.
func (r *restorer) matchTables(w *store.World, tables []tableImage) {
	clear(r.imageOf)
	for i := range tables {
		saved := &tables[i]
		if len(saved.entities) == 0 {
			continue
		}
		if saved.table.Dropped {
			saved.table = w.Tables.TableFor(r.componentsOf(saved.table), saved.table.Local)
		}
		r.imageOf = lengthened(r.imageOf, int(saved.table.Index)+1)
		r.imageOf[saved.table.Index] = saved
	}
}

// savedRows returns the entities that the image has in t.
func (r *restorer) savedRows(t *store.Table) []entity.ID {
	if saved := elementOr(r.imageOf, int(t.Index)); saved != nil {
		return saved.entities
	}
	return nil
}

func (r *restorer) planArrivals(w *store.World, tables []tableImage) {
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
				r.planMove(rowMove{entity: e, world: w, saved: saved, row: row}, edgeKey{from, t})
			}
		}
	}
}

func (r *restorer) planDepartures(w *store.World) {
	for _, t := range w.Tables.ByIndex {
		if t == nil || t.Len() == 0 || !r.coversTable(t) {
			continue
		}
		saved := r.savedRows(t)
		for row := handle.FirstMismatch(t.Entities, saved, 0); row < t.Len(); row = handle.FirstMismatch(t.Entities, saved, row+1) {
			if e := t.Entities[row]; !r.misplaced.Has(e.Index()) {
				r.planMove(rowMove{entity: e, world: w}, edgeKey{from: t})
			}
		}
	}
}

func (r *restorer) planMove(move rowMove, key edgeKey) {
	if key != r.lastKey {
		r.lastKey, r.lastEdge = key, r.edges[key]
	}
	if r.lastEdge == nil {
		r.lastEdge = r.route(move.world, key)
	}
	if move.edge = r.lastEdge; move.edge.From != move.edge.To {
		r.moves = append(r.moves, move)
	}
}

// route leaves alone the components that the image does not cover.
func (r *restorer) route(w *store.World, key edgeKey) *store.Edge {
	var add, remove []*store.Component
	if key.like != nil {
		add = slices.DeleteFunc(slices.Clone(r.componentsOf(key.like)), func(c *store.Component) bool { return !r.covers(c.Definition) })
	}
	for _, c := range r.componentsOf(key.from) {
		if r.covers(c.Definition) && !slices.Contains(add, c) {
			remove = append(remove, c)
		}
	}
	if r.edges == nil {
		r.edges = map[edgeKey]*store.Edge{}
	}
	r.edges[key] = w.Tables.Route(key.from, add, remove)
	return r.edges[key]
}

func (r *restorer) componentsOf(t *store.Table) []*store.Component {
	r.components = r.components[:0]
	for _, column := range t.Columns {
		r.components = append(r.components, column.Component)
	}
	return r.components
}

// moveRows makes the planned moves and then orders the rows.
func (r *restorer) moveRows() {
	for i := range r.moves {
		r.move(&r.moves[i])
	}
	for i, w := range r.group.Worlds[:len(r.worlds)] {
		for j := 0; j < len(r.worlds[i].tables) && r.mustMove(w); j++ {
			r.worlds[i].tables[j].order(w)
		}
	}
}

func (r *restorer) move(m *rowMove) {
	row := m.world.Move(m.entity, m.edge)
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
func (t *tableImage) order(w *store.World) {
	if len(t.entities) == 0 {
		return
	}
	live, elsewhere := t.table.Entities, 0
	for row := 0; ; {
		wanted := t.entities[elsewhere:]
		if row = handle.FirstMismatch(wanted, live, row); row == len(wanted) {
			break
		}
		if at := w.Locations.At(wanted[row]); at != nil && at.Table == t.table.Index {
			w.Swap(t.table, row, int(at.Row))
		} else {
			elsewhere++
		}
	}
	t.scattered = elsewhere > 0
}
