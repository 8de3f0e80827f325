package join

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

const (
	batchRows = 256 // scattered matches are gathered about this many at a time
	shortRun  = 12  // consecutive matches fewer than this are cheaper to gather than to span
)

// walk goes through a query's matches in order, span by span. It writes nothing in the group.
type walk struct {
	q     *query
	since store.Stamp
	limit int // the most rows in a span; a multiple of store.BlockRows
	// picking is set if the walk's reader takes spans with picks, as a loop by rows does.
	picking bool

	scratch *scratch

	list     *listing    // set if the walk goes through one
	filtered bool        // every entry of list matches
	byDepth  bool        // list is in that order
	next     int         // in list, or in written
	only     *handle.Set // if set, it has every match

	// If skipping, only the tables in written had changes at the start. Writes from began on came later.
	skipping bool
	began    store.Stamp

	byLevel bool // the tables are gone through once for each level
	level   int
	relinks uint64 // tree.relinks at the start

	table  *store.Table
	index  *tableIndex // nil if every row of the table has the right components and tags
	hidden []uint64    // the table's disabled rows, if the plan is byMasks
	block  int
	mask   uint64 // the matches of that block that are still to come
}

// batch is a span with room for gathered rows.
type batch struct {
	span
	gathered listing
	picked   [pickedRows + 8]uint8 // spread writes up to 8 past the last pick
}

// start begins a walk in the driver's order.
func (w *walk) start(q *query, limit int, s *scratch) {
	*w = walk{q: q, since: q.position, limit: limit, scratch: s}
	switch p := &q.plan; {
	case len(q.subsets) > 0:
		w.narrow()
	case p.strategy == byList:
		w.list = &p.list
	case slices.ContainsFunc(p.foreign.changes, func(c change) bool { return q.listChanged(&s.listed, c, w.since) }):
		w.list = &s.listed
	case len(p.tables) > fewTables && !q.parentsFirst():
		w.skipping = slices.ContainsFunc(q.changes, w.listWritten)
	}
	w.filtered = len(q.changes)+len(q.predicates) == 0
}

// order has a walk that has just started go in the query's order, and see what a loop's body writes.
func (w *walk) order(b *batch) {
	q := w.q
	w.began = q.group.Clock.Now()
	switch {
	case len(q.orders) > 0 || q.parentsFirst() && w.list != nil:
		w.sort(b)
	case q.parentsFirst():
		w.byLevel, w.relinks = true, q.tree.relinks
	}
}

// sort turns the walk into one through the matches that are left, in the query's order.
func (w *walk) sort(b *batch) {
	q, sorted, ids := w.q, &w.scratch.sorted, w.scratch.found[:0]
	for w.picking = false; w.advance(b); {
		ids = append(ids, b.ids...)
	}
	w.scratch.found = ids
	if len(q.orders) > 0 {
		slices.SortStableFunc(ids, q.compare)
	}
	sorted.reset()
	if q.parentsFirst() {
		sorted.sortByDepth(q, ids)
	} else {
		for _, e := range ids {
			sorted.add(q, e)
		}
	}
	w.list, w.filtered, w.byDepth, w.next = sorted, true, q.parentsFirst(), 0
}

func (q *query) compare(x, y entity.ID) (order int) {
	for i := 0; order == 0 && i < len(q.orders); i++ {
		order = q.orders[i](x, y)
	}
	return order
}

// advance puts the next span, which is not empty, in b.
func (w *walk) advance(b *batch) bool {
	if w.list != nil {
		return w.advanceList(b)
	}
	if w.byLevel && w.relinks != w.q.tree.relinks {
		mistake("a loop that goes parents first wrote a parent, and then ran its own query again; use a second query inside it")
	}
	for w.mask == 0 {
		if !w.nextBlock() && !w.nextTable() {
			return w.nextLevel(b)
		}
	}
	switch {
	case w.picking && runsIn(w.mask) > 1 && (!w.q.plan.foreign.elements || w.index.straight):
		w.pickRows(b)
	case w.scattered():
		w.gather(b)
	default:
		w.spanRun(&b.span)
	}
	return true
}

func (w *walk) advanceList(b *batch) bool {
	q, l, width := w.q, w.list, len(w.q.elements)
	if w.filtered {
		lo := w.next
		n := min(len(l.ids)-lo, w.limit)
		if w.byDepth { // a chunk may hold a copy of a parent's value, so the parent cannot be in it
			n = l.sameDepth(lo, n)
		}
		w.next += n
		b.link(l.ids[lo:w.next:w.next], l.links[lo*width:w.next*width])
		return w.next > lo
	}
	ids, links := b.gathered.ids[:0], b.gathered.links[:0]
	for ; w.next < len(l.ids) && len(ids) < min(batchRows, w.limit); w.next++ {
		if e := l.ids[w.next]; q.passes(e, q.changes, w.since) {
			ids, links = append(ids, e), append(links, l.links[w.next*width:][:width]...)
		}
	}
	b.gathered.ids, b.gathered.links = ids, links
	b.link(ids, links)
	return len(ids) > 0
}

// runsIn returns how many runs of set bits a mask has.
func runsIn(mask uint64) int { return bits.OnesCount64(mask &^ (mask << 1)) }

// scattered reports whether the matches left in the block are in several short runs.
func (w *walk) scattered() bool {
	runs := runsIn(w.mask)
	return runs > 1 && bits.OnesCount64(w.mask) < runs*shortRun
}

// spanRun makes a span of the next consecutive matches, over as many blocks as they go.
func (w *walk) spanRun(s *span) {
	lo := w.block*store.BlockRows + bits.TrailingZeros64(w.mask)
	hi := lo
	for {
		hi += bits.TrailingZeros64(^(w.mask >> (uint(hi) % store.BlockRows)))
		w.mask = store.ClearLowestRun(w.mask)
		if hi%store.BlockRows != 0 || hi-lo > w.limit-store.BlockRows || hi == w.table.Len() {
			break
		}
		w.block++
		w.mask = w.matchesIn(w.block)
		if w.mask&1 == 0 {
			break
		}
	}
	w.q.spanIndexed(s, w.index, w.table, lo, hi)
}

// gather makes a linked span of the next scattered matches in the table.
func (w *walk) gather(b *batch) {
	var room [batchRows]int32
	n := 0
	for more := true; more; more = n <= min(batchRows, w.limit)-store.BlockRows && w.nextBlock() && w.scattered() {
		first := int32(w.block * store.BlockRows)
		for mask := w.mask; mask != 0; mask &= mask - 1 {
			room[uint(n)%batchRows] = first + int32(bits.TrailingZeros64(mask))
			n++
		}
		w.mask = 0
	}

	q, rows, width := w.q, room[:n], len(w.q.elements)
	ids, links := slices.Grow(b.gathered.ids[:0], n)[:n], slices.Grow(b.gathered.links[:0], n*width)[:n*width]
	pick(ids, 1, w.table.Entities, rows)
	q.spanRows(&b.span, w.table, 0, 0)
	for k := range width {
		if q.plan.foreign.elements {
			pick(links[k:], width, w.index.links[k:], rows)
		} else {
			locate(links[k:], width, b.at[k], b.step[k], rows)
		}
	}
	b.gathered.ids, b.gathered.links = ids, links
	b.link(ids, links)
}

// pick copies the given rows of one column, between two tables of that width.
//
//go:noinline
func pick[T any](to []T, width int, from []T, rows []int32) {
	for i, row := range rows {
		to[i*width] = from[int(row)*width]
	}
}

// locate writes the addresses of the given rows into one column of a table of links.
//
//go:noinline
func locate(links []unsafe.Pointer, width int, first unsafe.Pointer, step uintptr, rows []int32) {
	for i, row := range rows {
		links[i*width] = unsafe.Add(first, uintptr(row)*step)
	}
}
