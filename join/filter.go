package join

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/tags"
)

// Filter narrows or orders a query. It may name a type of any world, and can
// serve many queries. All of a query's filters must hold.
type Filter struct {
	apply  func(*query)
	subset func(*query) subset // nil unless AnyOf can take the filter
}

// With matches entities that have a T.
func With[T any]() Filter {
	t := reflect.TypeFor[T]()
	return Filter{
		apply:  func(q *query) { q.with = append(q.with, q.uses(t)) },
		subset: func(q *query) subset { return holders{q.uses(t)} },
	}
}

// Without matches entities that have no T.
func Without[T any]() Filter {
	return Filter{apply: func(q *query) { q.without = append(q.without, q.uses(reflect.TypeFor[T]())) }}
}

// Changed matches entities whose T was written since the query last ran to its
// end, and all that have a T the first time. Written means added, Set, Mut, or
// yielded to another query's written element.
func Changed[T any]() Filter { return changeFilter(reflect.TypeFor[T](), false) }

// Added matches entities that gained their T since the query last ran to its
// end, and all that have a T the first time.
func Added[T any]() Filter { return changeFilter(reflect.TypeFor[T](), true) }

func changeFilter(t reflect.Type, added bool) Filter {
	return Filter{
		apply: func(q *query) {
			c := q.changesOf(q.uses(t), added)
			q.with, q.changes = append(q.with, c.Component), append(q.changes, c)
		},
		subset: func(q *query) subset { return q.changesOf(q.uses(t), added) },
	}
}

// changesOf has the query follow the writes to c.
func (q *query) changesOf(c *store.Component, added bool) change {
	q.followed = append(q.followed, change{c, added})
	return change{c, added}
}

// Tagged matches entities that have the tag. A nil set, as tags.FindOf gives for
// a tag that does not exist, stays empty.
func Tagged(s *tags.Set) Filter {
	return Filter{
		apply:  func(q *query) { q.tags = append(q.tags, tagTerm{q.usesTag(s), true}) },
		subset: func(q *query) subset { return tagged{q.usesTag(s)} },
	}
}

// Untagged matches entities that do not have the tag.
func Untagged(s *tags.Set) Filter {
	return Filter{apply: func(q *query) { q.tags = append(q.tags, tagTerm{q.usesTag(s), false}) }}
}

func (q *query) usesTag(s *tags.Set) *store.Tag {
	if s == nil {
		return new(store.Tag)
	}
	t := store.Open(s)
	if t.Group != q.group {
		mistake("a tag filter's set is of another group; get it from this one with tags.Of or tags.Named")
	}
	q.usedTags = append(q.usedTags, t)
	q.disabled.included = q.disabled.included || t.Name == store.DisabledTag
	return t
}

// Where matches entities that have a T for which keep returns true. The query
// calls keep in batches, ahead of the loop's body.
func Where[T any](keep func(T) bool) Filter {
	return Filter{apply: func(q *query) {
		c := q.uses(reflect.TypeFor[T]())
		q.with = append(q.with, c)
		q.predicates = append(q.predicates, predicate{c, func(v unsafe.Pointer) bool { return keep(*(*T)(v)) }})
	}}
}

// Equal matches entities whose T is want. It looks at every T; a group.Index does not.
func Equal[T comparable](want T) Filter { return Where(func(v T) bool { return v == want }) }

// OrderBy matches entities that have a T and sorts them by it, on every run.
// A later ordering breaks ties, and after that the driver's order does.
func OrderBy[T any](compare func(a, b T) int) Filter {
	return Filter{apply: func(q *query) {
		c := q.uses(reflect.TypeFor[T]())
		q.with = append(q.with, c)
		q.orders = append(q.orders, func(a, b entity.ID) int { return compare(*(*T)(c.Pointer(a)), *(*T)(c.Pointer(b))) })
	}}
}

// ByHandle sorts the matches by handle, on every run. That order is the same on
// a source and its replicas.
func ByHandle() Filter {
	return Filter{apply: func(q *query) { q.orders = append(q.orders, entity.Compare) }}
}

type tagTerm struct {
	*store.Tag
	wanted bool
}

type predicate struct {
	*store.Component
	keep func(unsafe.Pointer) bool
}
