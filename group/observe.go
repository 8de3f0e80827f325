package group

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// observation tells logs, delta sources and watchers what an operation changes.
type observation struct {
	observers    []store.Observer // of every change
	lifeWatchers []store.Observer // of births and deaths
	audience     int              // these, and the Watchers of all components and tags
	depth        int              // of Begin calls
	deferred     Commands
	failure      any // the first panic of a watcher in this operation
	setters      []*setWatch
}

func (g *core) Observe(o store.Observer)   { g.enlist(&g.observers, o) }
func (g *core) Unobserve(o store.Observer) { g.dismiss(&g.observers, o) }

func (g *core) enlist(list *[]store.Observer, o store.Observer) {
	*list = append(*list, o)
	g.audience++
	g.Observed = true
}

// dismiss replaces the list, as an announcement may be ranging over it.
func (g *core) dismiss(list *[]store.Observer, o store.Observer) {
	if i := slices.Index(*list, o); i >= 0 {
		*list = slices.Concat((*list)[:i], (*list)[i+1:])
		g.audience--
	}
	g.Observed = g.audience > 0 || g.Timeline.Watching() // the quick paths do not queue
}

// watchersOf returns the watchers of a component or a tag, or with neither those
// of who is alive. So a change costs nothing for the watchers of other things.
func (g *core) watchersOf(c *store.Component, t *store.Tag) *[]store.Observer {
	switch {
	case c != nil:
		return &c.Watchers
	case t != nil:
		return &t.Watchers
	}
	return &g.lifeWatchers
}

func (g *core) Begin() { g.depth++ }

func (g *core) End() {
	if g.depth > 1 || g.failure == nil && g.deferred.Len() == 0 {
		g.depth--
		return
	}
	g.settle()
}

// settle ends an operation whose watchers queued changes or panicked.
func (g *core) settle() {
	defer func() { g.depth, g.failure = 0, nil }()
	g.deferred.apply()
	if g.failure != nil {
		panic(g.failure)
	}
}

func (g *core) Announce(change store.Change) {
	if change.Kind == store.Added && change.Component.Watched {
		column, row := change.Component.Find(change.Entity)
		column.Written.Mark(row, g.Clock.Now().Told()) // OnAdd reports this value, so OnSet need not
	}
	for _, o := range g.observers {
		o.Observe(change)
	}
	for _, w := range *g.watchersOf(change.Component, change.Tag) {
		w.Observe(change)
	}
}

func (g *core) announceGains(e entity.ID, w *store.World, edge *store.Edge) {
	if edge.From.Index == 0 {
		g.Announce(store.Change{Kind: store.Arrived, Entity: e, World: w})
	}
	g.announceColumns(store.Added, e, w, edge.Gained)
}

func (g *core) announceLosses(e entity.ID, w *store.World, edge *store.Edge) {
	g.announceColumns(store.Removed, e, w, edge.Lost)
	if edge.To.Index == 0 {
		g.Announce(store.Change{Kind: store.Left, Entity: e, World: w})
	}
}

func (g *core) announceColumns(kind store.Kind, e entity.ID, w *store.World, columns []*store.Column) {
	for _, column := range columns {
		g.Announce(store.Change{Kind: kind, Entity: e, World: w, Component: column.Component})
	}
}

func (g *core) announceTags(kind store.Kind, e entity.ID) {
	if !g.EverTagged.Has(e.Index()) {
		return
	}
	for _, t := range g.Tags {
		if t.Members.Has(e.Index()) {
			g.Announce(store.Change{Kind: kind, Entity: e, Tag: t})
		}
	}
}

func (g *core) AnnounceBirth(e entity.ID) {
	g.Announce(store.Change{Kind: store.Spawned, Entity: e})
	for _, w := range g.Worlds {
		if w.Has(e) {
			g.Announce(store.Change{Kind: store.Arrived, Entity: e, World: w})
			g.announceColumns(store.Added, e, w, w.TableOf(e).Columns)
		}
	}
	g.announceTags(store.Tagged, e)
}

func (g *core) AnnounceDeath(e entity.ID) {
	for _, w := range g.Worlds {
		if w.Has(e) {
			g.announceColumns(store.Removed, e, w, w.TableOf(e).Columns)
			g.Announce(store.Change{Kind: store.Left, Entity: e, World: w})
		}
	}
	g.announceTags(store.Untagged, e)
	g.Announce(store.Change{Kind: store.Despawned, Entity: e})
}
