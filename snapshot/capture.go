package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/stateview"
	"github.com/orrery/orrery/internal/store"
)

// captureState only reads g. The state borrows g's columns and resources until
// it is detached.
func captureState(g *store.Group) (*state, error) {
	if err := links.Check(g, nil); err != nil {
		return nil, failf(ErrValue, "%w; remove that link, or a load would refuse the file", err)
	}
	return captureView(stateview.Of(g))
}

func captureView(v *stateview.View) (*state, error) {
	s := &state{tick: v.Tick}
	s.captureAllocator(v.Entities)
	if err := s.captureTables(v.Tables); err != nil {
		return nil, err
	}
	for _, tag := range v.Tags {
		s.captureTag(tag)
	}
	for _, r := range v.Resources {
		s.resources = append(s.resources, stateResource{r.Scope, r.Definition, r.Value})
	}
	return s, nil
}

// captureAllocator allows for a replica, whose entities come from its source
// and not from its own count and free list.
func (s *state) captureAllocator(a *handle.Allocator) {
	generations := a.Generations.Shared
	for len(generations) > int(a.Shared.Issued) && generations[len(generations)-1] == 0 {
		generations = generations[:len(generations)-1]
	}
	s.slots = make([]entity.ID, max(len(generations), int(a.Shared.Issued)))
	for index, generation := range generations {
		if generation != 0 {
			s.slots[index] = handle.New(uint32(index), generation)
		}
	}
	s.free = slices.DeleteFunc(slices.Clone(a.Shared.Free), func(e entity.ID) bool {
		return int(e.Index()) >= len(s.slots) || !s.slots[e.Index()].IsZero()
	})
}

// captureTables makes one table of those that differ only in transient components.
func (s *state) captureTables(tables []*store.Table) error {
	var alike [][]stateTable
	position := map[string]int{}
	for _, t := range tables {
		columns, err := savedColumnsOf(t)
		if err != nil {
			return err
		}
		if len(columns) == 0 {
			continue
		}
		key := columnsKey(columns)
		if _, ok := position[key]; !ok {
			position[key], alike = len(alike), append(alike, nil)
		}
		alike[position[key]] = append(alike[position[key]], stateTable{t.Entities, columns})
	}
	for _, tables := range alike {
		s.tables = append(s.tables, concatTables(tables))
	}
	return nil
}

// savedColumnsOf returns the columns of a table with rows that belong in a file,
// ordered by name.
func savedColumnsOf(t *store.Table) ([]stateColumn, error) {
	var columns []stateColumn
	for _, column := range t.Columns {
		c := column.Component
		if !c.Declared {
			return nil, savefile.Undeclared(t.Entities[0], c.Type)
		}
		if !c.Transient {
			columns = append(columns, stateColumn{component: c, Definition: c.Definition, values: column.Data})
		}
	}
	sortColumns(columns)
	return columns, nil
}

func sortColumns(columns []stateColumn) {
	slices.SortFunc(columns, func(a, b stateColumn) int { return cmp.Compare(a.Name, b.Name) })
}

// columnsKey is the same for columns of the same components.
func columnsKey(columns []stateColumn) string {
	var key strings.Builder
	for _, column := range columns {
		key.WriteString(column.Name)
		key.WriteByte(0xff) // in no name, as names are UTF-8
	}
	return key.String()
}

// concatTables joins tables of the same components.
func concatTables(tables []stateTable) stateTable {
	if len(tables) == 1 {
		return tables[0]
	}
	var all stateTable
	for _, t := range tables {
		all.entities = append(all.entities, t.entities...)
	}
	for i, column := range tables[0].columns {
		column.values = allocateValues(column.Type, len(all.entities))
		row := 0
		for _, t := range tables {
			column.component.CopyN(column.at(row), t.columns[i].values, len(t.entities))
			row += len(t.entities)
		}
		all.columns = append(all.columns, column)
	}
	return all
}

func (c stateColumn) at(row int) unsafe.Pointer {
	return unsafe.Add(c.values, uintptr(row)*c.component.Size)
}

func (s *state) captureTag(tag stateview.Tag) {
	entities := make([]entity.ID, 0, tag.Members.Count)
	for index := range tag.Members.All() {
		entities = append(entities, s.slots[index])
	}
	s.tags = append(s.tags, savefile.Tag{Name: tag.Name, Entities: entities})
}
