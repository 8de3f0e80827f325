package links

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// search asks whether links lead from one entity to another. It goes up from the one
// and down from the other by turns, and stops when either side has nothing left. So a
// link costs the smaller side, and a chain is built in linear time from either end.
type search struct {
	index    *Index
	up, down frontier
}

type frontier struct {
	queue []entity.ID
	done  int // how many of queue have been followed
	seen  handle.Set
}

func (f *frontier) start(e entity.ID) {
	for _, old := range f.queue {
		f.seen.Remove(old.Index())
	}
	f.queue, f.done = f.queue[:0], 0
	f.add(e)
}

func (f *frontier) add(living entity.ID) {
	if f.seen.Add(living.Index()) {
		f.queue = append(f.queue, living)
	}
}

// leads reports whether from is to, or has a path of links to it.
func (s *search) leads(from, to entity.ID) bool {
	x, up, down := s.index, &s.up, &s.down
	if from == to {
		return true
	}
	if x.component.Pointer(from) == nil || x.Count(to) == 0 || !x.group.Entities.Alive(to) {
		return false
	}
	up.start(from)
	down.start(to)
	for up.done < len(up.queue) && down.done < len(down.queue) {
		above, below := x.component.Pointer(up.queue[up.done]), down.queue[down.done]
		if len(up.queue)+x.link.Len(above) <= len(down.queue)+x.rosters[below].size() {
			up.done++
			for i := range x.link.Len(above) {
				if target := x.link.Target(above, i); x.group.Entities.Alive(target) {
					up.add(target)
				}
			}
		} else {
			down.done++
			for source := range x.Synced(below) {
				down.add(source)
			}
		}
		if up.seen.Has(to.Index()) || down.seen.Has(from.Index()) {
			return true
		}
	}
	return false
}

// cycleWalk finds all the cycles of a graph in one pass, depth first and with no recursion.
type cycleWalk struct {
	next   func(onward []entity.ID, e entity.ID) []entity.ID // appends
	closes func(from, to entity.ID)                          // without all such steps there is no cycle

	open   map[entity.ID]bool // the entities that were reached, and whether they are on the present path
	stack  []step
	onward []entity.ID
}

type step struct {
	entity  entity.ID
	leaving bool
}

func (w *cycleWalk) from(start entity.ID) {
	w.stack = append(w.stack, step{entity: start})
	for len(w.stack) > 0 {
		top := w.stack[len(w.stack)-1]
		w.stack = w.stack[:len(w.stack)-1]
		if top.leaving {
			w.open[top.entity] = false
		} else if _, reached := w.open[top.entity]; !reached {
			w.enter(top.entity)
		}
	}
}

func (w *cycleWalk) enter(e entity.ID) {
	w.onward = w.next(w.onward[:0], e)
	if len(w.onward) == 0 {
		return
	}
	if w.open == nil {
		w.open = map[entity.ID]bool{}
	}
	w.open[e] = true
	w.stack = append(w.stack, step{e, true})
	for _, to := range w.onward {
		if w.open[to] {
			w.closes(e, to)
		} else {
			w.stack = append(w.stack, step{entity: to})
		}
	}
}
