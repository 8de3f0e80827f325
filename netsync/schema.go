package netsync

import (
	"slices"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// schema is a copy of a group's types, which handshakes read without touching the group.
type schema struct {
	encoded    []byte
	components []*store.Definition
	resources  int
}

func schemaOf(g *group.Group) *schema {
	record := store.Open(g)
	s := &schema{encoded: delta.Schema(g), resources: len(record.Resources)}
	for _, c := range record.Components {
		s.components = append(s.components, c.Definition)
	}
	return s
}

// describes reports whether g has declared nothing since s was made.
func (s *schema) describes(g *group.Group) bool {
	record := store.Open(g)
	return s.resources == len(record.Resources) &&
		slices.EqualFunc(s.components, record.Components, func(d *store.Definition, c *store.Component) bool { return d == c.Definition })
}
