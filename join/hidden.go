package join

import (
	"sync"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// disabledRows is attached to a group. It tells all its queries where the disabled entities
// are, so that a query within one world needs no index of its own to skip them.
type disabledRows struct {
	lock   sync.Mutex // queries that run at once may all bring it up to date
	worlds map[*store.World]*hidden
}

// hidden is the disabled rows of one world. It changes only after that world or the tag has.
type hidden struct {
	tables  []hiddenRows              // by Table.Index
	places  map[uint32]store.Location // by entity index
	placed  handle.Set                // the keys of places
	version uint64                    // Group.Version when it was last brought up to date
	moves   uint64                    // position in Group.Moves
}

type hiddenRows struct {
	mask  []uint64
	count int
}

func disabledRowsOf(g *store.Group) *disabledRows {
	rows, fresh := store.Attached[disabledRows](g)
	if fresh {
		store.AddCache(g, rows, func(rows *disabledRows) { rows.worlds = nil })
	}
	return rows
}

func (d *disabledRows) startMoves(g *store.Group) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if !g.Moves.On {
		g.Moves.On = true
	}
}

// in returns the rows of w whose entities have the tag.
func (d *disabledRows) in(w *store.World, tag *store.Tag) *hidden {
	d.lock.Lock()
	defer d.lock.Unlock()
	g, h := w.Group, d.worlds[w]
	if h == nil {
		if d.worlds == nil {
			d.worlds = map[*store.World]*hidden{}
		}
		h = new(hidden)
		d.worlds[w] = h
	}
	if max(w.Version, tag.Version) <= h.version {
		return h
	}
	moved, known := g.Moves.Since(h.moves)
	if h.places == nil || !known {
		*h = hidden{places: map[uint32]store.Location{}}
		moved = tagged{tag}.appendTo(nil, 0)
	}
	for _, e := range moved { // all go before any comes, as one may take another's row
		h.remove(e)
	}
	for _, e := range moved {
		if (tagged{tag}).has(e, 0) && w.Has(e) {
			h.add(e, *w.Locations.At(e))
		}
	}
	h.version, h.moves = g.Version, g.Moves.End()
	return h
}

func (h *hidden) add(e entity.ID, at store.Location) {
	if !h.placed.Add(e.Index()) {
		return
	}
	h.places[e.Index()] = at
	h.tables = handle.Extend(h.tables, int(at.Table)+1)
	rows := &h.tables[at.Table]
	rows.mask = handle.Extend(rows.mask, int(at.Row/store.BlockRows)+1)
	rows.mask[at.Row/store.BlockRows] |= 1 << (at.Row % store.BlockRows)
	rows.count++
}

func (h *hidden) remove(e entity.ID) {
	if !h.placed.Has(e.Index()) {
		return
	}
	at := h.places[e.Index()]
	h.placed.Remove(e.Index())
	delete(h.places, e.Index())
	rows := &h.tables[at.Table]
	rows.mask[at.Row/store.BlockRows] &^= 1 << (at.Row % store.BlockRows)
	rows.count--
}

// maskOf returns a bit for each disabled row of t. It may end early, and is nil if there is none.
func (h *hidden) maskOf(t *store.Table) []uint64 {
	if int(t.Index) >= len(h.tables) || h.tables[t.Index].count == 0 {
		return nil
	}
	return h.tables[t.Index].mask
}
