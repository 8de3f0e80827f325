package delta

import (
	"math"
	"math/bits"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
)

// A delta chooses among so many entities, or among as many as it has bits. A longer
// backlog is looked at a part at a time, so that its length costs nothing.
const (
	candidates         = 1 << 12
	priorityCandidates = 1 << 14
)

// foremost is the priority of urged entities, which no wait makes up for. It is
// finite, so that they still take turns.
const foremost = 0x1p100

// gather finds the claims of the queue. It looks at the pages of urged entities, of the last
// delta and of lost ones, and then sweeps on through the backlog.
func (b *Budget) gather(q *queue) {
	q.claims, q.offers, q.entities = q.claims[:0], q.offers[:0], 0
	q.examined.Clear()
	most := max(8*min(b.bytes, math.MaxInt32/8), candidates)
	if b.priority != nil {
		most = max(most, priorityCandidates)
	}
	b.gatherUrged(q)
	for _, w := range b.recent {
		if b.ledger.entities <= most || q.entities >= most/2 {
			break
		}
		b.examinePage(q, w.Page)
	}
	b.reached = b.sweep
	for d := range b.ledger.from(b.sweep) {
		if q.entities >= most && d.page+1 != b.reached {
			break
		}
		if !q.examined.Has(d.page) {
			b.examine(q, d, true)
		}
		b.reached = d.page + 1
	}
}

// gatherUrged examines the pages of the entities that are still urged or required.
func (b *Budget) gatherUrged(q *queue) {
	b.review(b.urged, &q.urged)
	b.review(b.required, &q.required)
	for _, pressing := range [...]map[uint32]uint64{b.urged, b.required} {
		for index := range pressing {
			b.examinePage(q, index/64)
		}
	}
}

// review forgets the pressing entities that the client has acknowledged, and lists the others.
func (b *Budget) review(pressing map[uint32]uint64, left *handle.Bitmap) {
	left.Clear()
	for index, since := range pressing {
		if d := b.ledger.debtAt(index); d == nil || d.known > since && b.acked > since {
			delete(pressing, index)
		} else {
			left.Add(index)
		}
	}
}

func (b *Budget) examinePage(q *queue, page uint32) {
	if !q.examined.Has(page) {
		q.examined.Add(page)
		debts := b.ledger.debtsOf(page)
		for i := range debts {
			b.examine(q, &debts[i], false)
		}
	}
}

// examine adds the claims of one debt.
func (b *Budget) examine(q *queue, d *debt, swept bool) {
	waited, rest := b.waited(d), d.indices
	q.entities += bits.OnesCount64(rest)
	if int(d.page) < len(q.required.Words) {
		q.claim(d, rest&q.required.Words[d.page], math.Inf(1), swept)
		rest &^= q.required.Words[d.page]
	}
	if int(d.page) < len(q.urged.Words) {
		q.claim(d, rest&q.urged.Words[d.page], waited*foremost, swept)
		rest &^= q.urged.Words[d.page]
	}
	if b.priority == nil {
		q.claim(d, rest, waited, swept)
		return
	}
	w := b.view.wordAt(d.page)
	visible := b.view.visibleIn(&w)
	for bit := range deltafile.Bits(rest) {
		q.claim(d, 1<<bit, waited*b.priorityAt(d.page*64+uint32(bit), visible>>bit&1 != 0), swept)
	}
}

func (q *queue) claim(d *debt, indices uint64, urgency float64, swept bool) {
	if indices != 0 {
		q.claims = append(q.claims, claim{urgency, d.page*64 + uint32(bits.TrailingZeros64(indices)), swept, indices, d})
	}
}

// waited grows without bound until a delta with the debt is acknowledged.
func (b *Budget) waited(d *debt) float64 {
	since := d.sent
	if d.unacked != 0 && d.unacked < b.acked {
		since = max(d.known, b.started-1) // lost once, so sending it no longer ends its wait
	}
	return float64(b.view.seq - since)
}

func (b *Budget) priorityAt(index uint32, visible bool) float64 {
	const most = 1024
	if !visible {
		return most
	}
	if priority := b.priority(handle.New(index, b.view.source.generation(index))); priority >= 1.0/most {
		return min(priority, most)
	}
	return 1.0 / most
}
