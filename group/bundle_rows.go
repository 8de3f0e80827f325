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

func (b *bundle) checkWritable() {
	for _, f := range b.fields {
		b.group.checkWritable(f.component)
	}
}

func (b *bundle) stage(c *Commands, v unsafe.Pointer) {
	if c.group != b.group {
		mistake("the Commands belongs to another group; make one with NewCommands for the bundle's")
	}
	b.checkWritable()
	for _, f := range b.fields {
		c.stage(f.component, unsafe.Add(v, f.offset))
	}
}

// place registers the undeclared fields, all or none.
func (b *bundle) place() {
	b.checkWritable()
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
	if g.Timeline.Watching() {
		b.stage(&g.deferred, v)
		e := g.reserve(b.local)
		g.deferred.spawnReserved(e)
		return e
	}
	if b.placed < len(b.fields) {
		b.place()
	}
	e := g.Entities.Issue(b.local || g.Replica)
	g.Population = g.Bump()
	for i := range b.parts {
		p := &b.parts[i]
		home := p.homeOf(e.IsLocal())
		if home.stale() {
			p.settle(home, e.IsLocal())
		}
		home.table.WriteRow(p.world.Arrive(home.table, e), v, home.offsets)
	}
	if g.Observed {
		g.announceBirths([]entity.ID{e})
	}
	return e
}

func (b *bundle) spawnAll(entities []entity.ID, v unsafe.Pointer) {
	g, local := b.group, b.local || b.group.Replica
	switch {
	case len(entities) == 0:
		return
	case g.Timeline.Watching():
		for i := range entities {
			entities[i] = b.spawn(v)
		}
		return
	case b.placed < len(b.fields):
		b.place()
	}
	g.Entities.Fill(entities, local)
	g.Population = g.Bump()
	for i := range b.parts {
		p := &b.parts[i]
		home := p.homeOf(local)
		if home.stale() {
			p.settle(home, local)
		}
		first := p.world.ArriveAll(home.table, entities)
		for k, column := range home.table.Columns {
			column.Fill(column.At(first), unsafe.Add(v, home.offsets[k]), len(entities))
		}
	}
	g.announceBirths(entities)
}

func (b *bundle) insert(e entity.ID, v unsafe.Pointer) bool {
	g, alive := b.group, b.group.Entities.Alive(e)
	if store.Checked {
		for _, f := range b.fields {
			g.Use(store.Access{Component: f.component, Write: true})
		}
	}
	if g.Timeline.Watching() {
		b.stage(&g.deferred, v)
		g.deferred.insert(e)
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
	if g.Timeline.Watching() {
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
