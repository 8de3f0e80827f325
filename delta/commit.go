package delta

import (
	"math"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// commit hands the staged changes to the group as one batch. Making the batch may
// run a marshaler, and so changes nothing.
func (r *Replica) commit() error {
	g, m, b := r.group, &r.message, &r.batch
	r.noticeRewind()
	*b = store.Batch{
		Cause: store.Applying, Exact: g.ExactDeltas, Wipe: r.newEpoch, At: &r.moment, Tick: &m.Tick, Shared: &r.handles,
		NewEpoch:  r.newEpoch && (!r.cursor.IsZero() || len(r.seen) > 0), // the first state ends none
		Resources: b.Resources[:0], Dead: b.Dead[:0], Born: b.Born[:0], Columns: b.Columns[:0], Tags: b.Tags[:0],
	}
	if r.replay {
		b.Cause = store.Replaying
	}
	r.lists = r.lists[:0]
	r.listDead()
	r.listBorn()
	for _, h := range r.columns {
		r.listColumn(h)
	}
	r.listTags()
	if len(r.kept) > 0 {
		r.listComponentsOfKept()
		r.listTagsOfKept()
	}
	r.listResources()
	r.handles.Issued = max(g.Entities.Shared.Issued, uint32(r.born.End()))
	if err := r.checkLinks(); err != nil {
		return failf(ErrCorrupt, "%w", err)
	}

	for _, e := range b.Born {
		r.see(e.Index(), e.Generation())
	}
	if run := r.newest.run; run != 0 && run != m.Run {
		r.left = append(r.left[max(0, len(r.left)+1-rememberedRuns):], run)
	}
	r.cursor, r.applied = Cursor{run: m.Run, epoch: m.Epoch, stream: m.Stream, seq: m.To}, true
	if m.Packed {
		r.cursor.packing, r.cursor.prior = packed, m.From
	}
	r.newest, r.horizon = r.cursor, m.Horizon
	r.expander.Commit(r.mark.horizon, r.limits.Baselines)
	g.Install(b)
	return nil
}

// checkLinks looks for a forbidden cycle. Under a budget the links that a replica has may
// be older than those that come, so they count only where the state is of one moment.
func (r *Replica) checkLinks() error {
	if r.replay || r.message.From == 0 {
		return links.Check(r.group, &r.batch)
	}
	return links.CheckAlone(r.group, &r.batch)
}

// listDead lists the entities that go, or whose indices go to others.
func (r *Replica) listDead() {
	m, b, entities := &r.message, &r.batch, &r.group.Entities
	switch {
	case b.Wipe:
	case m.From == 0:
		for index, generation := range entities.Generations.Shared {
			if generation != 0 && !r.kept.Has(uint32(index)) {
				b.Dead = append(b.Dead, handle.New(uint32(index), generation))
			}
		}
	default:
		for _, index := range m.Gone.All() {
			if e := entities.Occupant(index); !e.IsZero() && !m.Whole.Has(index) {
				b.Dead = append(b.Dead, e)
			}
		}
		for _, index := range r.born.All() {
			if e := entities.Occupant(index); !e.IsZero() {
				b.Dead = append(b.Dead, e)
			}
		}
	}
}

func (r *Replica) listBorn() {
	for i, index := range r.message.Whole.All() {
		if r.born.Has(index) {
			e := handle.New(index, r.message.Generations[i])
			r.batch.Born = append(r.batch.Born, e)
			*r.arriving.Reach(e) = e.Generation()
		}
	}
}

// living lists the entities that will be at the rows. There is one at each.
func (r *Replica) living(rows deltafile.Rows) []entity.ID {
	start, generations := len(r.lists), r.group.Entities.Generations.Shared
	lists := r.lists
	for _, word := range rows {
		born := r.born.At(word.Page)
		if born == 0 && word.Bits == math.MaxUint64 { // a whole page of survivors needs no search for bits
			first, end := word.Page*64, len(lists)
			lists = slices.Grow(lists, 64)[:end+64]
			page := (*[64]entity.ID)(lists[end:])
			for i, generation := range (*[64]uint32)(generations[first:]) {
				page[i] = handle.New(first+uint32(i), generation)
			}
			continue
		}
		for rest := word.Bits; rest != 0; rest &= rest - 1 {
			index := word.Page*64 + uint32(bits.TrailingZeros64(rest))
			if born&rest&-rest != 0 {
				lists = append(lists, handle.New(index, r.arriving.Shared[index]))
			} else {
				lists = append(lists, handle.New(index, generations[index]))
			}
		}
	}
	r.lists = lists
	return lists[start:]
}

// surviving lists the entities at the rows that were there before, and stay.
func (r *Replica) surviving(rows deltafile.Rows) []entity.ID {
	m, start := &r.message, len(r.lists)
	for _, index := range rows.All() {
		goes := m.From == 0 || m.Whole.Has(index) || m.Gone.Has(index) // whole ones lose by omission
		if e := r.group.Entities.Occupant(index); !e.IsZero() && !goes {
			r.lists = append(r.lists, e)
		}
	}
	return r.lists[start:]
}

func (r *Replica) listColumn(h *home) {
	c := h.Component
	removed := slices.DeleteFunc(r.surviving(h.section.Removed), func(e entity.ID) bool { return h.section.Set.Has(e.Index()) })
	set := r.living(h.section.Set)
	if c.Tracked || h.anyAbsent {
		r.leaveOut(h, set)
	}
	r.batch.Columns = append(r.batch.Columns, store.ColumnChange{Component: c, Removed: removed, Set: set, Values: h.values})
}

// leaveOut zeroes the entities of a column whose value arrives unchanged, if anyone
// would notice the write. One from which the replica has removed the component gets
// it back only if every field has come.
func (r *Replica) leaveOut(h *home, set []entity.ID) {
	i := 0
	for _, w := range h.section.Set {
		born := r.born.At(w.Page)
		for bit := range deltafile.Bits(w.Bits) {
			if born>>bit&1 == 0 && h.isNeedless(set[i], i) {
				set[i] = entity.ID{}
			}
			i++
		}
	}
}

func (h *home) isNeedless(e entity.ID, i int) bool {
	present := h.Pointer(e)
	if present == nil {
		return h.lacksField(i)
	}
	return h.Tracked && h.Codec.Equal(present, h.at(i))
}

func (h *home) lacksField(i int) bool { return len(h.partial) > 0 && h.partial[i/8]>>(i%8)&1 != 0 }

func (r *Replica) listTags() {
	for i := range r.flips {
		f := &r.flips[i]
		if f.tag == nil && len(f.Set) > 0 {
			f.tag = r.group.ArrivingTag(string(f.Name))
		}
		if f.tag != nil {
			r.batch.Tags = append(r.batch.Tags, store.TagChange{Tag: f.tag, Removed: r.surviving(f.Removed), Set: r.living(f.Set)})
		}
	}
}

// listComponentsOfKept takes from the whole entities that the group had the components
// that the delta does not give them.
func (r *Replica) listComponentsOfKept() {
	g, b := r.group, &r.batch
	positions := make([]int, len(g.Components)) // in b.Columns, plus one
	for i, h := range r.columns {
		positions[h.ID] = i + 1
		b.Columns[i].Removed = slices.Clip(b.Columns[i].Removed)
	}
	for _, index := range r.kept.All() {
		e := g.Entities.Occupant(index)
		for _, w := range g.Worlds {
			for _, column := range w.TableOf(e).Columns {
				c := column.Component
				i := positions[c.ID] - 1
				given := i >= 0 && i < len(r.columns) && r.columns[i].section.Set.Has(index)
				if given || !sends(c.Definition, r.replay) {
					continue
				}
				if i < 0 {
					i, b.Columns = len(b.Columns), append(b.Columns, store.ColumnChange{Component: c})
					positions[c.ID] = i + 1
				}
				b.Columns[i].Removed = append(b.Columns[i].Removed, e)
			}
		}
	}
}

// listTagsOfKept does the same for their tags.
func (r *Replica) listTagsOfKept() {
	if r.group.Tagged.Len() == 0 {
		return
	}
	given := map[*store.Tag][]deltafile.Rows{} // a replay may read two names as one tag
	for _, f := range r.flips {
		given[f.tag] = append(given[f.tag], f.Set)
	}
	var had []*store.Tag
	for _, index := range r.kept.All() {
		e := r.group.Entities.Occupant(index)
		had = r.group.AppendTags(had[:0], e)
		for _, tag := range had {
			stays := slices.ContainsFunc(given[tag], func(rows deltafile.Rows) bool { return rows.Has(index) })
			if !stays && sends(tag.Definition, r.replay) {
				r.lists = append(r.lists, e)
				r.batch.Tags = append(r.batch.Tags, store.TagChange{Tag: tag, Removed: r.lists[len(r.lists)-1:]})
			}
		}
	}
}
