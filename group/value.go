package group

// Components whose type is known only at run time are passed as raw addresses.
// A value's address always points to a live value of its component's type.

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// value is one component's value on its way into a table.
type value struct {
	component *store.Component
	at        unsafe.Pointer
}

// valuesOf appends the values in components. It panics, having changed nothing,
// unless they can all be written to one entity.
func (g *core) valuesOf(values []value, components []any) []value {
	for i, component := range components {
		c := g.ComponentFor(reflect.TypeOf(component))
		g.checkWritable(c)
		for _, earlier := range values[len(values)-i:] {
			if earlier.component == c {
				mistake("%v is given twice for one entity; pass each component once", c.Type)
			}
		}
		values = append(values, value{c, addressOf(c, component)})
	}
	return values
}

func addressOf(c *store.Component, component any) unsafe.Pointer {
	word := (*[2]unsafe.Pointer)(unsafe.Pointer(&component))[1]
	if c.Size != unsafe.Sizeof(word) || !c.HasPointers() {
		return word
	}
	// An interface may hold a value of one pointer in place of its address.
	box := reflect.New(c.Type)
	box.Elem().Set(reflect.ValueOf(component))
	return box.UnsafePointer()
}

// componentsIn returns, in scratch memory, the components of values that w holds.
func (g *core) componentsIn(w *store.World, values []value) []*store.Component {
	g.components = g.components[:0]
	for _, v := range values {
		if v.component.World == w {
			g.components = append(g.components, v.component)
		}
	}
	return g.components
}

// writeRows gives rows and values to entities that have none and are all local or all shared.
func (g *core) writeRows(entities []entity.ID, values []value) {
	for _, v := range values {
		g.Place(v.component)
	}
	for _, w := range g.Worlds {
		components := g.componentsIn(w, values)
		if len(components) == 0 {
			continue
		}
		t := w.Tables.TableFor(components, entities[0].IsLocal())
		first := w.ArriveAll(t, entities)
		for _, v := range values {
			if c := v.component; c.World == w {
				c.Fill(c.In(t).At(first), v.at, len(entities))
			}
		}
	}
}

func address[T any](v *T) unsafe.Pointer { return unsafe.Pointer(v) }

// valueAt is Column.At with the size known to the compiler.
func valueAt[T any](column *store.Column, row int) (v *T) {
	return (*T)(unsafe.Add(column.Data, uintptr(row)*unsafe.Sizeof(*v)))
}
