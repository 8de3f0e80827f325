package schedule

import (
	"slices"
	"strconv"
	"strings"
)

// sortAfter orders items so that each follows those whose indices after lists for
// it, and otherwise keeps their order. If there is no such order it returns a
// cycle, whose first item is also its last.
func sortAfter[T any](items []T, after [][]int) (sorted, cycle []T) {
	placed := make([]bool, len(items))
	var path []int
	var place func(i int)
	place = func(i int) {
		if placed[i] || cycle != nil {
			return
		}
		if from := slices.Index(path, i); from >= 0 {
			for _, j := range append(path[from:], i) {
				cycle = append(cycle, items[j])
			}
			return
		}
		path = append(path, i)
		for _, j := range slices.Sorted(slices.Values(after[i])) {
			place(j)
		}
		path = path[:len(path)-1]
		placed[i], sorted = true, append(sorted, items[i])
	}
	for i := range items {
		place(i)
	}
	return sorted, cycle
}

func chain[T any](items []T, link string, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = strconv.Quote(name(item))
	}
	return strings.Join(names, link)
}

// sortSystems puts each system in its phase, and orders the phases and their systems.
func (a *App) sortSystems(found *faults) {
	phases := phaseSet{}
	var all []*system
	for rank, p := range a.plugins {
		for _, spec := range p.Systems {
			if other := a.systems[spec.name]; other != nil {
				found.add(ErrDuplicate, "plugins %q and %q both have a system %q", other.plugin, p.Name, spec.name)
			} else if spec.name == "" || spec.setUp == nil || spec.phase == nil {
				found.add(ErrInvalid, "system %q of plugin %q lacks a name, a phase or a function; make it with Phase.System", spec.name, p.Name)
			} else {
				s := &system{System: spec, plugin: p.Name, pluginRank: rank, home: phases.add(spec.phase, found)}
				s.home.systems = append(s.home.systems, s)
				a.systems[s.name], all = s, append(all, s)
			}
		}
	}
	a.phases = phases.inOrder()
	for _, s := range all {
		for _, name := range s.after {
			a.link(s, name, a.systems[name], s, found)
		}
		for _, name := range s.before {
			a.link(s, name, s, a.systems[name], found)
		}
	}
	rank := 0
	for _, p := range a.phases {
		a.stages[p.stage] = append(a.stages[p.stage], p)
		p.sortSystems(found)
		for _, s := range p.systems {
			s.rank = rank
			rank++
		}
	}
}

// link records that first runs before second, as s stated by naming the other.
func (a *App) link(s *system, other string, first, second *system, found *faults) {
	switch {
	case first == nil || second == nil:
		found.add(ErrMissing, "system %q of plugin %q is ordered against system %q, which no plugin has", s.name, s.plugin, other)
	case first.home == second.home:
		second.stated = append(second.stated, first)
	case slices.Index(a.phases, first.home) > slices.Index(a.phases, second.home):
		found.add(ErrOrder, "system %q is to run before %q, but its phase %q comes after %q", first.name, second.name, first.home.name, second.home.name)
	}
}

func (p *phase) sortSystems(found *faults) {
	if p.stage == stopping {
		slices.SortStableFunc(p.systems, func(a, b *system) int { return b.pluginRank - a.pluginRank })
	}
	after := make([][]int, len(p.systems))
	for i, s := range p.systems {
		for _, earlier := range s.stated {
			after[i] = append(after[i], slices.Index(p.systems, earlier))
		}
	}
	sorted, cycle := sortAfter(p.systems, after)
	if cycle != nil {
		found.add(ErrOrder, "systems of phase %q wait for each other: %s", p.name, chain(cycle, " after ", func(s *system) string { return s.name }))
	}
	p.systems = sorted
}
