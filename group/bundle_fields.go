package group

import (
	"reflect"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/store"
)

// bundleTypes has the fields of each type that NewBundle was given. Readers add to it.
type bundleTypes struct {
	lock   sync.Mutex
	fields map[reflect.Type][]value
}

// declareBundle returns the fields of t, and from then on t stands for them.
func (g *core) declareBundle(t reflect.Type) []value {
	if t.Kind() != reflect.Struct {
		mistake("the bundle %v is not a struct; use a struct with one field for each component", t)
	}
	fields := make([]value, 0, t.NumField())
	for f := range t.Fields() {
		if err := store.CheckComponent(f.Type); err != nil {
			mistake("bundle %v, field %s: %v", t, f.Name, err)
		}
		c := g.ComponentFor(f.Type)
		if hasField(fields, c) {
			mistake("the bundle %v has two fields of type %v; an entity has one of each component", t, f.Type)
		}
		fields = append(fields, value{component: c, offset: f.Offset})
	}
	g.bundles.lock.Lock()
	defer g.bundles.lock.Unlock()
	if g.bundles.fields == nil {
		g.bundles.fields = map[reflect.Type][]value{}
	}
	g.bundles.fields[t] = fields
	return fields
}

func hasField(fields []value, c *store.Component) bool {
	return slices.ContainsFunc(fields, func(f value) bool { return f.component == c })
}

// bundleFields returns the fields that t stands for. A type that is registered
// as a component stands for itself.
func (g *core) bundleFields(t reflect.Type) (fields []value, isBundle bool) {
	if g.ByType.Get(t) != nil {
		return nil, false
	}
	g.bundles.lock.Lock()
	defer g.bundles.lock.Unlock()
	fields, isBundle = g.bundles.fields[t]
	return fields, isBundle
}

// flatten returns fields with each nested bundle replaced by its own.
func (g *core) flatten(fields []value) []value {
	nested := func(f value) bool {
		_, isBundle := g.bundleFields(f.component.Type)
		return isBundle
	}
	if !slices.ContainsFunc(fields, nested) {
		return fields
	}
	var flat []value
	for _, outer := range fields {
		inner, isBundle := g.bundleFields(outer.component.Type)
		if !isBundle {
			inner = []value{{component: outer.component}}
		}
		for _, f := range g.flatten(inner) {
			if hasField(flat, f.component) {
				mistake("a bundle and one nested in it both have a %v; an entity has one of each component", f.component.Type)
			}
			flat = append(flat, value{component: f.component, offset: outer.offset + f.offset})
		}
	}
	return flat
}

// fieldsOf returns the components that a value of type t stands for, in room if t is one itself.
func (g *core) fieldsOf(room *[1]value, t reflect.Type) []value {
	if fields, isBundle := g.bundleFields(t); isBundle {
		return g.flatten(fields)
	}
	room[0] = value{component: g.ComponentFor(t)}
	return room[:]
}
