// Package store holds the records behind Orrery's public objects: a group, a
// member world, a tag set. [Open] leads from an object to its record, and users
// cannot call it.
//
// Any package of the module may read a record. Changes go down three layers, each
// of which alone holds the way into the next:
//
//	GroupOps   package group       who is alive, tags, the tick, watchers
//	RowOps     member/rows.go      where each entity's row is
//	TableOps   archetype/rows.go   the rows themselves
//
// The interfaces exist so that these packages export none of it.
package store

// Ref is embedded, under an unexported alias, in a public type whose record is a T.
type Ref[T any] struct{ record *T }

// RefTo returns the Ref that opens to record.
func RefTo[T any](record *T) Ref[T] { return Ref[T]{record} }

func (r Ref[T]) open() *T { return r.record }

// Opener is a public type that embeds a Ref[T].
type Opener[T any] interface{ open() *T }

// Open returns the record behind a public object.
func Open[T any](public Opener[T]) *T { return public.open() }

// Constructors that a public package lends to the one above it.
var (
	// NewTables is set by package archetype.
	NewTables func(*Clock) (*Tables, TableOps)
	// NewWorld is set by package member.
	NewWorld func(g *Group, name string, index int) (*World, RowOps)
	// NewLog is set by package member. It returns the log of w, or of g if w is nil.
	NewLog func(g *Group, w *World) *Log
	// NewTagSet is set by package tags. It returns a *tags.Set.
	NewTagSet func(t *Tag) Opener[Tag]
)
