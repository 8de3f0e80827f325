package snapshot

import (
	"math/bits"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// restorer makes a group equal to an image by changing only what differs, with
// the operations that any other change uses. Stamps, versions and the indexes
// of joins therefore stay right, and observers can be told the difference.
type restorer struct {
	group *store.Group
	*image
	rowScratch
	overwritten, others []*store.World // of the members whose rows have changed
	born                handle.Set     // kept only if the group is observed
	changes             []store.Change // to announce once the state is whole
}

func newRestorer(g *store.Group) *restorer {
	r := &restorer{group: g}
	store.AddCache(g, r, func(r *restorer) {
		if r.image == nil {
			*r = restorer{group: r.group}
		}
	})
	return r
}

// restore takes the group to im. The two histories are one up to fork, so a
// handle that was not alive there may name a different entity in each.
func (r *restorer) restore(im, fork *image) {
	g := r.group
	r.image = im
	g.Timeline.Branch(im.moment)
	g.Timeline.Enter(store.Restoring, false)
	if im.everything {
		g.Timeline.Enter(store.Undoing, false)
	}
	defer g.Timeline.Enter(store.Playing, false)
	g.Tick = im.tick
	g.Begin()
	if g.Observed || fork != im {
		r.rearrange(fork)
	} else {
		r.overwrite()
	}
	r.restoreValues(true)
	r.restoreTags()
	r.announce()
	r.restoreRest()
	r.image, r.overwritten = nil, r.overwritten[:0]
	g.End()
}

// rearrange gives the entities of the image their rows by despawning, moving and reviving.
func (r *restorer) rearrange(fork *image) {
	live := &r.group.Entities.Generations
	repopulate := r.group.Population > r.version || fork != r.image
	if repopulate {
		r.despawnOthers(&live.Shared, r.shared.generations, 0)
	}
	if fork != r.image {
		r.despawnOthers(&live.Shared, fork.shared.generations, 0)
	}
	if repopulate && r.everything {
		r.despawnOthers(&live.Local, r.local.generations, handle.FirstLocal)
	}
	r.planMoves()
	if repopulate {
		r.revive(&live.Shared, r.shared.generations, 0)
		r.revive(&live.Local, r.local.generations, handle.FirstLocal)
	}
	r.moveRows()
}

// despawnOthers ends the living entities of one range that keep does not have.
func (r *restorer) despawnOthers(live *[]uint32, keep []uint32, base uint32) {
	for i := handle.FirstMismatch(*live, keep, 0); i < len(*live); i = handle.FirstMismatch(*live, keep, i+1) {
		if generation := (*live)[i]; generation != 0 {
			r.group.Kill(handle.New(base+uint32(i), generation))
		}
	}
}

// revive brings back, still bare, the entities of one range that have died.
func (r *restorer) revive(live *[]uint32, saved []uint32, base uint32) {
	g := r.group
	for i := handle.FirstMismatch(*live, saved, 0); i < len(saved); i = handle.FirstMismatch(*live, saved, i+1) {
		if saved[i] == 0 {
			continue
		}
		e := handle.New(base+uint32(i), saved[i])
		g.Entities.Activate(e)
		g.Population = g.Bump()
		if g.Observed {
			r.born.Add(e.Index())
		}
	}
}

func (r *restorer) restoreTags() {
	for i, tag := range r.group.Tags {
		if tag.Version <= r.version || !r.covers(tag.Definition) {
			continue
		}
		saved := elementOr(r.tags, i)
		r.flipTag(tag, &tag.Members.Shared, saved.Shared.Words, 0)
		if r.everything {
			r.flipTag(tag, &tag.Members.Local, saved.Local.Words, handle.FirstLocal)
		}
	}
}

func (r *restorer) flipTag(tag *store.Tag, live *handle.Bitmap, saved []uint64, base uint32) {
	for i := range max(len(live.Words), len(saved)) {
		want := elementOr(saved, i)
		for flips := want ^ elementOr(live.Words, i); flips != 0; flips &= flips - 1 {
			e := r.group.Entities.Occupant(base + uint32(i*64+bits.TrailingZeros64(flips)))
			change := store.Change{Kind: store.Untagged, Entity: e, Tag: tag}
			if want&flips&-flips != 0 {
				change.Kind = store.Tagged
			}
			tag.Flip(e, change.Kind == store.Tagged)
			r.note(change)
		}
	}
}

// note keeps a change for announce, unless it is part of a birth.
func (r *restorer) note(change store.Change) {
	if r.group.Observed && !r.born.Has(change.Entity.Index()) {
		r.changes = append(r.changes, change)
	}
}

// announce tells observers what has come back, and undoes the watchers' answers.
func (r *restorer) announce() {
	g := r.group
	for index := range r.born.All() {
		g.AnnounceBirth(g.Entities.Occupant(index))
	}
	for _, change := range r.changes {
		g.Announce(change)
	}
	if r.born.Len()+len(r.changes) > 0 {
		r.restoreValues(false)
	}
	g.Unqueue(r.everything)
	r.born.Shared.Clear()
	r.born.Local.Clear()
	r.changes = r.changes[:0]
}

// restoreRest comes last, as watchers may reserve handles, send events and write resources.
func (r *restorer) restoreRest() {
	g := r.group
	copyRange(&g.Entities.Shared, &r.shared.Range)
	if r.everything {
		copyRange(&g.Entities.Local, &r.local.Range)
	}
	r.restoreScope(&r.scope, &g.Scope, g.Log)
	for i, w := range g.Worlds {
		saved := elementOr(r.worlds, i)
		r.restoreScope(&saved.scope, &w.Scope, w.Log)
	}
}

// restoreValues writes back the values that differ. The rows are in place.
func (r *restorer) restoreValues(tell bool) {
	for i := range r.worlds {
		for j := range r.worlds[i].tables {
			saved := &r.worlds[i].tables[j]
			for k := range saved.columns {
				if column := &saved.columns[k]; len(saved.entities) > 0 && r.covers(column.component.Definition) {
					r.restoreColumn(saved, column, tell)
				}
			}
		}
	}
}

func (r *restorer) restoreColumn(t *tableImage, saved *columnImage, tell bool) {
	c, n := saved.component, len(t.entities)
	switch {
	case t.scattered:
		for i, e := range t.entities {
			if column, row := c.Find(e); !saved.keep(i, column.At(row)) {
				r.write(saved, i, e, tell)
			}
		}
	case !c.Tracked && !saved.deep:
		saved.CopyN(c.In(t.table).Data, saved.data, n)
	default:
		for first := 0; first < n; first += store.BlockRows {
			r.restoreBlock(t, saved, first, min(store.BlockRows, n-first), tell)
		}
	}
}

func (r *restorer) restoreBlock(t *tableImage, saved *columnImage, first, n int, tell bool) {
	column := saved.component.In(t.table)
	mask := saved.differing(first, column.At(first), n)
	if mask == 0 {
		return
	}
	if !saved.deep && !saved.component.Watched {
		saved.CopyN(column.At(first), saved.at(first), n)
		stampRows(column, first, mask, r.group.Clock.Now())
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		i := first + bits.TrailingZeros64(mask)
		r.write(saved, i, t.entities[i], tell)
	}
}

// stampRows records a write to the rows in mask, of the block that starts at first.
func stampRows(column *store.Column, first int, mask uint64, now store.Stamp) {
	for ; mask != 0; mask &= mask + mask&-mask { // clears the lowest run of ones
		skip := bits.TrailingZeros64(mask)
		lo := first + skip
		column.Written.MarkRange(lo, lo+bits.TrailingZeros64(^(mask>>skip)), column.Table.Len(), now)
	}
}

// write gives e the i'th saved value, as a Set would if tell is set, else as a Mut.
func (r *restorer) write(saved *columnImage, i int, e entity.ID, tell bool) {
	c := saved.component
	column, row := c.Find(e)
	saved.give(i, column.At(row))
	switch {
	case c.Watched && tell:
		column.Written.Mark(row, r.group.Clock.Now().Told())
		r.note(store.Change{Kind: store.Assigned, Entity: e, World: c.World, Component: c})
	case c.Tracked:
		column.Written.Mark(row, r.group.Clock.Now())
	}
}
