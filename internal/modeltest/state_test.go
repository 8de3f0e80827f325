package modeltest

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
)

// checkState compares all that the groups hold with the model.
func (m *machine) checkState() {
	for _, s := range m.subjects {
		m.checkHolds(s, func(entity.ID) bool { return true })
	}
	for _, k := range kinds {
		order := m.plain.orderOf(k)
		same(m, "the observed group's order of "+k.name, order, m.observed.orderOf(k))
		m.checkTableOrder(k.world, order)
		expect(m, "whether "+k.name+" is registered", m.placed[k], func(s *subject) bool {
			for _, info := range s.Schema() {
				if info.Name == m.nameOf(k) && info.World == k.world {
					return true
				}
			}
			return false
		})
	}
	expect(m, "whether game exists", m.placed[odds.kind] || m.placed[lists.kind], func(s *subject) bool { return s.World("game") != nil })
	e := m.anyHandle()
	expectAll(m, "Components", m.namesOf(e, ""), func(s *subject) []string { return s.Components(e) })
}

// checkHolds checks that s has just those of the model's entities that it should see.
func (m *machine) checkHolds(s *subject, sees func(entity.ID) bool) {
	hidden := func(e entity.ID) bool { return !sees(e) }
	living := slices.DeleteFunc(sorted(m.living), hidden)
	same(m, s.name+" group, entities", living, slices.Collect(join.New0(s.Group).All()))
	for _, name := range tagNames {
		tagged := slices.DeleteFunc(sorted(m.tags[name]), hidden)
		same(m, s.name+" group, tag "+name, tagged, slices.Collect(s.tag(name).All()))
		same(m, s.name+" group, size of tag "+name, []int{len(tagged)}, []int{s.tag(name).Len()})
	}
	red := s.tag("red")
	for _, e := range m.handles {
		if s.Alive(e) != (m.living[e] && sees(e)) || red.Has(e) != (m.tags["red"][e] && sees(e)) {
			m.t.Fatalf("%s group: %v is alive: %v, and red: %v", s.name, e, s.Alive(e), red.Has(e))
		}
	}
	for _, k := range kinds {
		key, cells := s.keys[k], m.cells[k]
		for _, e := range m.handles {
			got, ok := key.get(e)
			if want := cells[e]; ok != (want != nil && sees(e)) || ok != key.has(e) || ok && got != want.value {
				m.t.Fatalf("%s group, %s of %v: got %v, %v, want %+v", s.name, k.name, e, got, ok, want)
			}
		}
	}
}

// orderOf returns the entities with a kind in its world's order, by a query that has cached nothing.
func (s *subject) orderOf(k *kind) []entity.ID {
	return slices.Collect(join.New0(s.Group, k.with).All())
}

// checkTableOrder checks that shared rows precede local ones, and then go by the names of their components.
func (m *machine) checkTableOrder(world string, order []entity.ID) {
	var before []string
	for _, e := range order {
		key := append([]string{"a: shared"}, m.namesOf(e, world)...)
		if e.IsLocal() {
			key[0] = "b: local"
		}
		if slices.Compare(before, key) > 0 {
			m.t.Fatalf("in %s, a row of %v comes after one of %v", world, key, before)
		}
		before = key
	}
}

func (m *machine) useIndex() {
	k, key := oneOf(m, words.kind, odds.kind), residue(m.value())
	want := slices.DeleteFunc(sorted(m.cells[k]), func(e entity.ID) bool { return residue(m.cells[k][e].value) != key })
	expectAll(m, "Index.Find", want, func(s *subject) []entity.ID {
		if s.indices[k] == nil {
			s.indices[k] = k.index(s.Group)
		}
		return s.indices[k](key)
	})
}
