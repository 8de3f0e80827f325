package store

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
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
	Stamped  bool   // some column has stamps
	Words    bool   // every column holds small plain values; see words.go
	Dropped  bool   // by Compact; an edge that leads here is stale
	grown    uint64 // Group.Version when a row last came from outside the member
	Stay     Edge   // to itself: the start of every edge from here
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

// CompareTables gives the order of iteration. Only undeclared types can share a name.
func CompareTables(a, b *Table) int {
	if a.Local != b.Local {
		if a.Local {
			return 1
		}
		return -1
	}
	var roomA, roomB [16]string
	return cmp.Or(
		slices.Compare(a.AppendNames(roomA[:0]), b.AppendNames(roomB[:0])),
		slices.CompareFunc(a.Columns, b.Columns, func(x, y *Column) int { return x.Component.ID - y.Component.ID }),
	)
}

// Edge is the move of a row from one table to another. The edges from one table
// form a tree, in which each step adds or removes one component, so that finding
// an edge again takes no search and makes no table on the way.
type Edge struct {
	From *Table
	// To and the columns are nil until RowOps.Resolve.
	To     *Table
	Kept   []ColumnPair
	Gained []*Column // columns of To
	Lost   []*Column // columns of From

	Before  *Edge      // nil in Table.Stay
	Toggled *Component // the step from Before
	next    []*Edge    // by Component.Index
}

// Toggle returns the edge that goes on to add c if From lacks it, or else to remove
// it. No earlier step has toggled c.
func (e *Edge) Toggle(c *Component) *Edge {
	if c.Index < len(e.next) && e.next[c.Index] != nil {
		return e.next[c.Index]
	}
	return e.branch(c)
}

func (e *Edge) branch(c *Component) *Edge {
	e.next = handle.Extend(e.next, c.Index+1)
	e.next[c.Index] = &Edge{From: e.From, Before: e, Toggled: c}
	return e.next[c.Index]
}

// ColumnPair is one component's column at both ends of an edge.
type ColumnPair struct{ From, To *Column }

// Tables is all the tables of one member.
type Tables struct {
	// ByIndex finds a table from a Location. Index 0 and dropped tables are nil.
	ByIndex []*Table
	// Ordered is the order of iteration: shared tables before local ones, then by
	// the sorted names of their components. It includes empty tables.
	Ordered []*Table
	// Outside stands for "no row in this member", for shared and for local entities.
	Outside [2]Table
	// Shape counts changes to Ordered.
	Shape uint64
	// Newest is the tables that the last len(Newest) of those changes created, in order.
	Newest []*Table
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

// TableOps is implemented by package archetype, and only package member holds one.
// It knows rows, and not where entities are. New rows hold arbitrary bytes but no
// pointers, and count as just added and written.
type TableOps interface {
	// Resolve completes an edge, and creates the table that it leads to if need be.
	Resolve(edge *Edge)
	// Push appends a row for e.
	Push(t *Table, e entity.ID)
	// PushAll appends a row for each entity.
	PushAll(t *Table, entities []entity.ID)
	// Move takes a row along an edge between two real tables, to the end of edge.To.
	// The last row of edge.From fills the gap.
	Move(edge *Edge, row int)
	// MoveAll takes every row along such an edge.
	MoveAll(edge *Edge)
	// Delete removes a row. The last row fills the gap.
	Delete(t *Table, row int)
	// Swap exchanges two rows, with their stamps.
	Swap(t *Table, a, b int)
	// Overwrite makes t list exactly the given entities. Rows keep their values and
	// stamps, whoever they now belong to.
	Overwrite(t *Table, entities []entity.ID)
	// Refresh follows a change to c's name, or to the stamps that it asks for. Rows
	// that exist count as older than any reader but one at position 0.
	Refresh(c *Component)
	// Compact drops empty tables, shrinks the others, and returns how many it dropped.
	Compact() int
}
