package archetype

import (
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/internal/store"
)

func init() { store.NewTables = newTables }

// tables implements store.TableOps.
type tables struct {
	store.Tables
	clock   *store.Clock
	byKey   map[string]*store.Table
	vacant  []uint32 // indices of dropped tables
	key     []byte   // scratch
	scratch []*store.Component
}

func newTables(clock *store.Clock) (*store.Tables, store.TableOps) {
	s := &tables{clock: clock}
	s.ByIndex = []*store.Table{nil}
	s.OutsideFor(true).Local = true
	forgetEdges(&s.Outside[0])
	forgetEdges(&s.Outside[1])
	return &s.Tables, s
}

// tableFor returns the table with exactly these components, which it sorts.
func (s *tables) tableFor(components []*store.Component, local bool) *store.Table {
	if len(components) == 0 {
		return s.OutsideFor(local)
	}
	slices.SortFunc(components, func(a, b *store.Component) int { return a.ID - b.ID })
	s.key = s.key[:0]
	if local {
		s.key = append(s.key, 0)
	}
	for _, c := range components {
		s.key = binary.AppendUvarint(s.key, uint64(c.ID)+1)
	}
	t := s.byKey[string(s.key)]
	if t == nil {
		t = s.create(components, local)
		if s.byKey == nil {
			s.byKey = map[string]*store.Table{}
		}
		s.byKey[string(s.key)] = t
	}
	return t
}

func (s *tables) create(components []*store.Component, local bool) *store.Table {
	t := &store.Table{Local: local, Index: uint32(len(s.ByIndex)), Words: true}
	forgetEdges(t)
	if last := len(s.vacant) - 1; last >= 0 {
		t.Index, s.vacant = s.vacant[last], s.vacant[:last]
		s.ByIndex[t.Index] = t
	} else {
		s.ByIndex = append(s.ByIndex, t)
	}

	columns := make([]store.Column, len(components))
	t.Columns = make([]*store.Column, len(components))
	for i, c := range components {
		columns[i] = store.Column{Data: c.Allocate(0), Layout: c.Layout, Component: c, Table: t}
		t.Columns[i] = &columns[i]
		if missing := int(t.Index) + 1 - len(c.Columns); missing > 0 {
			c.Columns = append(c.Columns, make([]*store.Column, missing)...)
		}
		c.Columns[t.Index] = &columns[i]
		track(&columns[i])
		t.Words = t.Words && c.FitsWords()
	}

	at, _ := slices.BinarySearchFunc(s.Ordered, t, store.CompareTables)
	s.Ordered = slices.Insert(s.Ordered, at, t)
	s.Newest = append(s.Newest, t)
	s.Shape++
	return t
}

func (s *tables) Refresh(c *store.Component) {
	for _, column := range c.Columns {
		if column != nil {
			track(column)
		}
	}
	if len(c.Columns) > 0 && !slices.IsSortedFunc(s.Ordered, store.CompareTables) {
		slices.SortFunc(s.Ordered, store.CompareTables)
		s.Newest = nil
		s.Shape++
	}
}

func (s *tables) Compact() int {
	dropped := 0
	for key, t := range s.byKey {
		forgetEdges(t)
		if t.Len() < cap(t.Entities) {
			s.resize(t, t.Len())
		}
		if t.Len() > 0 {
			continue
		}
		for _, column := range t.Columns {
			column.Component.Columns[t.Index] = nil
			column.Unlist()
		}
		delete(s.byKey, key)
		s.ByIndex[t.Index], t.Dropped = nil, true
		s.vacant = append(s.vacant, t.Index)
		dropped++
	}
	forgetEdges(&s.Outside[0])
	forgetEdges(&s.Outside[1])
	s.Ordered = slices.DeleteFunc(s.Ordered, func(t *store.Table) bool { return t.Dropped })
	s.Newest = nil
	s.Shape++
	return dropped
}
