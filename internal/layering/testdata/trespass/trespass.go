// Package trespass changes records that are not its own, for the test of that rule.
package trespass

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

func trespass(g *store.Group, t *store.Table, e entity.ID) uint64 {
	g.Tick++
	(&g.Entities).Shared.Free = nil
	g.Entities.Activate(e)
	g.Tags[0].Members.Add(1)
	clear(t.Entities[1:])
	t.Columns[0].Data = nil
	return g.Tick + uint64(len(t.Entities))
}
