package snapshot

import (
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// install replaces the shared state of g with a whole staged one. It cannot fail.
func (s *state) install(g *store.Group, cause store.Cause, exact bool) {
	b := s.batch(g, cause)
	b.Exact, b.Wipe, b.NewEpoch = exact, true, true
	b.Tick = &s.tick
	b.Shared = &handle.Range{Issued: uint32(len(s.slots)), Free: s.free}
	for scope := range g.Scopes() {
		for _, d := range g.Resources {
			if !d.Transient { // also one that has no place yet, as a watcher may insert it meanwhile
				b.Resources = append(b.Resources, store.ResourceValue{Resource: scope.Resource(d.Type)})
			}
		}
	}
	for _, r := range s.resources {
		b.Resources = append(b.Resources, store.ResourceValue{Resource: r.scope.Resource(r.Type), Value: r.value})
	}
	g.Install(b)
}

// batch returns the birth of the state's entities. It creates the tags that g lacks.
func (s *state) batch(g *store.Group, cause store.Cause) *store.Batch {
	b := &store.Batch{Cause: cause, Born: s.slots, Tables: make([]store.Rows, len(s.tables))}
	for i, t := range s.tables {
		columns := make([]store.Values, len(t.columns))
		for j, c := range t.columns {
			columns[j] = store.Values{Component: c.component, Data: c.values, Packed: c.packed}
		}
		b.Tables[i] = store.Rows{Entities: t.entities, Columns: columns}
	}
	for _, tag := range s.tags {
		b.Tags = append(b.Tags, store.TagChange{Tag: g.ArrivingTag(tag.Name), Set: tag.Entities})
	}
	return b
}
