package store

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// Component is one component type in one group. The record may exist before
// the type has a member, so that keys and queries find the type once it does.
type Component struct {
	// Locations is that of World, and empty while World is nil.
	Locations *handle.Array[Location]
	// Columns is indexed by Table.Index. It is nil, or too short, where a table
	// lacks the component.
	Columns []*Column
	Layout
	*Definition // replaced when a lazily used type is registered

	World *World // nil until the type is registered
	Index int    // position in World.Components
	ID    int    // position in Group.Components

	Tracked     bool // every column has Written stamps
	TrackedAdds bool // every column has Added stamps
	Watched     bool // Set announces itself as an Assigned change
	// Watchers are the observers of this component alone.
	Watchers []Observer
	writers  writers
	readAt   atomic.Uint64
	recency  recency
}

var nowhere handle.Array[Location]

// Find returns the column and row of e's value, or nil if e has none. It spells
// out Locations.At, which keeps it within the inliner's budget.
func (c *Component) Find(e entity.ID) (column *Column, row int) {
	slots, i := c.Locations.Shared, uint(e.Index())
	if i >= uint(len(slots)) {
		slots = c.Locations.Local
		if i -= handle.FirstLocal; i >= uint(len(slots)) {
			return
		}
	}
	if at := &slots[i]; at.Generation == e.Generation() && uint(at.Table) < uint(len(c.Columns)) {
		return c.Columns[at.Table], int(at.Row)
	}
	return
}

// Pointer returns the address of e's value, or nil. It records no write.
func (c *Component) Pointer(e entity.ID) unsafe.Pointer {
	if column, row := c.Find(e); column != nil {
		return column.At(row)
	}
	return nil
}

// In returns the component's column in t, a table of its own world, or nil.
func (c *Component) In(t *Table) *Column {
	if int(t.Index) < len(c.Columns) {
		return c.Columns[t.Index]
	}
	return nil
}

// Count returns how many entities have the component.
func (c *Component) Count() (n int) {
	for _, column := range c.Columns {
		if column != nil {
			n += column.Table.Len()
		}
	}
	return n
}

// MarkRead records that a reader of c's stamps has moved up to position. Every
// reader must call it: a loop in progress then stamps its rows again, so that
// the writes it has yet to make are not hidden from that reader.
func (c *Component) MarkRead(position Stamp) { c.readAt.Store(uint64(position)) }

// ReadAt returns the position last given to MarkRead.
func (c *Component) ReadAt() Stamp { return Stamp(c.readAt.Load()) }

// String names the Go type and its member, for messages.
func (c *Component) String() string {
	if c.World == nil {
		return c.Type.String()
	}
	return fmt.Sprintf("%v (%s)", c.Type, c.World.Name)
}

// CheckComponent returns why t cannot be a component, or nil.
func CheckComponent(t reflect.Type) error {
	switch {
	case t == nil:
		return fmt.Errorf("nil is not a component; pass a value of a named type")
	case t.Kind() == reflect.Pointer:
		return fmt.Errorf("%v is a pointer, not a component; use the value, %v", t, t.Elem())
	case t.Kind() == reflect.Interface:
		return fmt.Errorf("%v is an interface, not a component; wrap it in a struct", t)
	case t == reflect.TypeFor[entity.ID]():
		return fmt.Errorf("entity.ID is not a component; wrap it, as in type Target struct{ Entity entity.ID }")
	case t.PkgPath() == "":
		return fmt.Errorf("%v is not a component; declare a type for it, as in type Health %v", t, t)
	}
	return nil
}
