package archetype

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// extend adds n rows to t and returns the first.
func (s *tables) extend(t *store.Table, n int) int {
	first := len(t.Entities)
	if first+n > cap(t.Entities) {
		s.resize(t, handle.Capacity(first+n))
	}
	t.Entities = t.Entities[:first+n]
	return first
}

func (s *tables) resize(t *store.Table, capacity int) {
	t.Entities = append(make([]entity.ID, 0, capacity), t.Entities...)
	for _, column := range t.Columns {
		data := column.Allocate(capacity)
		column.CopyN(data, column.Data, t.Len())
		column.Data = data
		for _, stamps := range stampsOf(column) {
			if stamps != nil {
				stamps.Resize(capacity)
			}
		}
	}
	s.Reallocations++
}

func (s *tables) Push(t *store.Table, e entity.ID) {
	row := t.Len()
	if row == cap(t.Entities) || t.Stamped {
		s.PushAll(t, []entity.ID{e})
		return
	}
	t.Entities = t.Entities[:row+1]
	t.Entities[row] = e
}

func (s *tables) PushAll(t *store.Table, entities []entity.ID) {
	first := s.extend(t, len(entities))
	copy(t.Entities[first:], entities)
	if t.Stamped {
		stampNew(t.Columns, first, t.Len(), s.clock.Now())
	}
}

func (s *tables) Move(edge *store.Edge, row int) {
	from, to := edge.From, edge.To
	newRow, last := to.Len(), from.Len()-1
	if newRow == cap(to.Entities) {
		s.resize(to, handle.Capacity(newRow+1))
	}
	to.Entities = to.Entities[:newRow+1]
	to.Entities[newRow] = from.Entities[row]
	if !from.Words || from.Stamped || to.Stamped {
		s.carry(edge, row, newRow)
		return
	}
	from.Entities[row] = from.Entities[last]
	from.Entities = from.Entities[:last]
	for _, pair := range edge.Kept {
		size, gap, end := pair.From.Size, pair.From.At(row), pair.From.At(last)
		store.CopyWords(unsafe.Add(pair.To.Data, uintptr(newRow)*size), gap, size)
		store.CopyWords(gap, end, size)
	}
	for _, column := range edge.Lost {
		store.CopyWords(column.At(row), column.At(last), column.Size)
	}
}

// carry finishes a move for any kind of column.
func (s *tables) carry(edge *store.Edge, row, newRow int) {
	if edge.To.Stamped {
		carryStamps(edge, row, newRow, 1, s.clock.Now())
	}
	for _, pair := range edge.Kept {
		pair.To.Copy(pair.To.At(newRow), pair.From.At(row))
	}
	s.Delete(edge.From, row)
}

func (s *tables) MoveAll(edge *store.Edge) {
	n := edge.From.Len()
	first := s.extend(edge.To, n)
	copy(edge.To.Entities[first:], edge.From.Entities)
	for _, pair := range edge.Kept {
		pair.To.CopyN(pair.To.At(first), pair.From.Data, n)
	}
	if edge.To.Stamped {
		carryStamps(edge, 0, first, n, s.clock.Now())
	}
	truncate(edge.From, 0)
}

func (s *tables) Delete(t *store.Table, row int) {
	last := t.Len() - 1
	t.Entities[row] = t.Entities[last]
	t.Entities = t.Entities[:last]
	if !t.Words || t.Stamped {
		fillGap(t, row, last)
		return
	}
	if row == last {
		return
	}
	for _, column := range t.Columns {
		store.CopyWords(column.At(row), column.At(last), column.Size)
	}
}

// fillGap gives a vacated row the values and stamps of the last, for any kind of column.
func fillGap(t *store.Table, gap, last int) {
	for _, column := range t.Columns {
		column.Copy(column.At(gap), column.At(last))
		column.Release(column.At(last), 1)
		if column.Written != nil {
			copyStamps(column, column, gap, last, 1)
		}
	}
}

func (s *tables) Overwrite(t *store.Table, entities []entity.ID) {
	kept := copy(t.Entities, entities)
	truncate(t, kept)
	s.PushAll(t, entities[kept:])
}

// truncate removes the rows from n on.
func truncate(t *store.Table, n int) {
	for _, column := range t.Columns {
		column.Release(column.At(n), t.Len()-n)
	}
	t.Entities = t.Entities[:n]
}
