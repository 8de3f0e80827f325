package group

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// part is the fields of a bundle that one member holds, with the ways to their tables.
type part struct {
	world               *store.World
	fields              []field
	components          []*store.Component
	shared, local       home
	inserting, removing routes
}

// home is the table of entities that have just the part's components.
type home struct {
	table   *store.Table
	offsets []uintptr // of the field for each of its columns
}

func (p *part) homeOf(local bool) *home {
	if local {
		return &p.local
	}
	return &p.shared
}

func (h *home) stale() bool { return h.table == nil || h.table.Dropped }

func (p *part) settle(h *home, local bool) {
	h.table, h.offsets = p.world.Tables.TableFor(p.components, local), h.offsets[:0]
	for _, column := range h.table.Columns {
		h.offsets = append(h.offsets, p.fields[slices.Index(p.components, column.Component)].offset)
	}
}

func (p *part) insert(g *core, e entity.ID, v unsafe.Pointer) {
	edge := p.inserting.edge(p.world, e, p.components, nil)
	var row int
	if edge.Gained != nil {
		row = p.world.Move(e, edge)
	} else {
		_, row = p.components[0].Find(e)
	}
	for _, f := range p.fields {
		column := f.component.In(edge.To)
		column.Copy(column.At(row), unsafe.Add(v, f.offset))
	}
	if g.Observed && edge.Gained != nil {
		g.announceGains(e, p.world, edge)
	}
	if len(edge.Gained) < len(p.fields) {
		for _, c := range p.components {
			if c.In(edge.From) != nil {
				g.assigned(e, c.In(edge.To), row)
			}
		}
	}
}

// routes caches the edges of one edit by the table that they start from.
type routes []*store.Edge

func (r *routes) edge(w *store.World, e entity.ID, add, remove []*store.Component) *store.Edge {
	from := w.TableOf(e)
	i := int(from.Index) + 1
	if from == w.Tables.OutsideFor(true) {
		i = 0
	}
	*r = handle.Extend(*r, i+1)
	edge := (*r)[i]
	if edge == nil || edge.From != from || edge.To.Dropped {
		edge = w.Tables.Route(from, add, remove)
		(*r)[i] = edge
	}
	return edge
}
