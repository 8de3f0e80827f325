// Package savefile is a snapshot as its bytes describe it, without the game's
// Go types. docs/snapshot.cddl specifies the format.
//
//	bytes to File         Read, ReadOnly, ReadHeader
//	File to bytes         File.Write
//	entity by entity      File.Entities, File.Verify
package savefile

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// Version is the newest format that this package reads. A file is written in the
// oldest that can hold it: 2 if a shape has a variant, and else 1.
const Version = 2

// Errors about the bytes of a file wrap one of these, or an error of package codec.
var (
	ErrCorrupt = wire.ErrMalformed
	ErrNewer   = errors.New("written by a newer program")
	ErrLimit   = errors.New("over a limit")
)

// ErrUndeclared means that a type has no name under which a file could hold it.
var ErrUndeclared = errors.New("an undeclared component cannot be saved")

// File is one snapshot. [Read] checks all that the comments here promise, but
// not the contents of columns and values.
type File struct {
	Format     uint64 // as read; the oldest that may be written
	Header     *Value // the game's own; may be nil
	Compressed bool
	Tick       uint64
	// Partial marks a chosen set of entities, which has no allocator.
	Partial bool
	// Slots has the living entities in handle order. Unless the file is partial,
	// it has a place for every issued index, which is zero if no entity is there.
	Slots      []entity.ID
	Free       []entity.ID // the next handle of each free index; the last goes first
	Components []*Type     // ordered by name
	// Tables that share a component, directly or through others, share no entity.
	Tables    []Table
	Tags      []Tag      // ordered by name
	Resources []Resource // ordered by scope, then by name
	Cursor    []byte     // one CBOR item that belongs to package delta; may be nil

	// Room is what [Read] has left of the limit on memory, for decoding the values.
	Room codec.Allowance
	// ValueBytes tells [File.Write] how much of that room decoding will take.
	ValueBytes uint64
}

// Type describes a component or a resource.
type Type struct {
	Name    string
	Version uint64
	Shape   *codec.Shape
}

// Value is one value as plain CBOR.
type Value struct {
	*Type
	Data []byte
}

// Table holds some components of some entities, in the order of iteration.
type Table struct {
	Entities []entity.ID
	Columns  []Column // ordered by name; at least one
}

// Column is one component of a table, as codec.Codec.AppendColumn writes it.
type Column struct {
	*Type // one of File.Components
	Data  []byte
	// Packed stands in for Data in a file that is only going to be written.
	Packed *codec.Packed
}

// Tag lists the entities that have one tag, in handle order.
type Tag struct {
	Name     string
	Entities []entity.ID
}

// Resource is a resource of the group, or of the member that Scope names.
type Resource struct {
	Scope string
	Value
}

// Title returns the name, and the scope if there is one.
func (r Resource) Title() string {
	if r.Scope == "" {
		return r.Name
	}
	return r.Name + " in " + r.Scope
}

// SortTables puts the tables in the order in which they are written: by the
// names of their columns.
func (f *File) SortTables() {
	slices.SortStableFunc(f.Tables, func(a, b Table) int {
		return slices.CompareFunc(a.Columns, b.Columns, func(a, b Column) int { return cmp.Compare(a.Name, b.Name) })
	})
}

// SortResources puts the resources in the order in which they are written.
func (f *File) SortResources() {
	slices.SortStableFunc(f.Resources, CompareResources)
}

// CompareResources orders by scope, then by name.
func CompareResources(a, b Resource) int {
	return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name))
}

// Format returns the oldest format that can describe t.
func (t *Type) Format() uint64 {
	if t.Shape.HasVariant() {
		return 2
	}
	return 1
}

// neededFormat returns the format in which f is written.
func (f *File) neededFormat() uint64 {
	format := max(f.Format, 1)
	if f.Header != nil {
		format = max(format, f.Header.Format())
	}
	for _, t := range f.Components {
		format = max(format, t.Format())
	}
	for _, r := range f.Resources {
		format = max(format, r.Format())
	}
	return format
}

// Living yields the entities in handle order.
func (f *File) Living() iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		for _, e := range f.Slots {
			if !e.IsZero() && !yield(e) {
				return
			}
		}
	}
}

// Len counts the living entities.
func (f *File) Len() (n int) {
	for range f.Living() {
		n++
	}
	return n
}

// Slot returns the position in Slots of e, which must be there.
func (f *File) Slot(e entity.ID) int {
	if !f.Partial {
		return int(e.Index())
	}
	slot, _ := slices.BinarySearchFunc(f.Slots, e, entity.Compare)
	return slot
}
