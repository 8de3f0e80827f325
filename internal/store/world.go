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
	WorldOps
	Locations handle.Array[Location]
	Tables    *Tables
	Group     *Group
	// Version is Group.Version at the member's last structural change.
	Version uint64
	Rows    int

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

// WorldOps is implemented by package member. It keeps rows, locations and
// versions in step and announces nothing: the caller tells observers. The
// caller also writes the values of gained components, which until then hold
// arbitrary bytes but no pointers, and are stamped as added and written.
type WorldOps interface {
	// Admit makes this member the home of c.
	Admit(c *Component)
	// Move takes e along an edge from its table, and returns its new row, if any.
	Move(e entity.ID, edge *Edge) int
	// MoveAll takes every row of edge.From along, and returns the first new row.
	MoveAll(edge *Edge) int
	// Arrive appends to t a row for an entity that has none here, and returns it.
	Arrive(t *Table, e entity.ID) int
	// ArriveAll does so for each entity in order, and returns the first row.
	ArriveAll(t *Table, entities []entity.ID) int
	// Leave removes e's row, whose slot in Locations is at.
	Leave(e entity.ID, at *Location)
	// Swap exchanges two rows of t. Moving is not writing.
	Swap(t *Table, a, b int)
	// Overwrite makes t, which has no stamps, list exactly the given entities. Rows
	// keep their values, whoever they now belong to. The caller also overwrites each
	// table that one of those entities, or another with its index, was in.
	Overwrite(t *Table, entities []entity.ID)
	// Clear removes every row of t.
	Clear(t *Table)
	// Compact gives memory back and returns how many tables it dropped.
	Compact() int
}
