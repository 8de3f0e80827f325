package journal

import (
	"slices"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// schema is the members and declared types of a group at one time. It never changes,
// so another goroutine can make an empty group of it.
type schema struct {
	declarations uint64              // store.Group.Declarations then
	worlds       []schemaWorld       // the built-in one first
	others       []*store.Definition // resources and tags
}

type schemaWorld struct {
	name       string
	components []*store.Definition
}

func (j *Journal) currentSchema() *schema {
	g := j.record
	if s := j.schema; s != nil && s.declarations == g.Declarations && len(s.worlds) == len(g.Worlds) {
		return s
	}
	s := &schema{declarations: g.Declarations, others: slices.Clone(g.Resources)}
	for _, w := range g.Worlds {
		world := schemaWorld{name: w.Name}
		for _, c := range w.Components {
			if c.Declared {
				world.components = append(world.components, c.Definition)
			}
		}
		s.worlds = append(s.worlds, world)
	}
	for _, tag := range g.Tags {
		if tag.Declared {
			s.others = append(s.others, tag.Definition)
		}
	}
	j.schema = s
	return s
}

// newGroup gives each member the components that a new group does not have by itself.
func (s *schema) newGroup() *group.Group {
	g := group.New()
	record := store.Open(g)
	for i, w := range s.worlds {
		definitions := slices.DeleteFunc(slices.Clone(w.components), func(d *store.Definition) bool { return record.ByType.Get(d.Type) != nil })
		name := w.name
		if i == 0 {
			name, definitions = name+".more", append(definitions, s.others...)
		}
		registry := member.NewRegistry()
		store.Open(registry).Definitions = definitions
		g.AddWorld(name, registry)
	}
	return g
}
