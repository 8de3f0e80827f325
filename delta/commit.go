package delta

import (
	"slices"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// commit makes the staged changes. It cannot fail.
//
// The entities of an old epoch die in an operation of their own, so that what
// watchers queue about them is not done to new ones with the same handles.
func (r *Replica) commit() {
	r.noticeRewind()
	defer r.advance() // also if a watcher panics
	if g := r.group; r.newEpoch {
		g.Begin()
		r.killAllBut(nil)
		g.End()
	}
}

func (r *Replica) advance() {
	g, m := r.group, &r.message
	g.Begin()
	defer g.End()
	if r.newEpoch {
		r.leaveEpoch()
	}
	r.cursor, g.Tick, r.applied = Cursor{m.Run, m.Epoch, m.Stream, m.To}, m.Tick, true
	r.newest = r.cursor
	g.Timeline.Rebase(false)
	r.moment = g.Timeline.Now()
	r.commitResources()
	if m.From == 0 {
		r.killAllBut(r.kept)
	}
	r.kill(m.Gone)
	r.kill(r.born)
	for i, f := range r.flips {
		if f.tag == nil && len(f.Set) > 0 {
			r.flips[i].tag = r.createTag(f.Name)
		}
	}
	if len(r.born) > 0 {
		r.bear()
	}
	if len(r.kept) > 0 {
		r.strip()
	}
	for _, h := range r.columns {
		r.take(h.Component, h.section.Removed)
		r.put(h)
	}
	for _, f := range r.flips {
		r.setTag(f.tag, f.Removed, false)
	}
	for _, f := range r.flips {
		r.setTag(f.tag, f.Set, true)
	}
}

func (r *Replica) createTag(name []byte) *store.Tag {
	if tag := r.tagNamed(name); tag != nil { // a watcher of the old epoch's end has made it
		return tag
	}
	return r.group.NewTag(&store.Definition{Role: store.AsTag, Name: string(name)})
}

func (r *Replica) leaveEpoch() {
	if run := r.newest.run; run != 0 && run != r.message.Run {
		r.left = append(r.left[max(0, len(r.left)+1-rememberedRuns):], run)
	}
	if !r.cursor.IsZero() || len(r.seen) > 0 {
		r.group.Timeline.Rebase(true) // handles change their meaning for the group's own sources too
	}
}

func (r *Replica) killAllBut(kept deltafile.Rows) {
	r.doomed = r.doomed[:0]
	for index, generation := range r.group.Entities.Generations.Shared {
		if generation != 0 && !kept.Has(uint32(index)) {
			r.doomed = r.doomed.With(uint32(index/64), 1<<(index%64))
		}
	}
	r.kill(r.doomed)
}

func (r *Replica) kill(rows deltafile.Rows) {
	for _, index := range rows.All() {
		if e := r.group.Entities.Occupant(index); !e.IsZero() {
			r.group.Kill(e)
		}
	}
}

// bear gives the new entities all that they have before it announces any, as a
// spawn does.
func (r *Replica) bear() {
	g, m := r.group, &r.message
	for i, index := range m.Whole.All() {
		if g.Entities.Occupant(index).IsZero() {
			g.Entities.Activate(handle.New(index, m.Generations[i]))
			r.see(index, m.Generations[i])
		}
	}
	g.Entities.Shared.Issued = max(g.Entities.Shared.Issued, uint32(r.born.End()))
	g.Population = g.Bump()
	for _, h := range r.columns {
		r.furnish(h)
	}
	for _, f := range r.flips {
		for _, w := range f.Set {
			for _, index := range only(w.Page, w.Bits&r.born.At(w.Page)).All() {
				f.tag.Flip(g.Entities.Occupant(index), true)
			}
		}
	}
	if g.Observed {
		for _, index := range r.born.All() {
			g.AnnounceBirth(g.Entities.Occupant(index))
		}
	}
}

func only(page uint32, bits uint64) deltafile.Rows { return deltafile.Rows{{Page: page, Bits: bits}} }

// furnish gives the new entities a component and announces nothing.
func (r *Replica) furnish(h *home) {
	w, i := h.World, 0
	for _, word := range h.section.Set {
		born := r.born.At(word.Page)
		for _, index := range only(word.Page, word.Bits).All() {
			if born>>(index%64)&1 != 0 {
				e := r.group.Entities.Occupant(index)
				edge := w.Tables.Toggle(w.TableOf(e), h.Component)
				row := w.Move(e, edge)
				h.Copy(edge.Gained[0].At(row), h.at(i))
			}
			i++
		}
	}
}

func (h *home) lacksField(i int) bool { return len(h.partial) > 0 && h.partial[i/8]>>(i%8)&1 != 0 }

// strip takes from the whole entities that the group had what the delta does not give them.
func (r *Replica) strip() {
	for _, c := range r.group.Components {
		if !sends(c.Definition, r.replay) || c.Count() == 0 {
			continue
		}
		var set deltafile.Rows
		if i := slices.IndexFunc(r.columns, func(h *home) bool { return h.Component == c }); i >= 0 {
			set = r.columns[i].section.Set
		}
		r.take(c, r.keptWithout(set))
	}
	for _, tag := range r.group.Tags {
		if !sends(tag.Definition, r.replay) || tag.Members.Shared.Count == 0 {
			continue
		}
		var set deltafile.Rows
		if i := slices.IndexFunc(r.flips, func(f stagedTag) bool { return f.tag == tag }); i >= 0 {
			set = r.flips[i].Set
		}
		r.setTag(tag, r.keptWithout(set), false)
	}
}

func (r *Replica) keptWithout(rows deltafile.Rows) deltafile.Rows {
	r.doomed = r.doomed[:0]
	for _, w := range r.kept {
		r.doomed = r.doomed.With(w.Page, w.Bits&^rows.At(w.Page))
	}
	return r.doomed
}

func (r *Replica) take(c *store.Component, rows deltafile.Rows) {
	for _, index := range rows.All() {
		if e := r.group.Entities.Occupant(index); !e.IsZero() {
			r.group.Take(e, c)
		}
	}
}

func (r *Replica) setTag(tag *store.Tag, rows deltafile.Rows, on bool) {
	for _, index := range rows.All() {
		if tag != nil && tag.Members.Shared.Has(index) != on {
			r.group.SetTag(r.group.Entities.Occupant(index), tag, on)
		}
	}
}

// put writes a component on the entities that were there before. One from which
// the replica has removed it gets it back only if every field has come.
func (r *Replica) put(h *home) {
	g, c, i := r.group, h.Component, 0
	generations := g.Entities.Generations.Shared
	for _, word := range h.section.Set {
		born := r.born.At(word.Page)
		for _, index := range only(word.Page, word.Bits).All() {
			e, value := handle.New(index, generations[index]), h.at(i)
			switch column, row := c.Find(e); {
			case born>>(index%64)&1 != 0:
			case column == nil:
				if !h.lacksField(i) {
					g.Put(e, c, value)
				}
			case !c.Tracked:
				c.Copy(column.At(row), value)
			case !c.Codec.Equal(column.At(row), value):
				g.Put(e, c, value)
			}
			i++
		}
	}
}
