package delta

import (
	"slices"

	"github.com/orrery/orrery/entity"
)

// request is a call of Show, Own or Hide that no delta has followed yet.
type request struct {
	entity entity.ID
	level  level
	seq    uint64 // of the last capture before it
}

// requests is a view's requests, in the order made. A view that is only told, and
// never asked, pays for no index.
type requests struct {
	list    []request
	tidyAt  int
	levels  map[entity.ID]level // of the first indexed requests
	indexed int
}

// add also drops what is repeated or dead, so that a view that nobody encodes stays small.
func (q *requests) add(r request, s *Source) {
	q.list = append(q.list, r)
	if len(q.list) <= q.tidyAt {
		return
	}
	q.tidy()
	q.replace(slices.DeleteFunc(q.list, func(r request) bool { return !s.group.Entities.Alive(r.entity) && !s.has(r.entity) }))
	q.tidyAt = 2*len(q.list) + 64
}

// last returns the level that was last asked for an entity.
func (q *requests) last(e entity.ID) (l level, asked bool) {
	if q.levels == nil && len(q.list) > 0 {
		q.levels = make(map[entity.ID]level, len(q.list))
	}
	for _, r := range q.list[q.indexed:] {
		q.levels[r.entity] = r.level
	}
	q.indexed = len(q.list)
	l, asked = q.levels[e]
	return l, asked
}

func (q *requests) replace(list []request) { q.list, q.levels, q.indexed = list, nil, 0 }

func (q *requests) clear() { q.replace(q.list[:0]) }

// tidy sorts the requests and keeps the last one about each entity.
func (q *requests) tidy() {
	byEntity := func(a, b request) int { return entity.Compare(a.entity, b.entity) }
	if !slices.IsSortedFunc(q.list, byEntity) {
		slices.SortStableFunc(q.list, byEntity)
	}
	kept := q.list[:0]
	for i, r := range q.list {
		if i+1 == len(q.list) || q.list[i+1].entity != r.entity {
			kept = append(kept, r)
		}
	}
	q.replace(kept)
}
