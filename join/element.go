package join

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Each wrapper below has exactly the layout of its T, so a query hands out
// pointers into a column of T as pointers to the wrapper.

// Read is a required element that the loop does not write.
type Read[T any] struct{ value T }

// Get returns a shallow copy of the value. Writing through a slice or map
// inside it is a write that nothing tracks.
func (r *Read[T]) Get() T { return r.value }

// Peek reads without a copy and records no write. Writing through the pointer is a mistake.
func (r *Read[T]) Peek() *T {
	if store.Checked {
		store.NotePeekedType(reflect.TypeFor[T]())
	}
	return &r.value
}

// Maybe is an optional element that the loop does not write. It is nil in a row
// whose entity has no T, and so is its slice in a chunk.
type Maybe[T any] struct{ value T }

// Get returns a shallow copy of the value, if there is one.
func (m *Maybe[T]) Get() (v T, ok bool) {
	if m == nil {
		return v, false
	}
	return m.value, true
}

// Peek is [Read.Peek], and nil if there is no value.
func (m *Maybe[T]) Peek() *T {
	if store.Checked {
		store.NotePeekedType(reflect.TypeFor[T]())
	}
	return (*T)(unsafe.Pointer(m))
}

// MaybeMut is an optional element that the loop writes.
type MaybeMut[T any] struct{ value T }

// Get returns a pointer to the value, or nil.
func (m *MaybeMut[T]) Get() *T {
	if m == nil {
		return nil
	}
	return &m.value
}

// element is one type parameter of a query.
type element struct {
	*store.Component
	written, optional bool
	owner             owner
	tree              *tree // nil if the owner is self
}

// owner is whose value an element is.
type owner uint8

const (
	self owner = iota
	parent
	ancestor
)

// ownerFor returns the entity that holds the element of the match e.
func (el *element) ownerFor(e entity.ID) entity.ID {
	switch el.owner {
	case parent:
		return el.tree.parentOf(e)
	case ancestor:
		return el.tree.ancestorWith(el.Component, e)
	}
	return e
}

// addressFor returns where the element of the match e is, or nil.
func (el *element) addressFor(e entity.ID) (at unsafe.Pointer) {
	inlined(func() {
		if el.owner != self {
			e = el.ownerFor(e)
		}
		if column, row := el.Find(e); column != nil {
			at = column.At(row)
		}
	})
	return at
}

// wrapper lets a query see through Read and its like.
type wrapper interface{ wraps() wrapping }

type wrapping struct {
	outer, inner      reflect.Type
	written, optional bool
	owner             owner
}

func (Read[T]) wraps() wrapping {
	return wrapping{outer: reflect.TypeFor[Read[T]](), inner: reflect.TypeFor[T]()}
}

func (Maybe[T]) wraps() wrapping {
	return wrapping{outer: reflect.TypeFor[Maybe[T]](), inner: reflect.TypeFor[T](), optional: true}
}

func (MaybeMut[T]) wraps() wrapping {
	return wrapping{outer: reflect.TypeFor[MaybeMut[T]](), inner: reflect.TypeFor[T](), written: true, optional: true}
}

func wrappingOf[E any]() wrapping {
	t := reflect.TypeFor[E]()
	if w, ok := any(new(E)).(wrapper); ok && w.wraps().outer == t {
		return w.wraps()
	}
	return wrapping{outer: t, inner: t, written: true}
}

func componentOf(g *store.Group, t reflect.Type) *store.Component {
	if c := g.ByType.Get(t); c != nil {
		return c
	}
	if err := store.CheckComponent(t); err != nil {
		mistake("%v", err)
	}
	if t.PkgPath() == reflect.TypeFor[Filter]().PkgPath() && t.Implements(reflect.TypeFor[wrapper]()) {
		mistake("%v is used as a component; only a query's elements are wrapped, and only once", t)
	}
	return g.ComponentFor(t)
}
