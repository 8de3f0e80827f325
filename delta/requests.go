package delta

import (
	"slices"

	"github.com/orrery/orrery/entity"
)

// request is a call of Show, Own or Hide that no delta has followed yet.
type request struct {
	entity entity.ID
	level  level
	byGame bool   // it is a call of Show, Own or Hide, and not of an area of interest
	seq    uint64 // of the last capture before it
	during uint64 // Group.DeltaVersion when it was made
}

// requests is a view's requests, in the order made. A view that is only told, and
// never asked, pays for no index.
type requests struct {
	list    []request
	tidyAt  int
	places  map[entity.ID]int // in list, of the first indexed requests
	indexed int
	byGame  bool // some of them may be
}

// add also drops what is repeated or needless, so that a view that nobody encodes stays small.
func (q *requests) add(r request, drop func(request) bool) {
	q.list, q.byGame = append(q.list, r), q.byGame || r.byGame
	if len(q.list) <= q.tidyAt {
		return
	}
	q.tidy()
	q.replace(slices.DeleteFunc(q.list, drop))
	q.tidyAt = 2*len(q.list) + 64
}

// last returns the last request about an entity.
func (q *requests) last(e entity.ID) (r request, asked bool) {
	if q.places == nil && len(q.list) > 0 {
		q.places = make(map[entity.ID]int, len(q.list))
	}
	for ; q.indexed < len(q.list); q.indexed++ {
		q.places[q.list[q.indexed].entity] = q.indexed
	}
	if at, ok := q.places[e]; ok {
		return q.list[at], true
	}
	return request{}, false
}

// lastIsByGame reports whether the last request about an entity is the game's.
func (q *requests) lastIsByGame(e entity.ID) bool {
	if !q.byGame {
		return false
	}
	r, _ := q.last(e)
	return r.byGame
}

func (q *requests) replace(list []request) {
	q.list, q.places, q.indexed, q.byGame = list, nil, 0, q.byGame && len(list) > 0
}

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
