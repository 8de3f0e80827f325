package join

import (
	"math"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// listing is matches in order, each with the addresses of its elements.
type listing struct {
	ids   []entity.ID
	links []unsafe.Pointer
	keys  []uint64 // scratch: the rank of a table, then a row
}

func (l *listing) reset() {
	clear(l.ids) // or a kept row would take the cleared links for its own
	clear(l.links)
	l.ids, l.links, l.keys = l.ids[:0], l.links[:0], l.keys[:0]
}

func (l *listing) add(q *query, e entity.ID) {
	l.ids = append(l.ids, e)
	for k := range q.elements {
		l.links = append(l.links, q.elements[k].addressFor(e))
	}
}

// offer notes e, in any order, if it has the components and tags of a match.
func (l *listing) offer(q *query, e entity.ID) {
	p := &q.plan
	if at := p.locate(e); at != nil && q.holds(e, p.foreign.with, p.foreign.without) {
		l.keys = append(l.keys, uint64(p.ranks[at.Table]-1)<<32|uint64(at.Row))
	}
}

// arrange adds what was offered, in the driver's order.
func (l *listing) arrange(q *query) {
	slices.Sort(l.keys)
	for _, key := range slices.Compact(l.keys) {
		l.add(q, q.plan.tables[key>>32].Entities[uint32(key)])
	}
}

// byHandle makes l those of the entities that a query with no driver admits. It reorders ids.
func (l *listing) byHandle(q *query, ids []entity.ID) {
	l.reset()
	slices.SortFunc(ids, entity.Compare)
	for _, e := range slices.Compact(ids) {
		if q.admits(e) {
			l.add(q, e)
		}
	}
}

// rarest returns the smallest set that holds every match, among the tags, the other
// worlds' components and the choices. It is nil if there is none.
func (q *query) rarest() (rare subset, size int) {
	size = math.MaxInt
	for _, t := range q.tags {
		if n := t.Members.Len(); t.wanted && n < size {
			rare, size = tagged{t.Tag}, n
		}
	}
	for _, c := range q.plan.foreign.with {
		if n := c.Count(); n < size {
			rare, size = holders{c}, n
		}
	}
	for i := range q.choices {
		if n := q.choices[i].most(); n < size {
			rare, size = &q.choices[i], n
		}
	}
	return rare, size
}

func (q *query) listRare(rare subset) {
	p := &q.plan
	p.list.reset()
	p.found = rare.appendTo(p.found[:0], 0)
	for _, e := range p.found {
		p.list.offer(q, e)
	}
	p.list.arrange(q)
}

// listUndriven lists the matches of a query that no world drives.
func (q *query) listUndriven() {
	p, entities := &q.plan, &q.group.Entities
	if rare, _ := q.rarest(); rare != nil {
		p.found = rare.appendTo(p.found[:0], 0)
		p.list.byHandle(q, p.found)
		return
	}
	p.list.reset()
	consider := func(e entity.ID) {
		if e.Generation() != 0 && q.holds(e, nil, q.without) {
			p.list.add(q, e)
		}
	}
	for i, generation := range entities.Generations.Shared {
		consider(handle.New(uint32(i), generation))
	}
	for i, generation := range entities.Generations.Local {
		consider(handle.New(uint32(i)|handle.FirstLocal, generation))
	}
}

// listChanged lists the matches that a change filter on another world lets
// through. It gives up if they are not rare.
func (q *query) listChanged(l *listing, c change, since store.Stamp) bool {
	l.reset()
	budget := q.plan.rows / rarity
	for column := range c.WrittenSince(since) {
		for lo, hi := range c.stamps(column).Since(since, column.Table.Len()) {
			budget -= hi - lo
			if budget < 0 {
				return false
			}
			for _, e := range column.Table.Entities[lo:hi] {
				l.offer(q, e)
			}
		}
	}
	l.arrange(q)
	return true
}
