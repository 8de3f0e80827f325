package group

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

func (g *core) Change(columns []store.ColumnChange, announced func()) {
	g.begin()
	for _, change := range columns {
		g.noteEdited(change.Removed...)
		g.noteEdited(change.Set...)
	}
	b := store.Batch{Columns: columns}
	g.installLosses(&b)
	g.installRows(&b)
	g.announceNotes()
	announced()
	g.end()
}

// closesCycle reports whether one of the values would put e on a cycle that its relation forbids.
func (g *core) closesCycle(e entity.ID, values []value, base unsafe.Pointer) bool {
	for _, v := range values {
		if v.component.Link != nil && links.Refuses(&g.Group, v.component, e, v.address(base)) {
			return true
		}
	}
	return false
}
