package netsync

import (
	"errors"
	"fmt"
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

func (s *schema) compare(clients []byte) error {
	switch err := delta.CheckSchema(s.encoded, clients); {
	case err == nil:
		return nil
	case errors.Is(err, delta.ErrSchema):
		return fmt.Errorf("%w: seen from the server: %w", ErrSchema, err)
	case errors.Is(err, delta.ErrNewer):
		return fmt.Errorf("%w: seen from the server: %w", ErrVersion, err)
	default:
		return fmt.Errorf("%w: %w", ErrProtocol, err)
	}
}
