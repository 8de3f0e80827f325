package links

import (
	"slices"

	"github.com/orrery/orrery/entity"
)

// Ranks are given with gaps, so that a new place is usually one write. Where a gap has
// run out, the smallest run of neighbours that has room is spread out again. A run of n
// needs steps of n, which keeps the writes for each insertion logarithmic on average.
const (
	rankGap   = 1 << 20
	rankLimit = 1 << 61 // new ranks lie between its negative and it, whatever a file holds
)

// siblings is the children of one parent, without the one that is being placed.
type siblings struct {
	all     *roster
	without int // its position in all, or -1
}

func (s siblings) len() int {
	if s.without >= 0 {
		return s.all.size() - 1
	}
	return s.all.size()
}

// inAll returns the position in all of sibling i.
func (s siblings) inAll(i int) int {
	if s.without >= 0 && i >= s.without {
		return i + 1
	}
	return i
}

// bound returns the rank of sibling i, which may lie beyond either end, within the limits.
func (s siblings) bound(i int) int64 {
	switch {
	case i < 0:
		return -rankLimit
	case i >= s.len():
		return rankLimit
	}
	return max(-rankLimit, min(s.all.at(s.inAll(i)).rank, rankLimit))
}

// rankAround chooses the ranks that put child at a place among the others.
func (t *Tree) rankAround(others siblings, place int, child entity.ID) {
	from, to := place, place // the others that get new ranks
	rank, step := spread(others.bound(from-1), others.bound(to), 1)
	for reach := 1; step == 0; reach *= 2 {
		from, to = max(0, place-reach), min(others.len(), place+reach)
		rank, step = spread(others.bound(from-1), others.bound(to), int64(to-from+1))
	}
	run := t.ranked[:0]
	if from < to {
		first, last := others.inAll(from), others.inAll(to-1)
		run = slices.DeleteFunc(others.all.appendRun(run, first, last-first+1), func(e entity.ID) bool { return e == child })
	}
	run = slices.Insert(run, place-from, child)
	t.ranked, t.ranks = run[:0], t.ranks[:0]
	for _, e := range run {
		if !t.drops(e, t.rank) {
			t.ranked, t.ranks = append(t.ranked, e), append(t.ranks, rank)
		}
		rank += step
	}
}

// spread returns the first of n ranks between two bounds, and the step to each next one.
// The step is 0 if there is too little room.
func spread(low, high, n int64) (first, step int64) {
	step = (high - low) / (n + 1)
	if step < n {
		return 0, 0
	}
	if low == -rankLimit || high == rankLimit {
		step = min(step, max(rankGap, n))
	}
	switch {
	case low == -rankLimit && high == rankLimit:
		return 0, step
	case low == -rankLimit:
		return high - n*step, step
	}
	return low + step, step
}
