package delta

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
)

// claim is a place in the queue for the next delta: of a debt, or with
// priorities, of one of its entities.
type claim struct {
	urgency float64
	first   uint32 // the lowest of its indices
	swept   bool   // the sweep found it
	indices uint64
	debt    *debt
}

func (c *claim) precedes(other *claim) bool {
	if c.urgency != other.urgency {
		return c.urgency > other.urgency
	}
	return c.first < other.first
}

// offer is a claim that has left the queue, with the pick that pays it.
type offer struct {
	pick
	size     int // by View.measure
	swept    bool
	foremost bool
	required bool
}

// queue is the scratch memory for choosing.
type queue struct {
	claims   []claim // a heap, as there may be far more than fit
	offers   []offer // the most pressing first
	chosen   []pick
	examined handle.Bitmap // the pages that were gathered ahead of the sweep
	urged    handle.Bitmap
	required handle.Bitmap
	entities int // of all the claims that were gathered
}

// fill encodes the most pressing debts that fit. It chooses by an estimate of
// their size, and corrects the estimate's scale until the real size is right.
func (b *Budget) fill(e *encoder, from Cursor) {
	from.prior = 0 // each debt has its own
	b.gather(&e.queue)
	if b.fillWithAll(e, from) {
		return
	}
	for i := len(e.queue.claims)/2 - 1; i >= 0; i-- {
		sink(e.queue.claims, i)
	}
	margin, mayGrow := 0.02, 3
	for room := float64(b.bytes) * b.scale; ; {
		used, least, all := b.choose(e, int(min(room, math.MaxInt32)), from.seq == 0)
		b.encodePicks(e, from)
		filled := float64(len(b.data)) / float64(b.bytes)
		room = float64(used) / filled * (1 - margin)
		switch {
		case filled > 1 && !least:
			margin, mayGrow = min(2*margin, 0.5), 0
		case filled < 0.85 && !all && mayGrow > 0:
			mayGrow--
		default:
			// A delta with room to spare understates the scale, as its header counts for
			// more. Whole states must all choose alike, as each removes what it lacks.
			scale := room / float64(b.bytes)
			if from.seq > 0 && (!all || scale > b.scale) {
				b.scale = scale
			}
			return
		}
	}
}

// fillWithAll encodes every debt, with no need to rank or measure any, if as many
// would have fitted in the last delta. It reports whether they did.
func (b *Budget) fillWithAll(e *encoder, from Cursor) bool {
	q := &e.queue
	if from.seq == 0 || b.ledger.entities > b.roomFor || q.entities < b.ledger.entities {
		return false
	}
	q.chosen = q.chosen[:0]
	v, next := b.view, 0
	for d := range b.ledger.from(0) {
		for next < len(v.glance.pages) && v.glance.pages[next] < d.page {
			next++
		}
		w := &viewWord{page: d.page}
		if next < len(v.glance.pages) && v.glance.pages[next] == d.page {
			w = &v.words[next]
		}
		q.chosen = append(q.chosen, pick{})
		v.pickOwed(&q.chosen[len(q.chosen)-1], w, d, d.indices)
	}
	e.picks = appendInOrder(e.picks[:0], q.chosen)
	b.encodePicks(e, from)
	return len(b.data) <= b.bytes
}

func (b *Budget) encodePicks(e *encoder, from Cursor) {
	b.next = e.plan(b.view, b.stream, from)
	if b.knows != nil {
		e.leaveOutUnknown(b.knows)
	}
	b.data = e.write(b.data[:0], b.view.source)
}

func sink(heap []claim, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].precedes(&heap[child]) {
			child++
		}
		if !heap[child].precedes(&heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// promote turns the most pressing claim into an offer.
func (b *Budget) promote(q *queue, whole bool) {
	c, last := q.claims[0], len(q.claims)-1
	q.claims[0] = q.claims[last]
	q.claims = q.claims[:last]
	sink(q.claims, 0)
	q.offers = append(q.offers, offer{swept: c.swept, foremost: c.urgency >= foremost, required: math.IsInf(c.urgency, 1)})
	o, w := &q.offers[len(q.offers)-1], b.view.wordAt(c.debt.page)
	b.view.pickOwed(&o.pick, &w, c.debt, c.indices)
	if whole {
		o.whole = o.visible
	}
	_, o.size = b.view.measure(&o.pick)
	o.size = max(o.size, bits.OnesCount64(c.indices))
}

// choose gives the encoder the picks of the most pressing entities whose sizes fit
// the room. The required ones always go, and the first of the others. So does a
// large one that only foremost ones are ahead of, as it might never be first. It
// reports their size, whether none of them may be left out, and whether they are all.
func (b *Budget) choose(e *encoder, room int, whole bool) (used int, least, all bool) {
	q, optional, forced := &e.queue, 0, false
	q.chosen, all = q.chosen[:0], true
	if b.priority == nil { // the sweep has nothing to find beyond what is chosen
		b.reached = b.sweep
	}
	for i := 0; all && i < len(q.offers)+len(q.claims); i++ {
		if i == len(q.offers) {
			b.promote(q, whole)
		}
		o := q.offers[i]
		indices := o.visible | o.gone
		n := bits.OnesCount64(indices)
		if used+o.size > room && !o.required {
			fitting := int(int64(n) * int64(max(room-used, 0)) / int64(o.size))
			large := float64(o.size/n) > float64(b.bytes)*b.scale/4
			forced = fitting == 0 && (optional == 0 || large && !o.foremost && q.offers[i-1].foremost)
			if forced {
				fitting = 1
			}
			all = fitting == n && i+1 == len(q.offers)+len(q.claims)
			o.narrow(deltafile.Lowest(indices, fitting))
			o.size = max(o.size/n*fitting, fitting)
			n = fitting
		}
		if n > 0 {
			q.chosen = append(q.chosen, o.pick)
		}
		if n > 0 && o.swept && b.priority == nil {
			b.reached = o.page
		}
		used += o.size
		if !o.required {
			optional += n
		}
	}
	slices.SortFunc(q.chosen, func(a, b pick) int { return cmp.Compare(a.page, b.page) })
	e.picks = appendInOrder(e.picks[:0], q.chosen)
	return used, forced || optional <= 1, all
}

// appendInOrder appends picks that are ordered by page. It splits those whose indices interleave.
func appendInOrder(ordered, picks []pick) []pick {
	for len(picks) > 0 {
		n := 1
		for n < len(picks) && picks[n].page == picks[0].page {
			n++
		}
		if n == 1 {
			ordered = append(ordered, picks[0])
		} else {
			ordered = appendInterleaved(ordered, picks[:n])
		}
		picks = picks[n:]
	}
	return ordered
}

// appendInterleaved is appendInOrder for the picks of one page.
func appendInterleaved(ordered, picks []pick) []pick {
	var owners [64]uint8
	var left uint64
	for i := range picks {
		indices := picks[i].visible | picks[i].gone
		left |= indices
		for bit := range deltafile.Bits(indices) {
			owners[bit] = uint8(i)
		}
	}
	for left != 0 {
		p := &picks[owners[bits.TrailingZeros64(left)]]
		run := leading(left, p.visible|p.gone)
		ordered = append(ordered, *p)
		ordered[len(ordered)-1].narrow(run)
		left &^= run
	}
	return ordered
}
