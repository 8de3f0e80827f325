package join

import (
	"slices"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// strategy is how a query finds the entities that have the right components
// and tags. Every strategy gives them in the same order.
type strategy uint8

const (
	byTables strategy = iota // every row of the matching tables matches
	byIndex                  // each matching table has a mask of rows, and links to other worlds
	byList                   // the matches are few, or no world drives: they are listed one by one
)

// A list is made when a required component or tag is this much rarer than the driver's rows.
const rarity = 32

// Putting a table among a plan's costs about as much as matching this many.
const insertCost = 128

// A join of up to this many rows keeps its spans if it can, as finding them would be most of a run.
const smallJoin = 1024

// plan is what a query remembers between runs. None of it affects the results.
type plan struct {
	checked  uint64 // Group.Version when the plan was last found current
	strategy strategy
	rows     int // in the matching tables

	spanned bool    // spans hold what every run yields; always so byTables, unless the query is varying
	spans   []*span // one for each table that has matches, if spanned
	linked  bool    // some of spans are not direct

	built      uint64 // query.latest() for which the plan was made
	registered int    // how many components the group had when resolved
	hopeless   bool   // a required component is not registered
	driver     *store.World
	foreign    foreign

	shape  uint64 // Tables.Shape of the driver when tables were matched
	tables []*store.Table
	whole  []*span // by position in tables; kept between plans, and nil until the table has a match
	placed uint64  // Tables.Reallocations of the driver when whole was made
	ranks  []int32 // by Table.Index: 1 + the position in tables, or 0
	index  index
	list   listing
}

// foreign is the terms of a query that are not about its driver.
type foreign struct {
	with, without []*store.Component
	changes       []change
	elements      bool // some element is of another world
	filtered      bool // finding the elements does not settle whether an entity holds
}

const never = ^uint64(0)

// resolve chooses the driver, as far as the registered types allow.
func (q *query) resolve() {
	var writer *store.Component
	for _, c := range q.written {
		switch {
		case c.World == nil:
		case writer == nil:
			writer = c
		case c.World != writer.World:
			mistake("%v and %v are both written, but a join writes to one world; wrap one in join.Read", writer, c)
		}
	}

	p := &q.plan
	*p = plan{checked: never, built: never, shape: never, registered: q.registered()}
	p.hopeless = slices.ContainsFunc(q.with, func(c *store.Component) bool { return c.World == nil })
	if p.hopeless || len(q.with) == 0 {
		return
	}
	p.driver = q.with[0].World
	if i := slices.IndexFunc(q.elements, func(e element) bool { return e.written && !e.optional }); i >= 0 {
		p.driver = q.elements[i].World
	}

	native := func(c *store.Component) bool { return c.World == nil || c.World == p.driver }
	p.foreign = foreign{
		with:     slices.DeleteFunc(slices.Clone(q.with), native),
		without:  slices.DeleteFunc(slices.Clone(q.without), native),
		changes:  slices.DeleteFunc(slices.Clone(q.changes), func(c change) bool { return native(c.Component) }),
		elements: slices.ContainsFunc(q.elements, func(e element) bool { return !native(e.Component) }),
	}
	p.foreign.filtered = len(q.tags)+len(p.foreign.without) > 0 || slices.ContainsFunc(p.foreign.with, func(c *store.Component) bool {
		return !slices.ContainsFunc(q.elements, func(e element) bool { return e.Component == c && !e.optional })
	})
}

// registered returns how many of the query's types have a member.
func (q *query) registered() (n int) {
	for _, c := range q.used {
		if c.World != nil {
			n++
		}
	}
	return n
}

// forget drops all that the query remembers of the group's memory.
func (q *query) forget() {
	q.plan = plan{checked: never, built: never, registered: -1}
	q.spare = nil
}

// refresh brings the plan up to date with the group's structure.
func (q *query) refresh() {
	p, latest := &q.plan, q.latest()
	if p.built != latest {
		if p.registered != q.registered() {
			q.resolve()
		}
		q.replan()
		p.built = latest
	}
	p.checked = q.group.Version
}

func (q *query) replan() {
	p := &q.plan
	p.spans, p.spanned, p.linked = p.spans[:0], false, false
	switch {
	case p.hopeless:
		p.strategy, p.spanned = byTables, true
		return
	case p.driver == nil:
		p.strategy = byList
		q.listByHandle()
		return
	case p.shape != p.driver.Tables.Shape:
		q.matchTables()
	}

	if len(q.tags)+len(p.foreign.with)+len(p.foreign.without) == 0 && !p.foreign.elements {
		p.strategy = byTables
		q.spanTables()
		return
	}
	p.rows = 0
	for _, t := range p.tables {
		p.rows += t.Len()
	}
	if rare := q.rarest(); rare.size < p.rows/rarity {
		p.strategy = byList
		q.listRare(rare)
	} else {
		p.strategy = byIndex
		q.updateIndex()
		p.spanned = p.rows <= smallJoin && q.spanJoin()
	}
}

// matchTables follows the driver's tables. It looks only at the new ones, unless the others have changed too.
func (q *query) matchTables() {
	p, all := &q.plan, q.plan.driver.Tables
	firstNew := 0
	if behind := all.Shape - p.shape; p.shape != never && behind <= uint64(min(len(all.Newest), len(all.Ordered)/insertCost+1)) {
		firstNew = len(p.tables)
		for _, t := range all.Newest[len(all.Newest)-int(behind):] {
			if q.accepts(t) {
				at, _ := slices.BinarySearchFunc(p.tables, t, store.CompareTables)
				p.tables, p.whole = slices.Insert(p.tables, at, t), slices.Insert(p.whole, at, nil)
				firstNew = min(firstNew, at)
			}
		}
	} else {
		p.tables = p.tables[:0]
		for _, t := range all.Ordered {
			if q.accepts(t) {
				p.tables = append(p.tables, t)
			}
		}
		p.whole = make([]*span, len(p.tables))
		clear(p.ranks)
	}
	p.shape, p.ranks = all.Shape, handle.Extend(p.ranks, len(all.ByIndex))
	for i, t := range p.tables[firstNew:] {
		p.ranks[t.Index] = int32(firstNew + i + 1)
	}
}

// accepts reports whether a table of the driver has the components that the query asks for there.
func (q *query) accepts(t *store.Table) bool {
	for _, c := range q.with {
		if c.World == q.plan.driver && c.In(t) == nil {
			return false
		}
	}
	for _, c := range q.without {
		if c.World == q.plan.driver && c.In(t) != nil {
			return false
		}
	}
	return true
}

// spanTables takes a span of each table that has rows. Unless a column has moved, only their lengths change.
func (q *query) spanTables() {
	p := &q.plan
	moved := p.placed != p.driver.Tables.Reallocations
	spans, whole, rows := p.spans, p.whole[:len(p.tables)], 0
	for i, t := range p.tables {
		s, n := whole[i], t.Len()
		rows += n
		switch {
		case q.varying:
			continue
		case n == 0:
			if moved {
				whole[i] = nil // lets go of outgrown columns
			}
			continue
		case s == nil || moved || &s.ids[0] != &t.Entities[0]:
			s = p.wholeSpan(i)
			q.spanRows(s, t, 0, n)
		case s.rows != n:
			s.resize(n)
		}
		spans = append(spans, s)
	}
	p.spans, p.spanned, p.rows, p.placed = spans, !q.varying, rows, p.driver.Tables.Reallocations
}

func (p *plan) wholeSpan(i int) *span {
	if p.whole[i] == nil {
		p.whole[i] = new(span)
	}
	return p.whole[i]
}

// spanJoin takes a span of each table that has matches. It gives up, and
// reports false, if the matches can vary or are only some rows of a table.
func (q *query) spanJoin() bool {
	if q.varying {
		return false
	}
	p := &q.plan
	for i, t := range p.tables {
		x := p.indexOf(t)
		matches := x.count(t)
		if matches == 0 {
			continue
		}
		if matches < t.Len() {
			return false
		}
		s := p.wholeSpan(i)
		p.spans = append(p.spans, s)
		q.spanIndexed(s, x, t, 0, matches)
		p.linked = p.linked || s.direct == 0
	}
	return true
}

// indexOf returns the index of a matching table, or nil if the plan uses none.
func (p *plan) indexOf(t *store.Table) *tableIndex {
	if p.strategy != byIndex {
		return nil
	}
	return &p.index.tables[t.Index]
}
