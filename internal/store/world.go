package store

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// Location is where an entity's row is in one member. It is zero if there is none.
type Location struct {
	Generation, Table, Row uint32
}

// World is the record behind a member.World.
type World struct {
	Locations handle.Array[Location]
	Tables    *Tables
	Group     *Group
	// Version is Group.Version at the member's last structural change.
	Version  uint64
	Rows     int
	arrivals arrivals

	Name       string
	Index      int // as users see it; -1 for the built-in member
	Components []*Component
	Scope      Scope
	Log        *Log
	Public     Opener[World] // the *member.World
}

// Has reports whether the living entity e has a row here.
func (w *World) Has(e entity.ID) bool {
	at := w.Locations.At(e)
	return at != nil && at.Table != 0
}

// TableOf returns the table of the living entity e, an Outside one if it has no row.
func (w *World) TableOf(e entity.ID) *Table {
	if at := w.Locations.At(e); at != nil && at.Table != 0 {
		return w.Tables.ByIndex[at.Table]
	}
	return w.Tables.OutsideFor(e.IsLocal())
}

// RowOps is implemented by package member, and only package group holds one. It
// keeps rows, locations and versions in step and announces nothing. The caller
// writes the values of gained components, which until then hold arbitrary bytes
// but no pointers, and are stamped as added and written.
type RowOps interface {
	// Declare makes this member the home of c. If it is already, it follows a change
	// to c's name or to the stamps that c asks for.
	Declare(c *Component)
	// Resolve completes an edge. The other methods take only complete ones.
	Resolve(edge *Edge)
	// Move takes e along an edge from its table, and returns its new row, if any.
	Move(e entity.ID, edge *Edge) int
	// MoveAll takes entities along an edge, and returns the first new row. They are
	// all the rows of edge.From, unless that is an Outside table.
	MoveAll(entities []entity.ID, edge *Edge) int
	// Leave removes e's row, whose slot in Locations is at.
	Leave(e entity.ID, at *Location)
	// Swap exchanges two rows of t. Moving is not writing.
	Swap(t *Table, a, b int)
	// Overwrite makes t list exactly the given entities, as TableOps.Overwrite does.
	// The caller also overwrites each table that one of those entities, or another
	// with its index, was in.
	Overwrite(t *Table, entities []entity.ID)
	// Compact gives memory back and returns how many tables it dropped.
	Compact() int
}
