package group

// Components whose type is known only at run time are passed as raw addresses.
// A value's address always points to a live value of its component's type.

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/store"
)

// value is one component's value on its way into a table. Functions take a list of
// them together with a base address, which is that of a bundle or of a lone value.
// Putting that address into the list would move what it points to onto the heap.
type value struct {
	component *store.Component
	offset    uintptr        // from the base
	at        unsafe.Pointer // if set, in place of that
}

func (v *value) address(base unsafe.Pointer) unsafe.Pointer {
	if v.at != nil {
		return v.at
	}
	return unsafe.Add(base, v.offset)
}

// valuesOf appends the values in components to an empty slice, a bundle's one by one.
// It panics, having changed nothing, unless they can all be written to one entity.
func (g *core) valuesOf(values []value, components []any) []value {
	for _, component := range components {
		t := reflect.TypeOf(component)
		if c := g.ByType.Get(t); c != nil {
			values = append(values, value{component: c, at: addressOf(&c.Layout, component)})
		} else {
			values = g.appendUnregistered(values, t, component)
		}
	}
	for i, v := range values {
		for _, earlier := range values[:i] {
			if earlier.component == v.component {
				mistake("%v is given twice for one entity; pass each component once", v.component.Type)
			}
		}
	}
	return values
}

func (g *core) appendUnregistered(values []value, t reflect.Type, component any) []value {
	var room [1]value
	fields := g.fieldsOf(&room, t)
	layout := store.LayoutOf(t)
	at := addressOf(&layout, component)
	for _, f := range fields {
		g.checkWritable(f.component)
		values = append(values, value{component: f.component, at: unsafe.Add(at, f.offset)})
	}
	return values
}

// addressOf returns the address of the value in an interface.
func addressOf(layout *store.Layout, component any) unsafe.Pointer {
	word := (*[2]unsafe.Pointer)(unsafe.Pointer(&component))[1]
	if layout.Size != unsafe.Sizeof(word) || !layout.HasPointers() {
		return word
	}
	// An interface may hold a value of one pointer in place of its address.
	box := reflect.New(reflect.TypeOf(component))
	box.Elem().Set(reflect.ValueOf(component))
	return box.UnsafePointer()
}

func address[T any](v *T) unsafe.Pointer { return unsafe.Pointer(v) }

// valueAt is Column.At with the size known to the compiler.
func valueAt[T any](column *store.Column, row int) (v *T) {
	return (*T)(unsafe.Add(column.Data, uintptr(row)*unsafe.Sizeof(*v)))
}
