package sim

import (
	"fmt"
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
)

// Three relations, one with each kind of rule, and the ordered tree. The model knows no ranks: a
// child that is placed gets a seat with a number, and siblings must stay in the order of those.
type (
	aim    struct{ At entity.ID }
	lieges []entity.ID // never more than one, which is all that the model can hold
	spouse struct {
		Of    entity.ID
		Since int
	}
	seat struct{ Number int }
)

var (
	aims = linkKind("aim", "core", relation.Unlink,
		func(a *aim, v value) { a.At = v.Ref },
		func(a aim) value { return value{Ref: a.At} })
	vassals = linkKind("lieges", "gear", relation.Cascade|relation.Acyclic,
		func(l *lieges, v value) { *l = lieges{v.Ref} },
		func(l lieges) value { return value{Ref: l[0]} })
	spouses = linkKind("spouse", "gear", relation.Symmetric,
		func(p *spouse, v value) { *p = spouse{v.Ref, v.A} },
		func(p spouse) value { return value{Ref: p.Of, A: p.Since} })
	seats = component("seat", "gear",
		func(p *seat, v value) { p.Number = v.A },
		func(p seat) value { return value{A: p.Number} }).guard()
	ranks = &kind{
		name: "rank", world: "core",
		definition: []member.Definition{relation.DefineTree()},
		plain:      []member.Definition{member.Define[relation.Rank]("rank", member.Formerly("orrery.rank"))},
	}
)

func linkKind[T any](name, world string, rules relation.Rules, write func(*T, value), read func(T) value) *kind {
	k := builtIn(name, write, read).guard()
	k.world, k.definition = world, []member.Definition{relation.Define[T](name, rules)}
	k.plain = []member.Definition{member.Define[T](name)}
	return k
}

func init() { register(relations) }

func relations(s *sim) {
	s.kinds = append(s.kinds, aims, vassals, spouses, seats, ranks)
	s.edits = append(s.edits, s.aiming, s.swearing, s.marrying, s.seating)
	s.dying = append(s.dying, func(e entity.ID) {
		for _, k := range []*kind{aims, spouses} {
			for _, source := range s.model.sources(k, e) {
				s.remove(source, k)
			}
		}
		for _, vassal := range s.model.sources(vassals, e) {
			s.despawn(vassal)
		}
	})
	s.gained = append(s.gained, func(e entity.ID, k *kind) {
		partner := s.model.get(e, spouses).Ref
		if k == spouses && s.model.has(partner, spouses) && s.model.get(partner, spouses).Ref != e {
			s.remove(e, spouses) // a copy leaves the original its spouse
		}
	})
	s.opened = append(s.opened, func(n *node) {
		n.checks = append(n.checks, func(held *model) { s.checkLinks(n, held) })
	})
}

func (m *model) sources(k *kind, target entity.ID) []entity.ID {
	return slices.DeleteFunc(m.having(k), func(e entity.ID) bool { return m.get(e, k).Ref != target })
}

// leads reports whether from is to, or has a path of links to it.
func (m *model) leads(k *kind, from, to entity.ID) bool {
	for from != to && m.has(from, k) {
		from = m.get(from, k).Ref
	}
	return from == to
}

func (s *sim) checkLinks(n *node, held *model) {
	want := map[cell][]entity.ID{}
	for _, e := range held.entities() {
		for _, k := range []*kind{aims, vassals, parents} {
			sources := cell{held.get(e, k).Ref, k}
			want[sources] = append(want[sources], e)
		}
	}
	shared := func(all []entity.ID) []entity.ID { return slices.DeleteFunc(all, entity.ID.IsLocal) }
	aimed, sworn, tree := relation.One[aim](n.Group), relation.Many[lieges](n.Group), relation.TreeOf(n.Group)
	for e := range held.living {
		s.same(n, "the sources of an aim", shared(slices.Collect(aimed.Sources(e))), want[cell{e, aims}])
		s.same(n, "the vassals", shared(slices.Collect(sworn.Sources(e))), want[cell{e, vassals}])
		children := shared(slices.Collect(tree.Children(e)))
		oneMoment := n.role == authority || !s.budgeted
		if oneMoment && !slices.IsSortedFunc(children, func(a, b entity.ID) int { return seatOf(n, a) - seatOf(n, b) }) {
			s.failf("on %s the children of %v are out of order: %v", n.name, e, children)
		}
		slices.SortFunc(children, entity.Compare)
		s.same(n, "the ordered children", children, want[cell{e, parents}])
	}
}

func seatOf(n *node, e entity.ID) int {
	if v, ok := seats.get(n, e); ok {
		return v.A
	}
	return math.MaxInt32
}

// linking is an edit of two entities that is made directly or as a queued function.
func (s *sim) linking(verb string, direct, model func(a, b entity.ID)) edit {
	if s.server.bare {
		return s.setting()
	}
	a, b := s.anyEntity(), s.anyEntity()
	return edit{
		name:   fmt.Sprint(a, " ", verb, " ", b),
		direct: func() { direct(a, b) },
		queue:  func(c *group.Commands) { c.Do(func() { direct(a, b) }) },
		model: func() {
			if s.model.living[a] && s.model.living[b] {
				model(a, b)
			}
		},
	}
}

func (s *sim) aiming() edit {
	return s.linking("aims at",
		func(a, b entity.ID) { relation.One[aim](s.server.Group).Link(a, aim{b}) },
		func(a, b entity.ID) { s.set(a, map[*kind]value{aims: {Ref: b}}) })
}

func (s *sim) swearing() edit {
	return s.linking("swears to",
		func(a, b entity.ID) {
			if s.server.Alive(b) {
				vassals.set(s.server, a, value{Ref: b})
			}
		},
		func(a, b entity.ID) {
			if !s.model.leads(vassals, b, a) {
				s.set(a, map[*kind]value{vassals: {Ref: b}})
			}
		})
}

func (s *sim) marrying() edit {
	since, bySet := s.IntN(3), s.oneIn(2)
	return s.linking("marries",
		func(a, b entity.ID) {
			if bySet && s.server.Alive(b) {
				spouses.set(s.server, a, value{Ref: b, A: since})
			} else {
				relation.One[spouse](s.server.Group).Link(a, spouse{b, since})
			}
		},
		func(a, b entity.ID) {
			for _, former := range append(s.model.sources(spouses, a), s.model.sources(spouses, b)...) {
				s.remove(former, spouses)
			}
			s.model.cells[cell{a, spouses}], s.model.cells[cell{b, spouses}] = value{Ref: b, A: since}, value{Ref: a, A: since}
		})
}

func (s *sim) seating() edit {
	number := s.IntN(5)
	return s.linking(fmt.Sprint("takes seat ", number, " under"),
		func(child, parent entity.ID) {
			tree, place := relation.TreeOf(s.server.Group), 0
			for sibling := range tree.Children(parent) {
				if sibling != child && seatOf(s.server, sibling) <= number {
					place++
				}
			}
			if tree.Insert(parent, place, child) {
				seats.set(s.server, child, value{A: number})
			}
		},
		func(child, parent entity.ID) {
			if !s.model.leads(parents, parent, child) {
				s.set(child, map[*kind]value{parents: {Ref: parent}, seats: {A: number}})
			}
		})
}
