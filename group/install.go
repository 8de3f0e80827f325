package group

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

func (g *core) Install(b *store.Batch) {
	if witness := g.Witness; witness != nil {
		witness.Enter(store.Actor{Cause: b.Cause})
		defer witness.Leave()
	}
	defer g.leaveCause()
	defer g.install(b) // also if a watcher of the wipe panics
	if b.Wipe {
		g.Timeline.Enter(b.Cause, b.Exact || b.Cause == store.Loading)
		g.wipe()
	}
}

func (g *core) Rewind(cause store.Cause, to store.Moment, putBack func([]store.RowOps)) {
	if witness := g.Witness; witness != nil {
		witness.Enter(store.Actor{Cause: cause})
		defer witness.Leave()
	}
	defer g.leaveCause()
	g.Timeline.Enter(cause, true)
	g.Timeline.Branch(to)
	g.begin()
	putBack(g.rows)
	g.end()
}

func (g *core) leaveCause() {
	g.UnshieldResources()
	g.Timeline.Enter(store.Playing, false)
}

// wipe despawns the shared entities, and frees no handle.
func (g *core) wipe() {
	g.begin()
	if g.Observed {
		for index, generation := range g.Entities.Generations.Shared {
			if generation != 0 {
				g.AnnounceDeath(handle.New(uint32(index), generation))
			}
		}
	}
	for _, w := range g.Worlds {
		for _, t := range w.Tables.Ordered {
			if !t.Local && t.Len() > 0 {
				g.rowsOf(w).Overwrite(t, nil)
			}
		}
	}
	for _, tag := range slices.Backward(g.Tags) { // an entity's newest tag is the quickest to remove
		for index := range tag.Members.Shared.All() {
			tag.Flip(g.Entities.Occupant(index), false)
		}
	}
	clear(g.Entities.Generations.Shared)
	g.Entities.Shared.Living = 0
	g.Population = g.Bump()
	g.Moves.Forget()
	g.end()
}

func (g *core) install(b *store.Batch) {
	g.UnshieldResources()
	g.Timeline.Enter(b.Cause, b.Exact)
	g.enterMoment(b)
	if b.Wipe && g.Timeline.Exact() && g.Observed {
		defer g.KeepEvents()()
	}
	g.begin()
	g.installScopes(b)
	g.installLosses(b)
	g.installBirths(b)
	g.installRows(b)
	g.installTags(b.Tags)
	g.announceBirths(b.Born)
	g.announceNotes()
	g.newborn.Shared.Clear()
	g.newborn.Local.Clear()
	g.end()
}

// enterMoment moves the timeline on, and tells those who follow it.
func (g *core) enterMoment(b *store.Batch) {
	if b.Cause == store.Playing || b.Cause == store.Importing {
		return
	}
	g.Timeline.Rebase(b.NewEpoch)
	if b.At != nil {
		*b.At = g.Timeline.Now()
	}
	if !b.NewEpoch {
		return
	}
	if b.Cause != store.Applying {
		for scope := range g.Scopes() {
			for _, channel := range scope.Channels {
				channel.Clear()
			}
		}
	}
	g.Jumped(store.Jump{Cause: b.Cause, NewEpoch: true, Voids: isShared})
}

func isShared(e entity.ID) bool { return e.Generation() != 0 && !e.IsLocal() }

// installScopes installs the tick, the resources and the state of the allocator.
func (g *core) installScopes(b *store.Batch) {
	if b.Tick != nil {
		g.Tick = *b.Tick
	}
	for _, r := range b.Resources {
		if r.Value == nil {
			r.Resource.Remove()
		} else {
			r.Resource.Assign(r.Value)
		}
	}
	if b.Shared != nil {
		g.Entities.Shared.Adopt(b.Shared)
	}
	if b.Local != nil {
		g.Entities.Local.Adopt(b.Local)
	}
}

func (g *core) installLosses(b *store.Batch) {
	if g.Observed {
		for _, e := range b.Dead {
			g.AnnounceDeath(e)
		}
		for _, change := range b.Columns {
			for _, e := range change.Removed {
				if change.Component.Pointer(e) != nil {
					g.announceRemoval(e, change.Component)
				}
			}
		}
	}
	for _, e := range b.Dead {
		g.vacate(e)
		g.Entities.Deactivate(e)
	}
}

func (g *core) installBirths(b *store.Batch) {
	g.Entities.ActivateAll(b.Born)
	if len(b.Dead)+len(b.Born) > 0 {
		g.Population = g.Bump()
	}
	if g.Observed {
		for _, e := range b.Born {
			if !e.IsZero() {
				g.newborn.Add(e.Index())
			}
		}
	}
}

// tells reports whether a batch's change to e needs an announcement besides that of a birth.
func (g *core) tells(e entity.ID) bool { return g.Observed && !g.newborn.Has(e.Index()) }

func (g *core) installTags(changes []store.TagChange) {
	for _, change := range changes {
		g.flipAll(change.Tag, change.Removed, false)
	}
	for _, change := range changes {
		g.flipAll(change.Tag, change.Set, true)
	}
}

func (g *core) flipAll(t *store.Tag, entities []entity.ID, on bool) {
	for _, e := range entities {
		if g.flips(e, t, on) {
			g.flip(e, t, on, g.tells(e))
		}
	}
}
