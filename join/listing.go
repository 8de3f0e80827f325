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
	for _, el := range q.elements {
		l.links = append(l.links, el.Pointer(e))
	}
}

// offer notes e, in any order, if it has the components and tags of a match.
func (l *listing) offer(q *query, e entity.ID) {
	p := &q.plan
	if at := p.driver.Locations.At(e); at != nil && p.ranks[at.Table] != 0 && q.holds(e, p.foreign.with, p.foreign.without) {
		l.keys = append(l.keys, uint64(p.ranks[at.Table]-1)<<32|uint64(at.Row))
	}
}

// arrange adds what was offered, in the driver's order.
func (l *listing) arrange(q *query) {
	slices.Sort(l.keys)
	for _, key := range l.keys {
		l.add(q, q.plan.tables[key>>32].Entities[uint32(key)])
	}
}

// rare is the smallest set that holds every match, among the tags and the other worlds' components.
type rare struct {
	size      int
	tag       *store.Tag
	component *store.Component
}

func (q *query) rarest() rare {
	best := rare{size: math.MaxInt}
	for _, t := range q.tags {
		if t.wanted && t.Members.Len() < best.size {
			best = rare{size: t.Members.Len(), tag: t.Tag}
		}
	}
	for _, c := range q.plan.foreign.with {
		if n := c.Count(); n < best.size {
			best = rare{size: n, component: c}
		}
	}
	return best
}

func (q *query) listRare(r rare) {
	l := &q.plan.list
	l.reset()
	if r.tag != nil {
		for index := range r.tag.Members.All() {
			l.offer(q, q.group.Entities.Occupant(index))
		}
	} else {
		for _, column := range r.component.Columns {
			for i := 0; column != nil && i < column.Table.Len(); i++ {
				l.offer(q, column.Table.Entities[i])
			}
		}
	}
	l.arrange(q)
}

// listByHandle lists the matches of a query that no world drives.
func (q *query) listByHandle() {
	l, entities := &q.plan.list, &q.group.Entities
	l.reset()
	consider := func(e entity.ID) {
		if e.Generation() != 0 && q.holds(e, nil, q.without) {
			l.add(q, e)
		}
	}
	if tag := q.rarest().tag; tag != nil {
		for index := range tag.Members.All() {
			consider(entities.Occupant(index))
		}
		return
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
	for _, column := range c.Columns {
		if column == nil {
			continue
		}
		for lo, hi := range c.stamps(column).Since(since, column.Table.Len()) {
			if budget -= hi - lo; budget < 0 {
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
