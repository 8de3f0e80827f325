package snapshot

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// install replaces the shared state of g with a whole staged one. It cannot fail.
//
// The old entities die in an operation of their own, so that what watchers queue
// about them is not applied to loaded entities with the same handles.
func (s *state) install(g *store.Group) {
	requireNoWatcher(g, "load a snapshot")
	g.Timeline.Enter(store.Loading, false)
	defer g.Timeline.Enter(store.Playing, false)
	defer s.replace(g) // also if a watcher panics
	if g.Observed {
		g.Begin()
		despawnShared(g)
		g.End()
	}
}

func (s *state) replace(g *store.Group) {
	g.Begin()
	defer g.End()
	despawnShared(g)
	g.Timeline.Rebase(true)
	g.Tick = s.tick
	s.installAllocator(g)
	for _, t := range s.tables {
		t.place()
	}
	s.placeTags(g)
	s.installScopes(g)
	if g.Observed {
		for _, e := range s.slots {
			if !e.IsZero() {
				g.AnnounceBirth(e)
			}
		}
	}
}

func despawnShared(g *store.Group) {
	if g.Observed {
		for index, generation := range g.Entities.Generations.Shared {
			if generation != 0 {
				g.Kill(handle.New(uint32(index), generation))
			}
		}
		return
	}
	for _, w := range g.Worlds {
		for _, t := range w.Tables.Ordered {
			if !t.Local && t.Len() > 0 {
				w.Clear(t)
			}
		}
	}
	for _, tag := range g.Tags {
		for index := range tag.Members.Shared.All() {
			tag.Flip(g.Entities.Occupant(index), false)
		}
	}
	g.EverTagged.Shared.Clear()
}

func (s *state) installAllocator(g *store.Group) {
	a := &g.Entities
	clear(a.Generations.Shared)
	generations, living := handle.Extend(a.Generations.Shared, len(s.slots)), 0
	for index, e := range s.slots {
		if generations[index] = e.Generation(); !e.IsZero() {
			living++
		}
	}
	a.Generations.Shared = generations
	a.Shared = handle.Range{Issued: uint32(len(s.slots)), Free: s.free, Living: living}
	g.Population = g.Bump()
	g.Moves.Forget()
}

// place gives t's entities, which are alive and lack its components, their
// values. It announces nothing.
func (t stateTable) place() {
	for rest := slices.Clone(t.columns); len(rest) > 0; {
		w := rest[0].component.World
		here := slices.DeleteFunc(slices.Clone(rest), func(c stateColumn) bool { return c.component.World != w })
		rest = slices.DeleteFunc(rest, func(c stateColumn) bool { return c.component.World == w })
		stateTable{t.entities, here}.placeIn(w)
	}
}

// placeIn appends whole columns, unless some entity has a row in w already. That
// happens when types that were saved from two members now share one.
func (t stateTable) placeIn(w *store.World) {
	components := make([]*store.Component, len(t.columns))
	for i, c := range t.columns {
		components[i] = c.component
	}
	if w.Rows > 0 && slices.ContainsFunc(t.entities, w.Has) {
		t.placeRows(w, components)
		return
	}
	table := w.Tables.Route(w.Tables.OutsideFor(t.entities[0].IsLocal()), components, nil).To
	first := w.ArriveAll(table, t.entities)
	for _, c := range t.columns {
		c.copyTo(c.component.In(table).At(first), len(t.entities))
	}
}

func (c stateColumn) copyTo(p unsafe.Pointer, rows int) {
	if c.packed != nil {
		c.Codec.Unpack(c.packed, p, rows)
	} else {
		c.component.CopyN(p, c.values, rows)
	}
}

func (t stateTable) placeRows(w *store.World, components []*store.Component) {
	for i, c := range t.columns {
		if c.packed != nil {
			t.columns[i].values = allocateValues(c.Type, len(t.entities))
			c.copyTo(t.columns[i].values, len(t.entities))
		}
	}
	edges := map[*store.Table]*store.Edge{}
	for i, e := range t.entities {
		from := w.TableOf(e)
		if edges[from] == nil {
			edges[from] = w.Tables.Route(from, components, nil)
		}
		row := w.Move(e, edges[from])
		for _, c := range t.columns {
			c.component.Copy(c.component.In(edges[from].To).At(row), c.at(i))
		}
	}
}

// placeTags tags living entities, creating unknown tags. It announces nothing.
func (s *state) placeTags(g *store.Group) {
	for _, saved := range s.tags {
		tag := g.TagNamed(saved.Name)
		if tag == nil {
			tag = g.NewTag(&store.Definition{Role: store.AsTag, Name: saved.Name})
		}
		for _, e := range saved.Entities {
			tag.Flip(e, true)
		}
	}
}

func (s *state) installScopes(g *store.Group) {
	for _, scope := range scopesOf(g) {
		for _, channel := range scope.Channels {
			channel.Clear()
		}
		for _, d := range g.Resources {
			if r := scope.ResourceByType.Get(d.Type); r != nil && !d.Transient {
				r.Remove()
			}
		}
	}
	for _, saved := range s.resources {
		r := saved.scope.Resource(saved.Type)
		reflect.NewAt(r.Type, r.Value).Elem().Set(reflect.NewAt(r.Type, saved.value).Elem())
		r.Present = true
	}
}
