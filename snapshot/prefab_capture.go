package snapshot

import (
	"maps"
	"slices"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// selection copies chosen entities out of a group.
type selection struct {
	group *store.Group
	// everything admits what no file can hold: local entities, and transient and
	// undeclared types. That is for a clone, so it leaves out lasting ids.
	everything bool
	orphans    map[entity.ID]bool // lose their ChildOf
}

// capture returns a partial state that shares no memory with the group.
func (c selection) capture(entities []entity.ID) (*state, error) {
	s := &state{partial: true, slots: slices.Compact(slices.SortedFunc(slices.Values(entities), entity.Compare))}
	for _, e := range s.slots {
		if !c.group.Entities.Alive(e) {
			return nil, failf(ErrDead, "entity %v is not alive, so it cannot be copied", e)
		}
		if e.IsLocal() && !c.everything {
			return nil, failf(ErrLocalHandle, "%v is a local entity, which is never saved; leave it out, or copy it with snapshot.Clone", e)
		}
	}
	for _, w := range c.group.Worlds {
		if err := c.addTables(s, w); err != nil {
			return nil, err
		}
	}
	for _, t := range s.tables {
		if err := t.gather(); err != nil {
			return nil, err
		}
	}
	c.addTags(s)
	return s, nil
}

// addTables sorts the entities into tables by what is to be copied of them.
func (c selection) addTables(s *state, w *store.World) error {
	byTable, byKey := map[*store.Table]int{}, map[string]int{}
	for _, e := range s.slots {
		t := w.TableOf(e)
		if t.Index == 0 || c.orphans[e] && t.Columns[0].Component.Type == childOfType {
			continue
		}
		at, known := byTable[t]
		if !known {
			columns, key, err := c.columnsOf(t)
			if err != nil {
				return err
			}
			if at, known = byKey[key]; !known {
				at, s.tables = len(s.tables), append(s.tables, stateTable{columns: columns})
			}
			byTable[t], byKey[key] = at, at
		}
		s.tables[at].entities = append(s.tables[at].entities, e)
	}
	s.tables = slices.DeleteFunc(s.tables, func(t stateTable) bool { return len(t.columns) == 0 })
	return nil
}

// columnsOf returns what is copied of t, and a key that is equal where that is.
func (c selection) columnsOf(t *store.Table) (columns []stateColumn, key string, err error) {
	if !c.everything {
		columns, err = savedColumnsOf(t)
		columns = slices.DeleteFunc(columns, func(column stateColumn) bool { return column.Note })
		return columns, columnsKey(columns), err
	}
	for _, column := range t.Columns {
		if component := column.Component; !component.Note && component.Type != idType {
			columns = append(columns, stateColumn{component: component, Definition: component.Definition})
		}
	}
	return columns, strconv.Itoa(int(t.Index)), nil
}

// gather fills the columns with deep copies of the entities' values.
func (t stateTable) gather() error {
	for i := range t.columns {
		c := &t.columns[i]
		c.values = allocateValues(c.Type, len(t.entities))
		for row, e := range t.entities {
			c.component.Copy(c.at(row), c.component.Pointer(e))
		}
		if err := c.DeepCopy(c.values, c.values, len(t.entities)); err != nil {
			return savefile.Locate("component", c.Name, t.entities, kindError{err, ErrValue})
		}
	}
	return nil
}

// addTags leaves out the library's own notes, since a copy is a new entity.
func (c selection) addTags(s *state) {
	members := map[*store.Tag][]entity.ID{}
	var tags []*store.Tag
	for _, e := range s.slots {
		tags = c.group.AppendTags(tags[:0], e)
		for _, tag := range tags {
			if !tag.Note && (c.everything || !tag.Transient) {
				members[tag] = append(members[tag], e)
			}
		}
	}
	for _, tag := range slices.SortedFunc(maps.Keys(members), func(a, b *store.Tag) int { return a.ID - b.ID }) {
		s.tags = append(s.tags, savefile.Tag{Name: tag.Name, Entities: members[tag]})
	}
}
