// Package archetype keeps the column tables of a member world.
//
// A table holds the entities that have exactly one set of the member's
// components, with one contiguous column for each. Adding or removing a
// component moves the entity's row along a cached edge to another table, and
// the last row fills the gap. Tables are visited in the order of their
// components' names, so the order never depends on which was made first.
//
// Programs change tables through package group and read them through package
// join. What they see of this package is [Stats], in the stats of a member.
package archetype

// Stats describes one table.
type Stats struct {
	Components []string // sorted
	Local      bool     // whether it holds local entities
	Rows       int
	Capacity   int // rows that fit without growing
	Bytes      int // handles, values and write stamps at that capacity
}
