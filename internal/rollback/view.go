package rollback

import (
	"slices"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/stateview"
	"github.com/orrery/orrery/internal/store"
)

// View returns what a save of g had when the image of a checkpoint was taken. It is
// valid until the image is taken again.
func (im *Image) View(g *store.Group) *stateview.View {
	v := &stateview.View{Tick: im.tick, Entities: &handle.Allocator{}}
	v.Entities.Shared, v.Entities.Generations.Shared = im.shared.Range, im.shared.generations
	for i := range im.tags {
		v.AddTag(g.Tags[i], &im.tags[i].Shared)
	}
	im.scope.addResources(v, &g.Scope)
	for i := range im.worlds {
		im.worlds[i].scope.addResources(v, &g.Worlds[i].Scope)
		v.Tables = append(v.Tables, im.worlds[i].standIns()...)
	}
	return v
}

func (s *scopeImage) addResources(v *stateview.View, scope *store.Scope) {
	for _, r := range s.resources {
		if r.copied {
			v.Resources = append(v.Resources, stateview.Resource{Scope: scope, Definition: r.definition, Value: r.data})
		}
	}
}

// standIns returns tables that belong to no member and hold the copied rows, in the
// order of iteration.
func (w *worldImage) standIns() (tables []*store.Table) {
	for _, saved := range w.tables {
		if len(saved.entities) == 0 {
			continue
		}
		columns := make([]*store.Column, len(saved.columns))
		t := &store.Table{Entities: saved.entities, Columns: columns}
		for i, c := range saved.columns {
			columns[i] = &store.Column{Data: c.data, Layout: c.Layout, Component: c.component, Table: t}
		}
		tables = append(tables, t)
	}
	slices.SortFunc(tables, func(a, b *store.Table) int { return slices.Compare(a.AppendNames(nil), b.AppendNames(nil)) })
	return tables
}
