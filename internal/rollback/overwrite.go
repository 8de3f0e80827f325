package rollback

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// Where nobody is told of changes and a row has nothing to keep, neither stamps
// nor transient values, rows need not move: a restore writes over them. It gives
// the same state as moving them, several times faster.

// overwrite has the effect of rearrange, for an image of the group's own past.
func (r *Restorer) overwrite() {
	g := r.group
	for i, w := range g.Worlds {
		if w.Version > r.version && r.canOverwrite(w, elementOr(r.worlds, i).tables) {
			r.overwritten = append(r.overwritten, w)
		}
	}
	if g.Population > r.version {
		r.overwriteRange(&g.Entities.Generations.Shared, r.shared.generations, 0)
		if r.everything {
			r.overwriteRange(&g.Entities.Generations.Local, r.local.generations, handle.FirstLocal)
		}
	}
	r.planMoves()
	r.moveRows()
	for i, w := range g.Worlds {
		if slices.Contains(r.overwritten, w) {
			r.overwriteRows(w, elementOr(r.worlds, i).tables)
		}
	}
}

func (r *Restorer) canOverwrite(w *store.World, tables []tableImage) bool {
	r.matchTables(w, tables)
	for _, t := range w.Tables.Ordered {
		if t.Local && !r.everything || t.Len() == 0 && len(r.savedRows(t)) == 0 {
			continue
		}
		if t.Stamped || slices.ContainsFunc(t.Columns, func(c *store.Column) bool { return !r.covers(c.Component.Definition) }) {
			return false
		}
	}
	return true
}

func (r *Restorer) overwriteRows(w *store.World, tables []tableImage) {
	r.matchTables(w, tables)
	for _, t := range w.Tables.Ordered {
		if saved := r.savedRows(t); t.Len()+len(saved) > 0 && r.coversTable(t) {
			r.rowsOf(w).Overwrite(t, saved)
		}
	}
	for i := range tables {
		tables[i].scattered = false
	}
}

// overwriteRange makes exactly the saved entities of one range alive.
func (r *Restorer) overwriteRange(live *[]uint32, saved []uint32, base uint32) {
	g := r.group
	r.others = r.others[:0]
	for _, w := range g.Worlds {
		if w.Rows > 0 && w.Version > r.version && !slices.Contains(r.overwritten, w) {
			r.others = append(r.others, w)
		}
	}
	if len(r.others) > 0 || g.Tagged.Len() > 0 {
		for i := handle.FirstMismatch(*live, saved, 0); i < len(*live); i = handle.FirstMismatch(*live, saved, i+1) {
			if e := handle.New(base+uint32(i), (*live)[i]); e.Generation() != 0 && r.hasMore(e) {
				r.despawn(e)
			}
		}
	}
	*live = handle.Extend(*live, len(saved))
	clear((*live)[copy(*live, saved):])
	g.Population = g.Bump()
}

// hasMore reports whether e has a tag, or a row that will not be overwritten.
func (r *Restorer) hasMore(e entity.ID) bool {
	_, tagged := r.group.Tagged.Highest(e)
	return tagged || slices.ContainsFunc(r.others, func(w *store.World) bool { return w.Has(e) })
}
