package sim

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/tags"
)

// Every node keeps readers for its whole life. However its state arrives, each must stay right.

func init() { register(readers) }

func readers(s *sim) {
	s.opened = append(s.opened, func(n *node) {
		n.checks = append(n.checks, s.followWatchers(n), s.followLog(n), s.followChanges(n), s.followIndexes(n), s.followQueries(n))
	})
}

// followWatchers builds a second model from nothing but the calls of watchers.
func (s *sim) followWatchers(n *node) func(*model) {
	heard := newModel()
	n.OnSpawn(func(e entity.ID) { s.flip(heard.living, e, true, n.name+"'s watchers") })
	n.OnDespawn(func(e entity.ID) { s.flip(heard.living, e, false, n.name+"'s watchers") })
	for _, k := range s.kinds {
		if k.watch == nil {
			continue
		}
		k.watch(n, func(what change, e entity.ID, v value) {
			if heard.has(e, k) == (what == added) {
				s.failf("on %s a watcher heard out of turn that the %s of %v was %s", n.name, k.name, e, what)
			}
			heard.cells[cell{e, k}] = v
			if what != removed {
				return
			}
			delete(heard.cells, cell{e, k})
			if _, readable := k.get(n, e); !readable && k.boxed != nil {
				s.failf("on %s a watcher could not read the %s that %v was losing", n.name, k.name, e)
			}
		})
	}
	return func(held *model) {
		n.ReportWrites()
		watched := held.clone()
		maps.DeleteFunc(watched.cells, func(c cell, _ value) bool { return c.kind.watch == nil })
		if err := heard.differ(watched); err != nil {
			s.failf("to the watchers of %s %v", n.name, err)
		}
	}
}

// flip adds a shared entity to a set or takes it out, and fails if it was already so.
func (s *sim) flip(set map[entity.ID]bool, e entity.ID, in bool, whose string) {
	if e.IsLocal() {
		return
	}
	if set[e] == in {
		s.failf("%s had %v come or go twice (coming: %t)", whose, e, in)
	}
	delete(set, e)
	if in {
		set[e] = true
	}
}

func (s *sim) followLog(n *node) func(*model) {
	log, living := n.Log(), map[entity.ID]bool{}
	log.Start()
	cursor := log.Sequence()
	return func(held *model) {
		entries, _ := log.Since(cursor)
		cursor = log.Sequence()
		for _, entry := range entries {
			if entry.Change == member.Spawned || entry.Change == member.Despawned {
				s.flip(living, entry.Entity, entry.Change == member.Spawned, n.name+"'s log")
			}
		}
		s.same(n, "the living by the log", sorted(living), held.entities())
	}
}

// followChanges keeps a cache that only a Changed query refreshes.
func (s *sim) followChanges(n *node) func(*model) {
	changed, cache := join.New1[join.Read[health]](n.Group, join.Changed[health]()), map[entity.ID]health{}
	return func(held *model) {
		maps.DeleteFunc(cache, func(e entity.ID, _ health) bool { return !held.has(e, healths) })
		for e, row := range changed.All() {
			cache[e] = row.Get().Get()
		}
		for _, e := range held.having(healths) {
			got, seen := cache[e]
			if want := held.get(e, healths); !seen || got != (health{want.A, want.B}) {
				s.failf("on %s Changed missed the health %v of %v", n.name, want, e)
			}
		}
	}
}

func (s *sim) followIndexes(n *node) func(*model) {
	byPoints := group.NewIndex(n.Group, func(h health) int { return h.Points })
	return func(held *model) {
		points := s.IntN(6)
		want := slices.DeleteFunc(held.having(healths), func(e entity.ID) bool { return held.get(e, healths).A != points })
		s.same(n, "the index", byPoints.Find(points), want)
		if living := held.entities(); len(living) > 0 {
			parent := oneOf(s, living...)
			s.same(n, "the children", n.Children(parent), held.children(parent))
		}
	}
}

func (s *sim) followQueries(n *node) func(*model) {
	joined := join.New2[join.Read[health], join.Read[bag]](n.Group)
	redTargets := join.New1[join.Read[target]](n.Group, join.Tagged(tags.Named(n, "red")))
	bare := join.New0(n.Group, join.Without[health]())
	return func(held *model) {
		var found []entity.ID
		for e, row := range joined.All() {
			h, b := row.Get()
			if h.Get().Points != held.get(e, healths).A || b.Get().Items[0] != held.get(e, bags).A {
				s.failf("on %s a join gave %v the row %v, %v", n.name, e, h.Get(), b.Get())
			}
			found = append(found, e)
		}
		s.same(n, "a join", found, held.having(healths, bags))
		found = nil
		for entities := range redTargets.Chunks() {
			found = append(found, entities...)
		}
		s.same(n, "a query with a tag", found, held.having(targets, reds))
		lacking := slices.DeleteFunc(held.entities(), func(e entity.ID) bool { return held.has(e, healths) })
		s.same(n, "a query that requires nothing", slices.Collect(bare.All()), lacking)
	}
}

// same compares the shared entities that a reader found, in any order, with sorted ones.
func (s *sim) same(n *node, what string, got, want []entity.ID) {
	got = slices.DeleteFunc(slices.SortedFunc(slices.Values(got), entity.Compare), entity.ID.IsLocal)
	if !slices.Equal(got, want) {
		s.failf("on %s %s gave %v, want %v", n.name, what, got, want)
	}
}
