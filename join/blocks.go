package join

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/store"
)

// A change filter looks at each table of a query that has no more than this many.
const fewTables = 8

// listWritten lists the matching tables in which c may find something. It gives up if they are not few.
func (w *walk) listWritten(c change) bool {
	p, s := &w.q.plan, w.scratch
	if c.World != p.driver {
		return false
	}
	s.written = s.written[:0]
	budget := len(p.tables) / 4
	for column := range c.WrittenSince(w.since) {
		budget--
		if budget < 0 {
			return false
		}
		if t := column.Table; int(t.Index) < len(p.ranks) && p.ranks[t.Index] != 0 {
			s.written = append(s.written, t)
		}
	}
	slices.SortFunc(s.written, func(a, b *store.Table) int { return int(p.ranks[a.Index] - p.ranks[b.Index]) })
	return true
}

// writtenMeanwhile reports whether the loop's body may have given a change filter more to find.
func (w *walk) writtenMeanwhile() bool {
	for _, c := range w.q.changes {
		for range c.WrittenSince(w.began - 1) { // nothing if there is no body, and began is 0
			return true
		}
	}
	return false
}

func (w *walk) nextTable() bool {
	p := &w.q.plan
	tables, next := p.tables, 0
	w.skipping = w.skipping && !w.writtenMeanwhile()
	switch {
	case w.skipping:
		tables, next = w.scratch.written, w.next
	case w.table != nil: // a nested run may have put an empty table before it
		next = int(p.ranks[w.table.Index])
	}
	if next == len(tables) {
		return false
	}
	w.table, w.block, w.next = tables[next], -1, next+1
	w.index = p.indexOf(w.table)
	if p.strategy == byMasks {
		w.hidden = p.hidden.maskOf(w.table)
	}
	return true
}

// nextBlock moves to the table's next block that has a match.
func (w *walk) nextBlock() bool {
	if w.table == nil {
		return false
	}
	q, t, end := w.q, w.table, blocksOf(w.table)
	for w.mask == 0 && w.block+1 < end {
		w.block++
		if w.byLevel {
			w.block = w.index.levels.nextBlock(w.level, w.block, end)
		}
		for _, c := range q.changes {
			if c.World == q.plan.driver {
				w.block = c.stamps(c.In(t)).NextBlock(w.block, end, w.since)
			}
		}
		if w.block < end {
			w.mask = w.matchesIn(w.block)
		}
	}
	return w.mask != 0
}

func (w *walk) matchesIn(block int) uint64 {
	q, t := w.q, w.table
	mask := store.BlockMask(block, t.Len())
	if w.index != nil {
		mask &= w.index.matches[block]
	}
	if block < len(w.hidden) {
		mask &^= w.hidden[block]
	}
	if !q.varying {
		return mask
	}
	if w.byLevel {
		mask &= w.index.levels.mask(w.level, block)
	}
	if w.only != nil {
		for rest := mask; rest != 0; rest &= rest - 1 {
			if !w.only.Has(t.Entities[block*store.BlockRows+bits.TrailingZeros64(rest)].Index()) {
				mask &^= rest & -rest
			}
		}
	}
	for _, c := range q.changes {
		if c.World == q.plan.driver {
			mask &= c.stamps(c.In(t)).Mask(block, w.since)
		}
	}
	if foreign := q.plan.foreign.changes; len(foreign)+len(q.predicates) > 0 {
		for rest := mask; rest != 0; rest &= rest - 1 {
			if !q.passes(t.Entities[block*store.BlockRows+bits.TrailingZeros64(rest)], foreign, w.since) {
				mask &^= rest & -rest
			}
		}
	}
	return mask
}
