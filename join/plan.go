package join

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// strategy is how a query finds the entities that have the right components
// and tags. Every strategy gives them in the same order.
type strategy uint8

const (
	byTables strategy = iota // every row of the matching tables matches
	byMasks                  // the same, but for the rows of disabled entities
	byIndex                  // each matching table has a mask of rows, and links to other worlds
	byList                   // the matches are few, or no world drives: they are listed one by one
)

// A list is made when a required component or tag is this much rarer than the driver's rows.
const rarity = 32

// A join of up to this many rows keeps its spans if it can, as finding them would be most of a run.
const smallJoin = 1024

// plan is what a query remembers between runs. None of it affects the results.
type plan struct {
	checked  uint64 // Group.Version when the plan was last found current
	strategy strategy
	rows     int // in the matching tables; only a bound if the query is varying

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
	hidden *hidden // only byMasks
	index  index
	list   listing
	found  []entity.ID // scratch for list
}

// foreign is the terms of a query that are not about its driver.
type foreign struct {
	with, without []*store.Component
	changes       []change
	elements      bool // some element is of another world or entity
	filtered      bool // finding the elements does not settle whether an enabled entity holds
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
	if !p.hopeless {
		p.driver = q.driver()
	}
	if p.driver != nil {
		p.foreign = q.foreignTo(p.driver)
	}
}

// driver returns the world whose tables the query goes through, or nil if no one world holds every match.
func (q *query) driver() *store.World {
	for _, e := range q.elements {
		if e.written && !e.optional {
			return e.World
		}
	}
	if len(q.with) > 0 {
		return q.with[0].World
	}
	for _, choice := range q.choices {
		if w := choice.world(); w != nil {
			return w
		}
	}
	return nil
}

func (q *query) foreignTo(driver *store.World) foreign {
	native := func(c *store.Component) bool { return c.World == nil || c.World == driver }
	f := foreign{
		with:     slices.DeleteFunc(slices.Clone(q.with), native),
		without:  slices.DeleteFunc(slices.Clone(q.without), native),
		changes:  slices.DeleteFunc(slices.Clone(q.changes), func(c change) bool { return native(c.Component) }),
		elements: slices.ContainsFunc(q.elements, func(e element) bool { return !native(e.Component) || e.owner != self }),
	}
	noElement := func(c *store.Component) bool {
		return !slices.ContainsFunc(q.elements, func(e element) bool { return e.Component == c && !e.optional })
	}
	f.filtered = len(q.tags) > q.disabled.terms() || len(f.without) > 0 || slices.ContainsFunc(f.with, noElement) ||
		slices.ContainsFunc(q.choices, func(u union) bool { return u.world() != driver })
	return f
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
	q.forgetDisabled()
}

// refresh brings the plan up to date with the group's structure.
func (q *query) refresh() {
	q.followDisabled()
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
		if len(q.subsets) == 0 {
			q.listUndriven()
		}
		return
	case p.shape != p.driver.Tables.Shape:
		q.matchTables()
	}

	if !p.foreign.filtered && !p.foreign.elements && !q.parentsFirst() {
		p.strategy = byTables
		q.spanTables()
		if q.disabled.skipping {
			q.maskDisabled()
		}
		return
	}
	p.rows = 0
	for _, t := range p.tables {
		p.rows += t.Len()
	}
	if rare, size := q.rarest(); size < p.rows/rarity {
		p.strategy = byList
		q.listRare(rare)
	} else {
		p.strategy = byIndex
		q.updateIndex()
		p.spanned = p.rows <= smallJoin && q.spanJoin()
	}
}

// locate returns where e is in the driver, or nil unless that is a matching table.
func (p *plan) locate(e entity.ID) *store.Location {
	at := p.driver.Locations.At(e)
	if at == nil || at.Generation != e.Generation() || p.ranks[at.Table] == 0 {
		return nil
	}
	return at
}

// indexOf returns the index of a matching table, or nil if the plan uses none.
func (p *plan) indexOf(t *store.Table) *tableIndex {
	if p.strategy != byIndex {
		return nil
	}
	return &p.index.tables[t.Index]
}
