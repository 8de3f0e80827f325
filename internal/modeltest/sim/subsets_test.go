package sim

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

// Every node keeps queries for losses, alternatives, related entities and the hierarchy.

func init() { register(subsets) }

func subsets(s *sim) {
	s.opened = append(s.opened, func(n *node) {
		n.checks = append(n.checks, s.followLosses(n), s.followSubsets(n), s.followHierarchy(n))
	})
	s.actions = append(s.actions, action{"disable an entity for a moment", 1, func() {
		living := s.model.entities()
		if len(living) == 0 {
			return
		}
		e, disabled := oneOf(s, living...), tags.Disabled(s.server)
		disabled.Add(e)
		others := slices.DeleteFunc(living, func(other entity.ID) bool { return other == e })
		s.same(s.server, "a query beside a disabled entity", slices.Collect(s.server.everyone.All()), others)
		disabled.Remove(e)
	}})
}

// followLosses keeps two sets that only Removed and Despawned take entities out of.
func (s *sim) followLosses(n *node) func(*model) {
	lost, dead := join.New0(n.Group, join.Removed[health]()), join.New0(n.Group, join.Despawned())
	healthy, living := map[entity.ID]bool{}, map[entity.ID]bool{}
	follow := func(what string, set map[entity.ID]bool, gone *join.Query0, want []entity.ID) {
		for _, e := range want {
			set[e] = true
		}
		for e := range gone.All() {
			delete(set, e)
		}
		s.same(n, what, sorted(set), want)
	}
	return func(held *model) {
		follow("what Removed left", healthy, lost, held.having(healths))
		follow("what Despawned left", living, dead, held.entities())
	}
}

func (s *sim) followSubsets(n *node) func(*model) {
	either := join.New0(n.Group, join.AnyOf(join.With[health](), join.With[bag]()))
	children := join.New0(n.Group, join.Related[group.ChildOf]())
	return func(held *model) {
		want := slices.DeleteFunc(held.entities(), func(e entity.ID) bool { return !held.has(e, healths) && !held.has(e, bags) })
		s.same(n, "AnyOf", slices.Collect(either.All()), want)
		for _, parent := range held.entities() {
			s.same(n, "Related", slices.Collect(children.To(parent).All()), held.children(parent))
		}
	}
}

// followHierarchy keeps each entity's inherited health, and refreshes it only where a branch has changed.
func (s *sim) followHierarchy(n *node) func(*model) {
	all := join.New2[join.Read[health], join.Parent[health]](n.Group, join.ParentsFirst())
	changed := join.New2[join.Read[health], join.Ancestor[health]](n.Group, join.SelfOrAncestorChanged[health]())
	inherited, healths := map[entity.ID]health{}, group.KeyOf[health](n.Group)
	parentOf := func(e entity.ID) entity.ID {
		link, _ := group.Get[group.ChildOf](n.Group, e)
		return link.Parent
	}
	return func(*model) {
		for e, row := range changed.All() {
			_, ancestor := row.Get()
			inherited[e], _ = ancestor.Get()
		}
		seen := map[entity.ID]bool{}
		for e, row := range all.All() {
			_, parent := row.Get()
			inCycle := slices.Contains(n.Descendants(e), parentOf(e)) || parentOf(e) == e
			if parent.Peek() != healths.Peek(parentOf(e)) || parent != nil && !seen[parentOf(e)] && !inCycle {
				s.failf("on %s %v came before its parent, or with another's health", n.name, e)
			}
			seen[e] = true
			above := parentOf(e)
			for steps := 0; steps < n.Len() && !healths.Has(above); steps++ {
				above = parentOf(above)
			}
			if want, _ := healths.Get(above); inherited[e] != want {
				s.failf("on %s %v inherits %v, want %v", n.name, e, inherited[e], want)
			}
		}
	}
}
