package rollback

import (
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// Restorer makes a group equal to an image by changing only what differs, with
// the row operations that any other change uses. Stamps, versions and the indexes
// of joins therefore stay right, and observers can be told the difference.
type Restorer struct {
	group *store.Group
	// These are made once, so that a restore allocates nothing.
	putBackFunc func([]store.RowOps)
	copyEvent   store.DeepCopy
	jump        store.Jump

	*Image
	fork *Image
	rows []store.RowOps // one for each member, while a restore runs
	scratch
}

type scratch struct {
	rowScratch
	voided              voided
	overwritten, others []*store.World // of the members whose rows have changed
	doomed              []entity.ID
	born                handle.Set     // kept only if the group is observed
	changes             []store.Change // to announce once the state is whole
}

// NewRestorer returns a restorer whose memory Compact gives back.
func NewRestorer(g *store.Group) *Restorer {
	r := &Restorer{group: g}
	r.putBackFunc = r.putBack
	r.copyEvent = func(t reflect.Type, dst, src unsafe.Pointer) { r.mishaps.copyEvent(t, dst, src) }
	r.jump = store.Jump{Voids: r.voided.has, Voided: r.voided.all}
	store.AddCache(g, r, func(r *Restorer) { r.scratch = scratch{} })
	return r
}

// Restore takes the group to im. The two histories are one up to fork, so a
// handle that was not alive there may name a different entity in each. A panic of
// a watcher or a marshaler goes on once the state is whole.
func (r *Restorer) Restore(im, fork *Image) {
	r.Image, r.fork = im, fork
	r.jump.Cause, r.jump.Version = store.Restoring, fork.version
	if im.everything {
		r.jump.Cause = store.Undoing
	}
	r.voided.prepare(r.group, fork)
	defer r.finish(r.group.Observed)
	r.group.Rewind(r.jump.Cause, im.moment, r.putBackFunc)
}

func (r *Restorer) putBack(rows []store.RowOps) {
	g := r.group
	r.rows = rows
	g.Tick = r.tick
	if g.Observed || r.fork != r.Image {
		r.rearrange(r.fork)
	} else {
		r.overwrite()
	}
	r.restoreValues(true)
	r.restoreTags()
	copyRange(&g.Entities.Shared, &r.shared.Range)
	if r.everything {
		copyRange(&g.Entities.Local, &r.local.Range)
	}
	r.restoreScopes()
	r.announce()
}

// finish comes after all that watchers have queued.
func (r *Restorer) finish(observed bool) {
	g, failure := r.group, r.failure
	if observed {
		r.restoreScopes() // watchers may have sent events and written resources
	}
	if r.everything {
		g.Log.Undo(r.scope.logMark)
		for i, w := range g.Worlds {
			w.Log.Undo(elementOr(r.worlds, i).scope.logMark)
		}
	}
	r.voided.cutTies()
	r.failure = nil
	r.Image, r.fork, r.overwritten = nil, nil, r.overwritten[:0]
	g.Jumped(r.jump)
	if failure != nil {
		panic(failure)
	}
}

func (r *Restorer) rowsOf(w *store.World) store.RowOps { return r.rows[w.Index+1] }

// rearrange gives the entities of the image their rows by despawning, moving and reviving.
func (r *Restorer) rearrange(fork *Image) {
	live := &r.group.Entities.Generations
	repopulate := r.group.Population > r.version || fork != r.Image
	if repopulate {
		r.doom(live.Shared, r.shared.generations, 0)
	}
	if fork != r.Image {
		r.doom(live.Shared, fork.shared.generations, 0)
		slices.SortFunc(r.doomed, entity.Compare)
		r.doomed = slices.Compact(r.doomed)
	}
	if repopulate && r.everything {
		r.doom(live.Local, r.local.generations, handle.FirstLocal)
	}
	r.despawnDoomed()
	r.planMoves()
	if repopulate {
		r.revive(&live.Shared, r.shared.generations, 0)
		r.revive(&live.Local, r.local.generations, handle.FirstLocal)
	}
	r.moveRows()
}

// doom lists the living entities of one range that keep does not have.
func (r *Restorer) doom(live, keep []uint32, base uint32) {
	for i := handle.FirstMismatch(live, keep, 0); i < len(live); i = handle.FirstMismatch(live, keep, i+1) {
		if live[i] != 0 {
			r.doomed = append(r.doomed, handle.New(base+uint32(i), live[i]))
		}
	}
}

func (r *Restorer) despawnDoomed() {
	g := r.group
	if g.Observed {
		for _, e := range r.doomed {
			g.AnnounceDeath(e)
		}
	}
	for _, e := range r.doomed {
		r.despawn(e)
	}
	r.doomed = r.doomed[:0]
}

// despawn announces nothing and frees no handle.
func (r *Restorer) despawn(e entity.ID) {
	g := r.group
	for i, w := range g.Worlds {
		if at := w.Locations.At(e); at != nil && at.Table != 0 {
			r.rows[i].Leave(e, at)
		}
	}
	g.FlipAllOff(e)
	g.Entities.Deactivate(e)
	g.Population = g.Bump()
}

// revive brings back, still bare, the entities of one range that have died.
func (r *Restorer) revive(live *[]uint32, saved []uint32, base uint32) {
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

func (r *Restorer) restoreTags() {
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

func (r *Restorer) flipTag(tag *store.Tag, live *handle.Bitmap, saved []uint64, base uint32) {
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
func (r *Restorer) note(change store.Change) {
	if r.group.Observed && !r.born.Has(change.Entity.Index()) {
		r.changes = append(r.changes, change)
	}
}

// announce tells observers what has come back, and undoes what watchers wrote
// through pointers that they had kept.
func (r *Restorer) announce() {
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
	r.born.Shared.Clear()
	r.born.Local.Clear()
	r.changes = r.changes[:0]
}

func (r *Restorer) restoreScopes() {
	r.restoreScope(&r.scope, &r.group.Scope, r.copyEvent)
	for i, w := range r.group.Worlds {
		saved := elementOr(r.worlds, i)
		r.restoreScope(&saved.scope, &w.Scope, r.copyEvent)
	}
}

// restoreValues writes back the values that differ. The rows are in place.
func (r *Restorer) restoreValues(tell bool) {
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

func (r *Restorer) restoreColumn(t *tableImage, saved *columnImage, tell bool) {
	c, n := saved.component, len(t.entities)
	switch {
	case t.scattered:
		for i, e := range t.entities {
			if column, row := c.Find(e); !saved.matches(i, column.At(row)) {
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

func (r *Restorer) restoreBlock(t *tableImage, saved *columnImage, first, n int, tell bool) {
	column := saved.component.In(t.table)
	mask := saved.differing(first, column.At(first), n)
	if mask == 0 {
		return
	}
	if !saved.deep && !saved.component.Watched {
		saved.CopyN(column.At(first), saved.at(first), n)
		now := r.group.Clock.Now()
		column.Written.MarkMask(first, withStamped(mask, column.Written, first, n, now), t.table.Len(), now)
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		i := first + bits.TrailingZeros64(mask)
		r.write(saved, i, t.entities[i], tell)
	}
}

// withStamped adds to a nearly full mask the rows that are stamped at now already, as
// those that were just revived are. A full block takes one stamp, and not one a row.
func withStamped(mask uint64, stamps *store.Stamps, first, n int, now store.Stamp) uint64 {
	holes := ^mask & (1<<n - 1)
	if bits.OnesCount64(holes) > 16 {
		return mask
	}
	for ; holes != 0; holes &= holes - 1 {
		if stamps.At(first+bits.TrailingZeros64(holes)) >= now {
			mask |= holes & -holes
		}
	}
	return mask
}

// write gives e the i'th saved value, as a Set would if tell is set, else as a Mut.
func (r *Restorer) write(saved *columnImage, i int, e entity.ID, tell bool) {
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
