package join

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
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

	list     *listing // set if the walk goes through one
	filtered bool     // every entry of list matches
	next     int      // in list

	table *store.Table
	index *tableIndex // nil if every row of the table has the right components and tags
	block int
	mask  uint64 // the matches of that block that are still to come
}

// batch is a span with room for gathered rows.
type batch struct {
	span
	gathered listing
	picked   [pickedRows + 8]uint8 // spread writes up to 8 past the last pick
}

func (w *walk) start(q *query, limit int, own *listing) {
	*w = walk{q: q, since: q.position, limit: limit}
	switch p := &q.plan; {
	case p.strategy == byList:
		w.list, w.filtered = &p.list, len(q.changes)+len(q.predicates) == 0
	case slices.ContainsFunc(p.foreign.changes, func(c change) bool { return q.listChanged(own, c, w.since) }):
		w.list = own
	}
}

// sort turns the walk into one through the same matches in the query's order.
func (w *walk) sort(b *batch, sorted *listing) {
	sorted.reset()
	for w.advance(b) {
		sorted.ids = append(sorted.ids, b.ids...)
	}
	ids := sorted.ids
	slices.SortStableFunc(ids, func(x, y entity.ID) (order int) {
		for i := 0; order == 0 && i < len(w.q.orders); i++ {
			order = w.q.orders[i](x, y)
		}
		return order
	})
	sorted.ids = ids[:0]
	for _, e := range ids {
		sorted.add(w.q, e)
	}
	w.list, w.filtered, w.next = sorted, true, 0
}

// advance puts the next span, which is not empty, in b.
func (w *walk) advance(b *batch) bool {
	if w.list != nil {
		return w.advanceList(b)
	}
	for w.mask == 0 {
		if !w.nextBlock() && !w.nextTable() {
			return false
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
		w.next += min(len(l.ids)-lo, w.limit)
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

func (w *walk) nextTable() bool {
	p := &w.q.plan
	next := 0
	if w.table != nil { // a nested run may have put an empty table before it
		next = int(p.ranks[w.table.Index])
	}
	if next == len(p.tables) {
		return false
	}
	w.table, w.block = p.tables[next], -1
	w.index = p.indexOf(w.table)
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
	if !q.varying {
		return mask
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
		if w.mask = w.matchesIn(w.block); w.mask&1 == 0 {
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
