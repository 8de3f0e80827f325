package store

import (
	"slices"

	"github.com/orrery/orrery/entity"
)

// audience is who hears of a group's changes.
type audience struct {
	observers    []Observer // of every change
	lifeWatchers []Observer // of births and deaths
	size         int        // these, and the Watchers of all components and tags
}

// Observe adds an observer of every change.
func (g *Group) Observe(o Observer) { g.Enlist(&g.audience.observers, o) }

// Unobserve undoes Observe.
func (g *Group) Unobserve(o Observer) { g.Dismiss(&g.audience.observers, o) }

// WatchersOf returns the observers of a component or a tag, or with neither those
// of who is alive. So a change costs nothing for the watchers of other things.
func (g *Group) WatchersOf(c *Component, t *Tag) *[]Observer {
	switch {
	case c != nil:
		return &c.Watchers
	case t != nil:
		return &t.Watchers
	}
	return &g.audience.lifeWatchers
}

// Enlist adds o to a list from WatchersOf.
func (g *Group) Enlist(list *[]Observer, o Observer) {
	*list = append(*list, o)
	g.audience.size++
	g.Observed = true
}

// Dismiss undoes Enlist. It replaces the list, as an announcement may be ranging over it.
func (g *Group) Dismiss(list *[]Observer, o Observer) {
	if i := slices.Index(*list, o); i >= 0 {
		*list = slices.Concat((*list)[:i], (*list)[i+1:])
		g.audience.size--
	}
	g.SetWatching(g.Timeline.watching)
}

// SetWatching records that a watcher starts or ends. The group counts as observed
// while one runs, even if it has stopped itself, since the quick paths do not queue.
func (g *Group) SetWatching(on bool) {
	g.Timeline.watching = on
	g.Observed = g.audience.size > 0 || on
}

// Announce tells observers of a change.
func (g *Group) Announce(change Change) {
	if change.Kind == Added && change.Component.Watched {
		column, row := change.Component.Find(change.Entity)
		column.Written.Mark(row, g.Clock.Now().Told()) // OnAdd reports this value, so OnSet need not
	}
	for _, o := range g.audience.observers {
		o.Observe(change)
	}
	for _, w := range *g.WatchersOf(change.Component, change.Tag) {
		w.Observe(change)
	}
}

// AnnounceBirth announces the living e as just spawned with all that it has.
func (g *Group) AnnounceBirth(e entity.ID) {
	g.Announce(Change{Kind: Spawned, Entity: e})
	for _, w := range g.Worlds {
		if w.Has(e) {
			g.Announce(Change{Kind: Arrived, Entity: e, World: w})
			g.announceColumns(Added, e, w)
		}
	}
	g.announceTags(Tagged, e)
}

// AnnounceDeath announces the living e as about to be despawned.
func (g *Group) AnnounceDeath(e entity.ID) {
	for _, w := range g.Worlds {
		if w.Has(e) {
			g.announceColumns(Removed, e, w)
			g.Announce(Change{Kind: Left, Entity: e, World: w})
		}
	}
	g.announceTags(Untagged, e)
	g.Announce(Change{Kind: Despawned, Entity: e})
}

func (g *Group) announceColumns(kind Kind, e entity.ID, w *World) {
	for _, column := range w.TableOf(e).Columns {
		g.Announce(Change{Kind: kind, Entity: e, World: w, Component: column.Component})
	}
}

func (g *Group) announceTags(kind Kind, e entity.ID) {
	var room [32]*Tag
	for _, t := range g.AppendTags(room[:0], e) {
		g.Announce(Change{Kind: kind, Entity: e, Tag: t})
	}
}
