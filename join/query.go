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
	used       []*store.Component
	tags       []tagTerm
	changes    []change
	predicates []predicate
	orders     []func(a, b entity.ID) int
}

func mistake(format string, args ...any) { panic("join: " + fmt.Sprintf(format, args...)) }

func (q *query) shared() *query { return q }

func (q *query) init(g *group.Group, filters []Filter, elements ...wrapping) {
	q.group = store.Open(g)
	for _, w := range elements {
		q.addElement(element{q.uses(w.inner), w.written, w.optional})
	}
	for _, f := range filters {
		if f.apply == nil {
			mistake("a Filter is the zero value; make it with a function such as join.With")
		}
		f.apply(q)
	}
	q.varying = len(q.changes)+len(q.predicates)+len(q.orders) > 0
	q.resolve()

	for _, c := range q.changes {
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
		if slices.ContainsFunc(q.changes, func(f change) bool { return f.Component == c }) {
			use.Position = &q.position
		}
		to(use)
	}
	for _, t := range q.tags {
		if t.Tag != noTag {
			to(store.Access{Tag: t.Tag})
		}
	}
}

func (q *query) addElement(e element) {
	for _, other := range q.elements {
		if other.Component == e.Component {
			mistake("%v is an element twice; name it once", e.Type)
		}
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
	return len(q.with) > 0 && (len(q.tags) > 0 || len(q.used) > 1 && slices.ContainsFunc(q.used, beyond))
}

// latest returns the group's version at the last structural change that concerns the query.
func (q *query) latest() (version uint64) {
	for _, c := range q.used {
		if c.World != nil {
			version = max(version, c.World.Version)
		}
	}
	for _, t := range q.tags {
		version = max(version, t.Version)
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

// passes reports whether e, which holds, also passes the filters that look at writes and values.
func (q *query) passes(e entity.ID, changes []change, since store.Stamp) bool {
	for _, c := range changes {
		if column, row := c.Find(e); c.stamps(column).At(row) <= since {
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
