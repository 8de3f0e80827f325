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
	columns       [maxElements][]uintptr // by element and Table.Index, where the links lead
	displaced     []entity.ID            // scratch

	linked  store.Stamp // tree.position when it was last brought up to date
	deepest int         // no row has a greater level
}

type tableIndex struct {
	matches []uint64         // a bit for each row
	links   []unsafe.Pointer // row by row; only if some element is foreign

	// While straight, each element of every matching row is at origin + row*size,
	// or absent throughout, so the links need not be read.
	straight, anchored bool
	origin             [maxElements]uintptr

	levels levels // only under ParentsFirst
}

// If columns with more than one in this many rows have moved, an index is built again, which also finds its straight tables.
const mendableShare = 8

func (q *query) updateIndex() {
	p, x := &q.plan, &q.plan.index
	if missing := len(p.ranks) - len(x.tables); missing > 0 {
		x.tables = append(x.tables, make([]tableIndex, missing)...)
	}
	for _, t := range p.tables {
		q.fit(&x.tables[t.Index], t)
	}

	moved, known := q.group.Moves.Since(x.moves)
	displaced := q.displaced()
	if x.built && known && len(moved) <= 2*p.rows && len(displaced) <= p.rows/mendableShare {
		if len(displaced) > 0 {
			x.displaced = append(displaced, moved...)
			moved = x.displaced
		}
		q.mend(moved)
	} else {
		q.rebuild()
	}
	x.built, x.moves = true, q.group.Moves.End()
	if q.tree != nil {
		x.linked = q.tree.position
	}
}

// displaced returns the entities in the elements' columns that have moved since it was last called.
func (q *query) displaced() []entity.ID {
	x := &q.plan.index
	var reallocations uint64
	for _, e := range q.elements {
		if q.plan.foreign.elements && e.World != nil {
			reallocations += e.World.Tables.Reallocations
		}
	}
	entities := x.displaced[:0]
	if x.reallocations == reallocations {
		return entities
	}
	x.reallocations = reallocations
	for k, e := range q.elements {
		x.columns[k] = handle.Extend(x.columns[k], len(e.Columns))
		for i, column := range e.Columns {
			if column == nil || x.columns[k][i] == uintptr(column.Data) {
				continue
			}
			x.columns[k][i] = uintptr(column.Data)
			if x.built && len(entities) <= q.plan.rows/mendableShare {
				entities = append(entities, column.Table.Entities...)
			}
		}
	}
	x.displaced = entities
	return entities
}

func (q *query) fit(x *tableIndex, t *store.Table) {
	x.matches = handle.Extend(x.matches, blocksOf(t))
	if q.plan.foreign.elements {
		x.links = handle.Extend(x.links, t.Len()*len(q.elements))
	}
}

func (q *query) rebuild() {
	q.plan.index.deepest = 0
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
	if q.tree != nil {
		q.mendTree(moved)
		return
	}
	var previous entity.ID
	for _, e := range moved {
		if e != previous { // else it changed in several worlds at once
			q.reindex(e)
		}
		previous = e
	}
}

// reindex is indexRow for e's row, if that is in a matching table.
func (q *query) reindex(e entity.ID) (levelKept bool) {
	p := &q.plan
	at := p.locate(e)
	return at != nil && q.indexRow(&p.index.tables[at.Table], p.driver.Tables.ByIndex[at.Table], int(at.Row))
}

// indexRow reports whether the row has a level, and the same as before.
func (q *query) indexRow(x *tableIndex, t *store.Table, row int) (levelKept bool) {
	p, e := &q.plan, t.Entities[row]
	if q.parentsFirst() {
		level := q.tree.levelOf(e)
		levelKept, p.index.deepest = x.levels.set(row, level), max(p.index.deepest, level)
	}
	word, bit := &x.matches[uint(row)/store.BlockRows], uint64(1)<<(uint(row)%store.BlockRows)
	*word &^= bit
	if (p.foreign.filtered || q.disabled.skipping) && !q.holds(e, p.foreign.with, p.foreign.without) {
		return levelKept
	}
	if !p.foreign.elements {
		*word |= bit
		return levelKept
	}
	links := x.links[row*len(q.elements):]
	for k := range q.elements {
		el := &q.elements[k]
		links[k] = el.addressFor(e)
		if links[k] == nil && !el.optional {
			return levelKept
		}
	}
	*word |= bit
	if x.straight || !x.anchored {
		x.align(q.elements, links, row)
	}
	return levelKept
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
