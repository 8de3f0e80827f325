package group

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Get returns a shallow copy of e's T.
func Get[T any](g *Group, e entity.ID) (T, bool) {
	return inlined(func() (v T, ok bool) {
		if p := g.core.read(reflect.TypeFor[T](), e); p != nil {
			return *(*T)(p), true
		}
		return v, false
	})
}

// read finds a type and then e's value of it, in one call.
func (g *core) read(t reflect.Type, e entity.ID) unsafe.Pointer {
	c := g.ByType.Get(t)
	if c == nil {
		c = g.ComponentFor(t)
	}
	if store.Checked {
		g.Use(store.Access{Component: c})
	}
	if column, row := c.Find(e); column != nil {
		return column.At(row)
	}
	return nil
}

// Mut returns a pointer to e's T and records a write, or nil if e has none.
// The pointer is valid until the next structural change in T's world. Finish
// writing through it before anything looks for changes.
func Mut[T any](g *Group, e entity.ID) *T { return keyOf[T](g).Mut(e) }

// Set replaces e's T or adds it. It returns false if e is not alive. An
// undeclared T is registered in the member "game".
func Set[T any](g *Group, e entity.ID, v T) bool { return keyOf[T](g).Set(e, v) }

// Has reports whether e is alive and has a T.
func Has[T any](g *Group, e entity.ID) bool { return g.core.read(reflect.TypeFor[T](), e) != nil }

// Remove takes e's T away and reports whether it had one.
func Remove[T any](g *Group, e entity.ID) bool { return keyOf[T](g).Remove(e) }

// Key reaches one component of one group without looking up its type. It stays
// valid for the life of the group.
type Key[T any] struct {
	group     *core
	component *store.Component
}

// KeyOf returns the key of T. It registers nothing: the key of an undeclared
// type finds nothing until the type is written.
func KeyOf[T any](g *Group) Key[T] {
	k := keyOf[T](g)
	g.core.Declare(store.Access{Component: k.component, Write: true})
	return k
}

func keyOf[T any](g *Group) Key[T] { return Key[T]{&g.core, componentOf[T](&g.core)} }

// Get is [Get] for the key's type.
func (k Key[T]) Get(e entity.ID) (T, bool) {
	if store.Checked {
		k.group.Use(store.Access{Component: k.component})
	}
	return inlined(func() (v T, ok bool) {
		if column, row := k.component.Find(e); column != nil {
			return *valueAt[T](column, row), true
		}
		return v, false
	})
}

// Peek returns a pointer to e's T, or nil. It makes no copy and records no write, so
// writing through it is a mistake, which a build with the tag orrery_checks reports.
// The pointer is valid until the next structural change in T's world.
func (k Key[T]) Peek(e entity.ID) *T {
	if store.Checked {
		k.group.Use(store.Access{Component: k.component})
		k.group.Peeks.Note(k.component, e)
	}
	v, _ := inlined(func() (*T, bool) {
		if column, row := k.component.Find(e); column != nil {
			return valueAt[T](column, row), true
		}
		return nil, false
	})
	return v
}

// inlined calls f. The compiler gives a function literal ten times the inlining
// budget of a method, so a method that goes through here costs its caller no call.
func inlined[T any](f func() (T, bool)) (T, bool) { return f() }

// Mut is [Mut] for the key's type.
func (k Key[T]) Mut(e entity.ID) *T { return (*T)(k.group.mut(e, k.component)) }

// Has is [Has] for the key's type.
func (k Key[T]) Has(e entity.ID) bool {
	if store.Checked {
		k.group.Use(store.Access{Component: k.component})
	}
	return k.component.Pointer(e) != nil
}

// Set is [Set] for the key's type.
func (k Key[T]) Set(e entity.ID, v T) bool { return k.group.set(e, k.component, address(&v)) }

// Remove is [Remove] for the key's type.
func (k Key[T]) Remove(e entity.ID) bool { return k.group.remove(e, k.component) }
