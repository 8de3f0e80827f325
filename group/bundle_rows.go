package group

// A bundle's value is passed as the address of a B, and its fields are reached by their offsets.

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// bundle is the part of a Bundle that is the same for every B.
type bundle struct {
	group  *core
	fields []field
	local  bool
	parts  []part // the fields by member
	placed int    // how many of the fields parts covers
}

type field struct {
	component *store.Component
	offset    uintptr
}

func newBundle(g *core, t reflect.Type) bundle {
	if t.Kind() != reflect.Struct {
		mistake("the bundle %v is not a struct; use a struct with one field for each component", t)
	}
	b := bundle{group: g}
	for i := range t.NumField() {
		f := t.Field(i)
		if err := store.CheckComponent(f.Type); err != nil {
			mistake("bundle %v, field %s: %v", t, f.Name, err)
		}
		c := g.ComponentFor(f.Type)
		if slices.ContainsFunc(b.fields, func(other field) bool { return other.component == c }) {
			mistake("the bundle %v has two fields of type %v; an entity has one of each component", t, f.Type)
		}
		b.fields = append(b.fields, field{c, f.Offset})
	}
	return b
}

func (b *bundle) appendValues(values []value, v unsafe.Pointer) []value {
	for _, f := range b.fields {
		b.group.checkWritable(f.component)
		values = append(values, value{f.component, unsafe.Add(v, f.offset)})
	}
	return values
}

// place registers the undeclared fields, all or none.
func (b *bundle) place() {
	for _, f := range b.fields {
		b.group.checkWritable(f.component)
	}
	for _, f := range b.fields {
		b.group.Place(f.component)
	}
	b.divide()
}

// divide sorts the registered fields into parts.
func (b *bundle) divide() {
	b.parts, b.placed = nil, 0
	for _, w := range b.group.Worlds {
		p := part{world: w}
		for _, f := range b.fields {
			if f.component.World == w {
				p.fields, p.components = append(p.fields, f), append(p.components, f.component)
			}
		}
		if p.fields != nil {
			b.parts, b.placed = append(b.parts, p), b.placed+len(p.fields)
		}
	}
}

func (b *bundle) spawn(v unsafe.Pointer) entity.ID {
	g := b.group
	if g.Observed || g.watching {
		var spawned [1]entity.ID
		b.spawnObserved(spawned[:], v)
		return spawned[0]
	}
	if b.placed < len(b.fields) {
		b.place()
	}
	e := g.reserve(b.local)
	g.Entities.Activate(e)
	g.Population = g.Bump()
	b.writeRow(e, v)
	return e
}

func (b *bundle) writeRow(e entity.ID, v unsafe.Pointer) {
	for i := range b.parts {
		p := &b.parts[i]
		home := p.home(e.IsLocal())
		row := p.world.Arrive(home.table, e)
		for _, slot := range home.slots {
			slot.column.Copy(slot.column.At(row), unsafe.Add(v, slot.offset))
		}
	}
}

func (b *bundle) spawnObserved(entities []entity.ID, v unsafe.Pointer) {
	g := b.group
	if g.watching {
		var room [8]value
		values := b.appendValues(room[:0], v)
		for i := range entities {
			entities[i] = g.reserve(b.local)
			g.deferred.spawnReserved(entities[i], values)
		}
		return
	}
	if b.placed < len(b.fields) {
		b.place()
	}
	for i := range entities {
		entities[i] = g.reserve(b.local)
		g.Entities.Activate(entities[i])
		b.writeRow(entities[i], v)
	}
	g.Population = g.Bump()
	g.announceBirths(entities)
}

func (b *bundle) spawnAll(entities []entity.ID, v unsafe.Pointer) {
	g, local := b.group, b.local || b.group.Replica
	switch {
	case len(entities) == 0:
		return
	case g.Observed || g.watching:
		b.spawnObserved(entities, v)
		return
	case b.placed < len(b.fields):
		b.place()
	}
	g.Entities.Fill(entities, local)
	g.Population = g.Bump()
	for i := range b.parts {
		home := b.parts[i].home(local)
		first := b.parts[i].world.ArriveAll(home.table, entities)
		for _, slot := range home.slots {
			slot.column.Fill(slot.column.At(first), unsafe.Add(v, slot.offset), len(entities))
		}
	}
}

func (b *bundle) insert(e entity.ID, v unsafe.Pointer) bool {
	g, alive := b.group, b.group.Entities.Alive(e)
	if g.watching {
		var room [8]value
		g.deferred.insert(e, b.appendValues(room[:0], v))
		return alive
	}
	if !alive {
		return false
	}
	if b.placed < len(b.fields) {
		b.place()
	}
	g.Begin()
	for i := range b.parts {
		b.parts[i].insert(g, e, v)
	}
	g.End()
	return true
}

func (b *bundle) remove(e entity.ID) (had bool) {
	g := b.group
	if g.watching {
		for _, f := range b.fields {
			had = g.Take(e, f.component) || had
		}
		return had
	}
	if !g.Entities.Alive(e) {
		return false
	}
	if b.placed < len(b.fields) {
		b.divide()
	}
	g.Begin()
	for i := range b.parts {
		p := &b.parts[i]
		if edge := p.removing.edge(p.world, e, nil, p.components); edge.Lost != nil {
			g.strip(e, p.world, edge)
			had = true
		}
	}
	g.End()
	return had
}
