package group

// A bundle's value is passed as the address of a B, and its fields are reached by their offsets.

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// bundle is the part of a Bundle that is the same for every B.
type bundle struct {
	group  *core
	fields []value
	local  bool
	placed bool      // every field is a registered component
	homes  [2][]home // of shared and of local entities
	// compactions is that of the group when homes were found. Compact drops tables.
	compactions int
}

// home is the way into one member for a new entity with the bundle's components.
type home struct {
	rows   store.RowOps
	edge   *store.Edge
	writer store.RowWriter
}

// flatten replaces nested bundles with their fields. Until the first write, a type
// may still become a bundle or a component.
func (b *bundle) flatten() []value {
	if b.placed {
		return b.fields
	}
	return b.group.flatten(b.fields)
}

// writable is flatten that panics unless all the fields can be written.
func (b *bundle) writable() []value {
	if b.placed {
		return b.fields
	}
	fields := b.flatten()
	for _, f := range fields {
		b.group.checkWritable(f.component)
	}
	return fields
}

// place registers the undeclared fields, all or none.
func (b *bundle) place() {
	b.fields = b.writable()
	b.placed = true
	b.group.placeAll(b.fields)
}

func (b *bundle) homesOf(local bool) []home {
	homes := &b.homes[0]
	if local {
		homes = &b.homes[1]
	}
	if *homes == nil || b.compactions != b.group.compactions {
		b.findHomes(homes, local)
	}
	return *homes
}

func (b *bundle) findHomes(homes *[]home, local bool) {
	g := b.group
	b.place()
	if b.compactions != g.compactions {
		b.homes, b.compactions = [2][]home{}, g.compactions
	}
	*homes = []home{}
	for _, w := range g.Worlds {
		h := home{rows: g.rowsOf(w), edge: &w.Tables.OutsideFor(local).Stay}
		for _, f := range b.fields {
			if f.component.World == w {
				h.edge = h.edge.Toggle(f.component)
			}
		}
		if h.edge.Toggled == nil {
			continue
		}
		h.writer = store.NewRowWriter(g.resolved(w, h.edge).To, b.offsetOf)
		*homes = append(*homes, h)
	}
}

func (b *bundle) offsetOf(c *store.Component) uintptr {
	return b.fields[slices.IndexFunc(b.fields, func(f value) bool { return f.component == c })].offset
}

func (b *bundle) spawn(v unsafe.Pointer) entity.ID {
	g := b.group
	homes := b.homes[0]
	if g.Observed || g.Replica || b.local || homes == nil || b.compactions != g.compactions {
		return b.spawnCarefully(v)
	}
	e := g.Entities.Reuse()
	if e.IsZero() {
		e = g.Entities.Issue(false)
	}
	g.Population = g.Bump()
	for i := range homes {
		h := &homes[i]
		h.writer.Write(h.rows.Move(e, h.edge), v)
	}
	return e
}

func (b *bundle) spawnCarefully(v unsafe.Pointer) entity.ID {
	g, local := b.group, b.local || b.group.Replica
	if g.Timeline.Watching() {
		return g.spawnOne(b.local, b.writable(), v)
	}
	homes := b.homesOf(local)
	e := g.Entities.Issue(local)
	g.Population = g.Bump()
	for i := range homes {
		h := &homes[i]
		h.writer.Write(h.rows.Move(e, h.edge), v)
	}
	if g.Observed {
		g.announceBirths([]entity.ID{e})
	}
	return e
}

func (b *bundle) spawnAll(entities []entity.ID, v unsafe.Pointer) {
	if len(entities) == 0 {
		return
	}
	if !b.placed && !b.group.Timeline.Watching() {
		b.place()
	}
	b.group.spawnAll(entities, b.local, b.writable(), v)
}

func (b *bundle) insert(e entity.ID, v unsafe.Pointer) bool {
	g := b.group
	if !b.placed && !g.Timeline.Watching() && g.Entities.Alive(e) {
		b.place()
	}
	return g.edit(e, b.writable(), v, nil)
}

func (b *bundle) remove(e entity.ID) (had bool) {
	var room [8]*store.Component
	components := room[:0]
	for _, f := range b.flatten() {
		had = had || f.component.Pointer(e) != nil
		components = append(components, f.component)
	}
	b.group.edit(e, nil, nil, components)
	return had
}

func (b *bundle) take(e entity.ID, v unsafe.Pointer) bool {
	fields := b.flatten()
	lacks := func(f value) bool { return f.component.Pointer(e) == nil }
	if !b.group.Entities.Alive(e) || slices.ContainsFunc(fields, lacks) {
		return false
	}
	for _, f := range fields {
		f.component.Copy(f.address(v), f.component.Pointer(e))
	}
	b.remove(e)
	return true
}
