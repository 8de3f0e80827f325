package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
)

// childOfName is what files call group.ChildOf.
const childOfName = "orrery.child_of"

// headerName is what the game's header is called among the resources.
const headerName = "(header)"

// saved is one state of an [archive]. It never changes.
type saved struct {
	*settings
	file     *savefile.File
	entities []savefile.Entity // in handle order
	counted  census
	worlds   []worldInfo
	worldOf  map[string]string // by component
	children map[entity.ID][]entity.ID
	related  []relation
}

func newSaved(settings *settings, file *savefile.File, entities []savefile.Entity) *saved {
	s := &saved{settings: settings, file: file, entities: entities}
	s.indexEntities()
	s.indexTables()
	s.related = s.findRelations()
	return s
}

func (s *saved) indexEntities() {
	s.counted = census{tick: s.file.Tick, living: handle.WithLiving(s.file.Slots)}
	s.children = map[entity.ID][]entity.ID{}
	for _, e := range s.entities {
		if parent := parentIn(e); !parent.IsZero() {
			s.children[parent] = append(s.children[parent], e.ID)
		}
	}
	for _, tag := range s.file.Tags {
		members := &handle.Set{}
		for _, e := range tag.Entities {
			members.Add(e.Index())
		}
		s.counted.tags = append(s.counted.tags, censusTag{tag.Name, members})
	}
}

func parentIn(e savefile.Entity) entity.ID {
	for _, c := range e.Components {
		if c.Name == childOfName {
			for parent := range savedValue(c, briefly).Links {
				return parent
			}
		}
	}
	return entity.ID{}
}

// indexTables makes a world of each family of tables: a file does not name members.
func (s *saved) indexTables() {
	s.worldOf = map[string]string{}
	for i, family := range s.file.Families() {
		info := worldInfo{Name: fmt.Sprintf("world %d", i+1)}
		world := censusWorld{tables: func(visit func(func(string) bool, []entity.ID)) {
			for _, t := range family {
				visit(func(name string) bool {
					return slices.ContainsFunc(t.Columns, func(c savefile.Column) bool { return c.Name == name })
				}, t.Entities)
			}
		}}
		for _, t := range family {
			table := savedTable(t)
			info.Tables, info.Rows, info.Bytes = append(info.Tables, table), info.Rows+table.Rows, info.Bytes+table.Bytes
			for _, name := range table.Components {
				if s.worldOf[name] == "" {
					s.worldOf[name], world.components = info.Name, append(world.components, name)
				}
			}
		}
		s.worlds, s.counted.worlds = append(s.worlds, info), append(s.counted.worlds, world)
	}
}

func savedTable(t *savefile.Table) tableInfo {
	table := tableInfo{Rows: len(t.Entities), Capacity: len(t.Entities)}
	for _, column := range t.Columns {
		table.Components = append(table.Components, column.Name)
		table.Bytes += len(column.Data)
	}
	return table
}

func (s *saved) overview() overview {
	o := overview{
		Title: s.title, status: status{Tick: s.file.Tick, Paused: true},
		Entities: len(s.entities), FreeHandles: len(s.file.Free),
		Worlds: orEmpty(s.worlds), Components: []componentInfo{}, Tags: tagInfos(s.counted.tags), Relations: namesOf(s.relations()),
	}
	rows := map[string]int{}
	for _, t := range s.file.Tables {
		for _, column := range t.Columns {
			rows[column.Name] += len(t.Entities)
		}
	}
	for _, c := range s.file.Components {
		if world := s.worldOf[c.Name]; world != "" {
			o.Components = append(o.Components, componentInfo{c.Name, world, c.Shape.String(), "saved", rows[c.Name]})
		}
	}
	return o
}

func (s *saved) census() census { return s.counted }

func (s *saved) find(e entity.ID) savefile.Entity {
	i, _ := slices.BinarySearchFunc(s.entities, e, func(a savefile.Entity, e entity.ID) int { return entity.Compare(a.ID, e) })
	return s.entities[i]
}

func (s *saved) components(e entity.ID, budget int) (values []namedValue) {
	for _, c := range s.find(e).Components {
		values = append(values, namedValue{c.Name, s.worldOf[c.Name], savedValue(c, budget)})
	}
	slices.SortStableFunc(values, func(a, b namedValue) int { return cmp.Compare(a.World, b.World) })
	return values
}

func (s *saved) family(e entity.ID) (parent entity.ID, children []entity.ID) {
	return parentIn(s.find(e)), s.children[e]
}

// resources lists the game's header as one more resource.
func (s *saved) resources() (values []namedValue) {
	if header := s.file.Header; header != nil {
		values = append(values, namedValue{Name: headerName, value: savedValue(*header, inFull)})
	}
	for _, r := range s.file.Resources {
		values = append(values, namedValue{r.Name, r.Scope, savedValue(r.Value, inFull)})
	}
	return values
}
