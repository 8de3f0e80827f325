package join

import (
	"slices"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// Putting a table among a plan's costs about as much as matching this many.
const insertCost = 128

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
	for _, choice := range q.choices {
		if choice.world() == q.plan.driver && !choice.hasTable(t) {
			return false
		}
	}
	return true
}

// spanTables takes a span of each table that has rows. Unless a column has moved, only their lengths change.
func (q *query) spanTables() {
	p := &q.plan
	if q.varying {
		p.rows = p.driver.Rows // a change filter should not pay for counting those of quiet tables
		return
	}
	moved := p.placed != p.driver.Tables.Reallocations
	spans, whole, rows := p.spans, p.whole[:len(p.tables)], 0
	for i, t := range p.tables {
		s, n := whole[i], t.Len()
		rows += n
		switch {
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
	p.spans, p.spanned, p.rows, p.placed = spans, true, rows, p.driver.Tables.Reallocations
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
