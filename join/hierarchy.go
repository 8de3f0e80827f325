package join

import (
	"reflect"
)

// Parent is an optional element: the T of the entity's parent, which the loop does not
// write. It is nil if there is no parent, or if the parent has no T.
type Parent[T any] struct{ value T }

// Get returns a shallow copy of the value, if there is one.
func (p *Parent[T]) Get() (T, bool) { return (*Maybe[T])(p).Get() }

// Peek is [Read.Peek], and nil if there is no value.
func (p *Parent[T]) Peek() *T { return (*Maybe[T])(p).Peek() }

// Ancestor is [Parent] for the nearest ancestor that has a T.
type Ancestor[T any] struct{ value T }

// Get returns a shallow copy of the value, if there is one.
func (a *Ancestor[T]) Get() (T, bool) { return (*Maybe[T])(a).Get() }

// Peek is [Read.Peek], and nil if there is no value.
func (a *Ancestor[T]) Peek() *T { return (*Maybe[T])(a).Peek() }

func (Parent[T]) wraps() wrapping {
	return wrapping{outer: reflect.TypeFor[Parent[T]](), inner: reflect.TypeFor[T](), optional: true, owner: parent}
}

func (Ancestor[T]) wraps() wrapping {
	return wrapping{outer: reflect.TypeFor[Ancestor[T]](), inner: reflect.TypeFor[T](), optional: true, owner: ancestor}
}

// ParentsFirst orders the matches by their depth in the hierarchy, roots first. Other
// orderings, and then the driver's order, decide among those of one depth.
func ParentsFirst() Filter {
	return Filter{apply: func(q *query) { q.needTree().ordered = true }}
}

// SelfOrAncestorChanged is [Changed] that also matches everything with a T below a changed
// entity. Losing a T, and gaining, losing or changing a parent, count as changes too.
func SelfOrAncestorChanged[T any]() Filter {
	return Filter{apply: func(q *query) {
		c := q.uses(reflect.TypeFor[T]())
		b := &branches{tree: q.needTree()}
		b.follow(q, c)
		q.tree.branches = append(q.tree.branches, b)
		q.with, q.subsets = append(q.with, c), append(q.subsets, b)
	}}
}

// Along has a query take the target of R, a relation to one target, as an entity's parent.
// Without it that is the target of group.ChildOf.
func Along[R any]() Filter {
	return Filter{apply: func(q *query) {
		t, c := q.needTree(), q.uses(reflect.TypeFor[R]())
		if t.link != nil && t.link != c {
			mistake("a query goes along both %v and %v; it can have one hierarchy", t.link.Type, c.Type)
		}
		t.link = c
	}}
}
