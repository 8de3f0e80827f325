package group

import (
	"reflect"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/tags"
)

// OnSpawn calls watch after each entity is born, until stop is called.
//
// Like every watcher it runs within the operation, whether that is a direct
// call, a batch, a command, a delta or a load. It may read the group and write
// through Mut. Its Spawn, Despawn, Set, Remove and tag flips are queued, and
// applied when the operation ends. If it panics, the operation finishes first.
// [Group.Cause] tells it why it is called.
func (g *Group) OnSpawn(watch func(e entity.ID)) (stop func()) {
	return g.core.watch(newWatcher(store.Spawned, nil, nil, watch))
}

// OnDespawn calls watch before each entity dies, while its components can be read.
func (g *Group) OnDespawn(watch func(e entity.ID)) (stop func()) {
	return g.core.watch(newWatcher(store.Despawned, nil, nil, watch))
}

// OnTag calls watch when an entity gains or loses the tag, also by dying.
func (g *Group) OnTag(tag *tags.Set, watch func(e entity.ID, tagged bool)) (stop func()) {
	record := g.core.ownTag(tag)
	stopOn := g.core.watch(newWatcher(store.Tagged, nil, record, func(e entity.ID) { watch(e, true) }).standingFor(watch))
	stopOff := g.core.watch(newWatcher(store.Untagged, nil, record, func(e entity.ID) { watch(e, false) }).standingFor(watch))
	return func() { stopOn(); stopOff() }
}

// OnAdd calls watch after an entity gains a T, also by being spawned.
// [Group.OnSpawn] says what watchers may do.
func OnAdd[T any](g *Group, watch func(e entity.ID, v T)) (stop func()) {
	return g.core.watch(valueWatcher(g, store.Added, watch))
}

// OnRemove calls watch with the last value before an entity loses its T, also by dying.
func OnRemove[T any](g *Group, watch func(e entity.ID, v T)) (stop func()) {
	return g.core.watch(valueWatcher(g, store.Removed, watch))
}

// OnSet calls watch after a T that an entity already had is written: at once
// for Set, and at the next [Group.ReportWrites] for writes through a pointer.
func OnSet[T any](g *Group, watch func(e entity.ID, v T)) (stop func()) {
	return g.core.watch(valueWatcher(g, store.Assigned, watch))
}

// watcher is a store.Observer that calls the program for one kind of change.
type watcher struct {
	store.Watcher
	group *core
	call  func(entity.ID) // nil once stopped
}

func newWatcher(kind store.Kind, c *store.Component, t *store.Tag, call func(entity.ID)) *watcher {
	w := &watcher{Watcher: store.Watcher{Kind: kind, Component: c, Tag: t}, call: call}
	return w.standingFor(call)
}

// standingFor records the program's function that the watcher calls, by which a witness names it.
func (w *watcher) standingFor(function any) *watcher {
	w.Code = reflect.ValueOf(function).Pointer()
	return w
}

func valueWatcher[T any](g *Group, kind store.Kind, watch func(entity.ID, T)) *watcher {
	key := keyOf[T](g)
	return newWatcher(kind, key.component, nil, func(e entity.ID) {
		if key.group.Timeline.Exact() && key.component.HasPointers() {
			column, row := key.component.Find(e)
			key.group.WillWrite(column, row, 1) // v shares its maps and slices with the row
		}
		v, _ := key.Get(e)
		watch(e, v)
	}).standingFor(watch)
}

func (g *core) Watch(kind store.Kind, c *store.Component, t *store.Tag, call func(entity.ID)) (stop func()) {
	return g.watch(newWatcher(kind, c, t, call))
}

func (g *core) watch(w *watcher) (stop func()) {
	w.group = g
	list := g.WatchersOf(w.Component, w.Tag)
	g.Enlist(list, w)
	if w.Kind == store.Assigned {
		g.addSetter(w)
	}
	return func() {
		w.call = nil
		g.Dismiss(list, w)
		if w.Kind == store.Assigned {
			g.removeSetter(w)
		}
	}
}

func (w *watcher) Observe(change store.Change) {
	if change.Kind == w.Kind {
		w.run(change.Entity)
	}
}

func (w *watcher) run(e entity.ID) {
	if w.call == nil {
		return
	}
	if w.group.Witness != nil {
		w.runWitnessed(e)
		return
	}
	w.group.startWatcher()
	defer w.group.endWatcher()
	w.call(e)
}

func (w *watcher) runWitnessed(e entity.ID) {
	g, witness := w.group, w.group.Witness
	witness.Enter(store.Actor{Watcher: &w.Watcher})
	defer witness.Leave()
	g.creditQueued(nil)
	defer g.creditQueued(&w.Watcher)
	g.startWatcher()
	defer g.endWatcher()
	w.call(e)
}

// asWatcher runs the program's code within an operation, under the rules for watchers.
func (g *core) asWatcher(call func()) {
	if g.Witness != nil {
		g.creditQueued(nil)
		defer g.creditQueued(&store.Watcher{})
	}
	g.startWatcher()
	defer g.endWatcher()
	call()
}

func (g *core) startWatcher() {
	if g.Timeline.Exact() && !g.Timeline.Rewinding() {
		g.ShieldResources()
	}
	g.SetWatching(true)
}

// endWatcher, when deferred, holds a panic back until the operation ends.
func (g *core) endWatcher() {
	if failure := recover(); g.failure == nil {
		g.failure = failure
	}
	g.SetWatching(false)
	if g.Timeline.Exact() {
		g.DropWrites()
	}
}
