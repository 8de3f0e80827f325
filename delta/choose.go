package delta

import (
	"math/bits"
	"slices"
)

// claim is a debt's place in the queue for the next delta.
type claim struct {
	urgency float64
	debt    int
}

func (c claim) precedes(other claim) bool {
	return c.urgency > other.urgency || c.urgency == other.urgency && c.debt < other.debt
}

// fill encodes the most pressing debts that fit. It chooses by an estimate that
// errs low, and then drops the last ones until the real size is right.
func (b *Budget) fill(from uint64) {
	b.choose()
	for {
		b.sorted = append(b.sorted[:0], b.chosen...)
		slices.Sort(b.sorted)
		e := &b.view.encoder
		e.picks = e.picks[:0]
		for _, i := range b.sorted {
			e.picks = append(e.picks, b.debts[i].pick())
		}
		b.data = e.append(b.data[:0], b.view, b.stream, from)
		if len(b.data) <= b.bytes || len(b.chosen) <= 1 {
			return
		}
		b.chosen = b.chosen[:max(1, int64(len(b.chosen))*int64(b.bytes)/int64(len(b.data)))]
	}
}

// choose keeps the queue as a heap, as a backlog may be far longer than a delta.
func (b *Budget) choose() {
	b.queue, b.chosen = b.queue[:0], b.chosen[:0]
	for i := range b.debts {
		b.queue = append(b.queue, claim{b.urgency(&b.debts[i]), i})
	}
	queue := b.queue
	for i := len(queue)/2 - 1; i >= 0; i-- {
		sink(queue, i)
	}
	for room := b.bytes; len(queue) > 0; {
		p := b.debts[queue[0].debt].pick()
		_, bytes := b.view.measure(&p)
		if room -= bytes; room < 0 && len(b.chosen) > 0 {
			return
		}
		b.chosen = append(b.chosen, queue[0].debt)
		queue[0], queue = queue[len(queue)-1], queue[:len(queue)-1]
		sink(queue, 0)
	}
}

func sink(heap []claim, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].precedes(heap[child]) {
			child++
		}
		if !heap[child].precedes(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// measure returns which of a pick's indices a delta would name, and the bytes of
// the values that it would carry.
func (v *View) measure(p *pick) (changed uint64, bytes int) {
	changed, bytes = p.whole|p.gone, bits.OnesCount64(p.whole)
	for _, tracks := range [...][]*track{v.source.components, v.source.tags} {
		for _, t := range tracks {
			if t.latest <= p.since && p.whole == 0 {
				continue
			}
			block, access := t.block(p.page), v.accessTo(t)
			if block < 0 || access == Hidden {
				continue
			}
			removed, full, held := t.changes(block, p, access)
			changed |= removed | full
			for k := range t.fields {
				slots := full | t.fields[k].since(block, p.since, held&^full)
				changed, bytes = changed|slots, bytes+t.sizeOf(&t.fields[k], block, slots)
			}
		}
	}
	return changed, bytes
}

func (t *track) sizeOf(f *field, block int, slots uint64) (bytes int) {
	if !f.grid.Exact() {
		return bits.OnesCount64(slots) * f.Count * f.grid.Elem().Size()
	}
	for rest := slots; t.variable && rest != 0; rest &= rest - 1 {
		bytes += len(t.encoded[block*64+bits.TrailingZeros64(rest)])
	}
	return bytes + bits.OnesCount64(slots)*int(f.Size)
}
