package join

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

const maxElements = 8

// Query is any of the query types.
type Query interface {
	// Count returns how many entities match.
	Count() int
	shared() *query
}

// query is the part of a query that is the same for every list of element types.
type query struct {
	group *store.Group
	plan  plan
	// varying is set if two runs over one structure can differ in what they yield.
	varying  bool
	written  []*store.Component
	position store.Stamp // of the last run that reached its end
	spare    []*scratch
	pace     pace

	elements   []element
	with       []*store.Component // every required component, the elements' first
	without    []*store.Component
	tags       []tagTerm
	changes    []change
	predicates []predicate
	orders     []func(a, b entity.ID) int
	choices    []union  // the AnyOf filters that the structure decides
	subsets    []subset // the other filters that can list their entities
	related    []*related
	tree       *tree // nil unless the query looks at the hierarchy
	disabled   disabled

	// What the elements and filters above look at.
	used     []*store.Component
	usedTags []*store.Tag
	followed []change           // for its writes
	lost     []*store.Component // for its losses; nil stands for deaths
}

func mistake(format string, args ...any) { panic("join: " + fmt.Sprintf(format, args...)) }

func (q *query) shared() *query { return q }

func (q *query) init(g *group.Group, filters []Filter, elements ...wrapping) {
	q.group = store.Open(g)
	q.disabled.rows = disabledRowsOf(q.group)
	for _, w := range elements {
		q.addElement(element{Component: q.uses(w.inner), written: w.written, optional: w.optional, owner: w.owner})
	}
	for _, f := range filters {
		if f.apply == nil {
			mistake("a Filter is the zero value; make it with a function such as join.With")
		}
		f.apply(q)
	}
	if q.tree != nil {
		q.completeTree()
	}
	q.varying = len(q.changes)+len(q.predicates)+len(q.orders)+len(q.subsets) > 0 || q.parentsFirst()
	q.resolve()

	for _, c := range q.followed {
		q.group.Track(c.Component, c.added)
	}
	q.report(q.group.Declare)
	if q.mayNeedIndex() {
		q.group.Moves.On = true
	}
	store.AddCache(q.group, q, (*query).forget)
}

// report tells of each component and tag that the query uses.
func (q *query) report(to func(store.Access)) {
	for _, c := range q.used {
		use := store.Access{Component: c, Write: slices.Contains(q.written, c), Required: slices.Contains(q.with, c)}
		if slices.Contains(q.lost, c) || slices.ContainsFunc(q.followed, func(f change) bool { return f.Component == c }) {
			use.Position = &q.position
		}
		to(use)
	}
	for _, t := range q.usedTags {
		to(store.Access{Tag: t})
	}
	if slices.Contains(q.lost, nil) {
		to(store.Access{Allocator: true, Position: &q.position})
	}
}

func (q *query) parentsFirst() bool { return q.tree != nil && q.tree.ordered }

func (q *query) addElement(e element) {
	for _, other := range q.elements {
		if other.Component == e.Component && other.owner == e.owner {
			mistake("%v is an element twice; name it once", e.Type)
		}
	}
	if e.owner != self {
		e.tree = q.needTree()
	}
	q.elements = append(q.elements, e)
	if e.written {
		q.written = append(q.written, e.Component)
	}
	if !e.optional {
		q.with = append(q.with, e.Component)
	}
}

func (q *query) uses(t reflect.Type) *store.Component {
	c := componentOf(q.group, t)
	if !slices.Contains(q.used, c) {
		q.used = append(q.used, c)
	}
	return c
}

// mayNeedIndex reports whether the query reaches beyond its driver, or may once its types are registered.
func (q *query) mayNeedIndex() bool {
	beyond := func(c *store.Component) bool { return c.World == nil || c.World != q.plan.driver }
	return len(q.with)+len(q.choices) > 0 && (len(q.tags)+len(q.usedTags) > 0 || len(q.used) > 1 && slices.ContainsFunc(q.used, beyond))
}

// latest returns the group's version at the last structural change that concerns the query.
func (q *query) latest() (version uint64) {
	for _, c := range q.used {
		if c.World != nil {
			version = max(version, c.World.Version)
		}
	}
	for _, t := range q.usedTags {
		version = max(version, t.Version)
	}
	if q.disabled.tag != nil {
		version = max(version, q.disabled.tag.Version)
	}
	if len(q.with) == 0 {
		version = max(version, q.group.Population)
	}
	return version
}

// holds reports whether the living e has the components and tags that the query asks for.
func (q *query) holds(e entity.ID, with, without []*store.Component) bool {
	for _, t := range q.tags {
		if t.Members.Has(e.Index()) != t.wanted {
			return false
		}
	}
	for _, choice := range q.choices {
		if !choice.has(e, 0) {
			return false
		}
	}
	for _, c := range with {
		if column, _ := c.Find(e); column == nil {
			return false
		}
	}
	for _, c := range without {
		if column, _ := c.Find(e); column != nil {
			return false
		}
	}
	return true
}

// admits is holds for any handle. Only a subset brings in the dead, and they have nothing.
func (q *query) admits(e entity.ID) bool {
	if q.group.Entities.Alive(e) {
		return q.holds(e, q.with, q.without)
	}
	return len(q.subsets) > 0 && !q.requiresSomething()
}

func (q *query) requiresSomething() bool {
	return len(q.with)+len(q.choices) > 0 || slices.ContainsFunc(q.tags, func(t tagTerm) bool { return t.wanted })
}

// passes reports whether e, which holds, also passes the filters that look at writes and values.
func (q *query) passes(e entity.ID, changes []change, since store.Stamp) bool {
	for _, c := range changes {
		if !c.has(e, since) {
			return false
		}
	}
	for _, p := range q.predicates {
		if !p.keep(p.Pointer(e)) {
			return false
		}
	}
	return true
}
