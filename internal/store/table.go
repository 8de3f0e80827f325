package store

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// Column holds one component's values for the rows of one table.
type Column struct {
	Data unsafe.Pointer // never nil; moves when the table's capacity changes
	Layout
	Written   *Stamps // nil unless Component.Tracked
	Added     *Stamps // nil unless Component.TrackedAdds
	Component *Component
	Table     *Table
}

// At returns the address of a row's value.
func (c *Column) At(row int) unsafe.Pointer { return unsafe.Add(c.Data, uintptr(row)*c.Size) }

// Table holds the entities that have exactly one set of a member's components.
type Table struct {
	Entities []entity.ID // its capacity is that of every column
	Columns  []*Column   // ordered by Component.ID
	Index    uint32      // position in Tables.ByIndex; 0 for the two Outside tables
	Local    bool
	Stamped  bool // some column has stamps
	Words    bool // every column holds small plain values; see words.go
	Dropped  bool // by Compact; an edge that leads here is stale
	// Toggles caches, by Component.Index, the edge that adds or removes one component.
	Toggles []*Edge
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.Entities) }

// AppendNames appends the sorted names of the table's components.
func (t *Table) AppendNames(names []string) []string {
	start := len(names)
	for _, column := range t.Columns {
		names = append(names, column.Component.Name)
	}
	slices.Sort(names[start:])
	return names
}

// Edge is the prepared move of a row from one table to another.
type Edge struct {
	From, To *Table
	Kept     []ColumnPair
	Gained   []*Column // columns of To
	Lost     []*Column // columns of From
}

// ColumnPair is one component's column at both ends of an edge.
type ColumnPair struct{ From, To *Column }

// Tables is all the tables of one member.
type Tables struct {
	TablesOps
	// ByIndex finds a table from a Location. Index 0 and dropped tables are nil.
	ByIndex []*Table
	// Ordered is the order of iteration: shared tables before local ones, then by
	// the sorted names of their components. It includes empty tables.
	Ordered []*Table
	// Outside stands for "no row in this member", for shared and for local entities.
	Outside [2]Table
	// Shape counts changes to Ordered.
	Shape uint64
	// Reallocations counts changes of any Column.Data.
	Reallocations uint64
}

// OutsideFor returns the Outside table of local or of shared entities.
func (s *Tables) OutsideFor(local bool) *Table {
	if local {
		return &s.Outside[1]
	}
	return &s.Outside[0]
}

// Toggle returns the edge that adds c to t's components, or removes it if it is there.
func (s *Tables) Toggle(t *Table, c *Component) *Edge {
	if c.Index < len(t.Toggles) && t.Toggles[c.Index] != nil {
		return t.Toggles[c.Index]
	}
	return s.NewToggle(t, c)
}

// TablesOps is implemented by package archetype. It knows rows and not where
// entities are, so only package member changes rows through it. New rows hold
// arbitrary bytes but no pointers, and count as added and written at now.
type TablesOps interface {
	// TableFor returns the table with exactly these components, in any order,
	// which it creates if need be. No components give an Outside table.
	TableFor(components []*Component, local bool) *Table
	// NewToggle makes and caches the edge that Toggle returns.
	NewToggle(t *Table, c *Component) *Edge
	// Route returns the edge from a table to the one with the added components
	// and without the removed ones, which it creates if need be.
	Route(from *Table, add, remove []*Component) *Edge
	// Push appends a row for e.
	Push(t *Table, e entity.ID, now Stamp)
	// PushAll appends a row for each entity and returns the first.
	PushAll(t *Table, entities []entity.ID, now Stamp) int
	// Move takes a row along an edge between two real tables and returns its new
	// number. The last row of edge.From fills the gap.
	Move(edge *Edge, row int, now Stamp) int
	// MoveAll takes every row along the edge and returns the first new number.
	MoveAll(edge *Edge, now Stamp) int
	// Delete removes a row. The last row fills the gap.
	Delete(t *Table, row int)
	// Swap exchanges two rows, with their stamps.
	Swap(t *Table, a, b int)
	// Clear removes every row.
	Clear(t *Table)
	// Track gives c's columns the stamps that c.Tracked and c.TrackedAdds ask for.
	// Rows that exist count as older than any reader but one at position 0.
	Track(c *Component)
	// Reorder sorts Ordered again after a component was renamed.
	Reorder()
	// Compact drops empty tables, shrinks the others, and returns how many it dropped.
	Compact() int
}
