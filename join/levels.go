package join

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// followLinks has the plan renewed if a parent has been written, which is no structural change.
func (q *query) followLinks() {
	t := q.tree
	t.forgetClimbs()
	for range t.link.WrittenSince(t.position) {
		t.position = q.group.Clock.Advance()
		t.link.MarkRead(t.position)
		t.relinks++
		q.plan.checked, q.plan.built = never, never
		return
	}
}

// mendTree indexes again the entities that moved or whose parent was written, and
// those below them whose elements or level that can have changed.
func (q *query) mendTree(moved []entity.ID) {
	t := q.tree
	t.clearQueue()
	for _, e := range moved {
		q.reindex(e)
		t.enqueue(e)
	}
	for column := range t.link.WrittenSince(q.plan.index.linked) {
		for lo, hi := range column.Written.Since(q.plan.index.linked, column.Table.Len()) {
			for _, e := range column.Table.Entities[lo:hi] {
				if q.reindexInTree(e) {
					t.enqueue(e)
				}
			}
		}
	}
	t.descend(q.reindexInTree)
}

// reindexInTree indexes e again, and reports whether its children need the same.
func (q *query) reindexInTree(e entity.ID) bool {
	levelKept := q.reindex(e)
	if q.tree.ordered && !levelKept {
		return true
	}
	return slices.ContainsFunc(q.elements, func(el element) bool { return el.owner == ancestor && el.Pointer(e) == nil })
}

// levels is the depths of a table's rows.
type levels struct {
	ofRow []uint8
	masks [][]uint64 // by level, a bit for each row
}

// set gives a row its level, and reports whether it had that one.
func (l *levels) set(row, level int) (kept bool) {
	block, bit := row/store.BlockRows, uint64(1)<<(uint(row)%store.BlockRows)
	l.ofRow = handle.Extend(l.ofRow, row+1)
	old := int(l.ofRow[row])
	if l.mask(old, block)&bit != 0 {
		if old == level {
			return true
		}
		l.masks[old][block] &^= bit
	}
	l.masks = handle.Extend(l.masks, level+1)
	l.masks[level] = handle.Extend(l.masks[level], block+1)
	l.masks[level][block] |= bit
	l.ofRow[row] = uint8(level)
	return false
}

func (l *levels) mask(level, block int) uint64 {
	if level < len(l.masks) && block < len(l.masks[level]) {
		return l.masks[level][block]
	}
	return 0
}

// nextBlock returns the first block from b on that has a row of that level, or end.
func (l *levels) nextBlock(level, b, end int) int {
	if level < len(l.masks) {
		for words := l.masks[level]; b < min(end, len(words)); b++ {
			if words[b] != 0 {
				return b
			}
		}
	}
	return end
}

// nextLevel starts the tables over for the next level, and advances.
func (w *walk) nextLevel(b *batch) bool {
	if !w.byLevel || w.level >= w.q.plan.index.deepest {
		return false
	}
	w.level++
	w.table = nil
	if w.level == deepLevel {
		w.sort(b)
	}
	return w.advance(b)
}

// sortByDepth adds ids to l by depth, and leaves each one's depth in the upper half of its key.
func (l *listing) sortByDepth(q *query, ids []entity.ID) {
	for i, e := range ids {
		l.keys = append(l.keys, uint64(q.tree.depthOf(e))<<32|uint64(i))
	}
	slices.Sort(l.keys)
	for _, key := range l.keys {
		l.add(q, ids[uint32(key)])
	}
}

// sameDepth returns how many entries from lo on, and at most n, have the depth of the first.
func (l *listing) sameDepth(lo, n int) int {
	for i := 1; i < n; i++ {
		if l.keys[lo+i]>>32 != l.keys[lo]>>32 {
			return i
		}
	}
	return n
}
