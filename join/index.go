package join

import (
	"math/bits"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// index caches, for each row of the driver, whether it matches in the other
// worlds and tags and where its elements are. It is mended from Group.Moves.
type index struct {
	tables        []tableIndex // by Table.Index
	built         bool
	moves         uint64 // position in Group.Moves
	reallocations uint64
}

type tableIndex struct {
	matches []uint64         // a bit for each row
	links   []unsafe.Pointer // row by row; only if some element is foreign

	// While straight, each element of every matching row is at origin + row*size,
	// or absent throughout, so the links need not be read.
	straight, anchored bool
	origin             [maxElements]uintptr
}

func (q *query) updateIndex() {
	p, x := &q.plan, &q.plan.index
	var reallocations uint64
	for _, e := range q.elements {
		if p.foreign.elements && e.World != nil {
			reallocations += e.World.Tables.Reallocations
		}
	}
	if missing := len(p.ranks) - len(x.tables); missing > 0 {
		x.tables = append(x.tables, make([]tableIndex, missing)...)
	}
	for _, t := range p.tables {
		q.fit(&x.tables[t.Index], t)
	}

	moved, known := q.group.Moves.Since(x.moves)
	if x.built && known && x.reallocations == reallocations && len(moved) <= 2*p.rows {
		q.mend(moved)
	} else {
		q.rebuild()
	}
	x.built, x.moves, x.reallocations = true, q.group.Moves.End(), reallocations
}

func (q *query) fit(x *tableIndex, t *store.Table) {
	x.matches = handle.Extend(x.matches, blocksOf(t))
	if q.plan.foreign.elements {
		x.links = handle.Extend(x.links, t.Len()*len(q.elements))
	}
}

func (q *query) rebuild() {
	for _, t := range q.plan.tables {
		x := &q.plan.index.tables[t.Index]
		x.anchored = false
		clear(x.links[min(len(x.links), t.Len()*len(q.elements)):]) // lets go of outgrown columns
		for row := range t.Entities {
			q.indexRow(x, t, row)
		}
	}
}

func (q *query) mend(moved []entity.ID) {
	p := &q.plan
	var previous entity.ID
	for _, e := range moved {
		if e == previous { // it changed in several worlds at once
			continue
		}
		previous = e
		if at := p.driver.Locations.At(e); at != nil && at.Generation == e.Generation() && p.ranks[at.Table] != 0 {
			q.indexRow(&p.index.tables[at.Table], p.driver.Tables.ByIndex[at.Table], int(at.Row))
		}
	}
}

func (q *query) indexRow(x *tableIndex, t *store.Table, row int) {
	p, e := &q.plan, t.Entities[row]
	word, bit := &x.matches[uint(row)/store.BlockRows], uint64(1)<<(uint(row)%store.BlockRows)
	*word &^= bit
	if p.foreign.filtered && !q.holds(e, p.foreign.with, p.foreign.without) {
		return
	}
	if !p.foreign.elements {
		*word |= bit
		return
	}
	links := x.links[row*len(q.elements):]
	for k, el := range q.elements {
		if column, row := el.Find(e); column != nil {
			links[k] = column.At(row)
		} else if links[k] = nil; !el.optional {
			return
		}
	}
	*word |= bit
	if x.straight || !x.anchored {
		x.align(q.elements, links, row)
	}
}

// align checks that a row's links are in line with the first that was indexed.
func (x *tableIndex) align(elements []element, links []unsafe.Pointer, row int) {
	x.straight = true
	for k, e := range elements {
		var origin uintptr
		if links[k] != nil {
			origin = uintptr(links[k]) - uintptr(row)*e.Size
		}
		if !x.anchored {
			x.origin[k] = origin
		}
		x.straight = x.straight && x.origin[k] == origin
	}
	x.anchored = true
}

// count returns how many rows of t match.
func (x *tableIndex) count(t *store.Table) (n int) {
	for block, word := range x.matches[:blocksOf(t)] {
		n += bits.OnesCount64(word & store.BlockMask(block, t.Len()))
	}
	return n
}

func blocksOf(t *store.Table) int { return (t.Len() + store.BlockRows - 1) / store.BlockRows }
