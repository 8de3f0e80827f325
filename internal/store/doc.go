// Package store is how Orrery's packages reach each other's machinery.
//
// Each public object (a group, a member world, a tag set) has a record here.
// Any package of the module may read a record's fields. Changes go through the
// record's embedded Ops interface, which the public package that owns the job
// implements: archetype for [Tables], member for [World], group for [Group].
// [Open] leads from a public object to its record, and users cannot call it.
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

// Constructors that a public package lends to the packages above it.
var (
	// NewTables is set by package archetype.
	NewTables func() *Tables
	// NewWorld is set by package member. It returns a *member.World.
	NewWorld func(g *Group, name string, index int) Opener[World]
	// NewLog is set by package member. It returns the log of w, or of g if w is nil.
	NewLog func(g *Group, w *World) *Log
	// NewTagSet is set by package tags. It returns a *tags.Set.
	NewTagSet func(t *Tag) Opener[Tag]
)
