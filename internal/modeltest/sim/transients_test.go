package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

// What a process keeps for itself outlasts a rewind and a delta, but never passes to a stranger
// who has got the same handle. Local entities outlast everything.

// A sprite names whom it was made for: on the server by number of birth, on a client by epoch.
type sprite struct {
	Handle string // as text, so that a clone's sprite still names the original
	Owner  int
}

var births = &kind{name: "birth"}

func init() { register(transients) }

func transients(s *sim) {
	s.kinds = append(s.kinds, births)
	born := 0
	s.born = append(s.born, func(e entity.ID) {
		born++
		s.model.cells[cell{e, births}] = value{A: born}
	})
	s.opened = append(s.opened, func(n *node) {
		n.AddWorld("art", member.NewRegistry(member.Define[sprite]("sprite", member.Transient()), member.Define[leash]("leash", member.Transient())))
		menu := n.SpawnLocal(sprite{Handle: "menu"})
		n.checks = append(n.checks, func(held *model) {
			if !group.Has[sprite](n.Group, menu) {
				s.failf("%s has lost its local entity", n.name)
			}
			if n.role == replica {
				drawOnClient(s, n, held)
			}
		})
	})

	drawn := map[entity.ID]sprite{}
	s.jumped = append(s.jumped, func(how jump) {
		if how != restored {
			for e := range drawn {
				drawn[e] = sprite{}
			}
		}
	})
	s.checks = append(s.checks, func() {
		for _, e := range sorted(drawn) {
			want := drawn[e]
			if !s.model.living[e] || want.Owner != s.model.get(e, births).A {
				want = sprite{}
				delete(drawn, e)
			}
			if got, _ := group.Get[sprite](s.server.Group, e); got != want {
				s.failf("on the server the sprite of %v is %v, want %v", e, got, want)
			}
		}
		for _, e := range s.model.entities() {
			if _, has := drawn[e]; !has && s.oneIn(2) {
				drawn[e] = sprite{e.String(), s.model.get(e, births).A}
				group.Set(s.server.Group, e, drawn[e])
			}
		}
	})
}

func drawOnClient(s *sim, n *node, held *model) {
	epoch := held.get(entity.ID{}, stamps).B
	for _, e := range held.entities() {
		got, ok := group.Get[sprite](n.Group, e)
		if !ok {
			group.Set(n.Group, e, sprite{e.String(), epoch})
		} else if got != (sprite{e.String(), epoch}) {
			s.failf("on %s, in epoch %d, %v has the sprite %v", n.name, epoch, e, got)
		}
	}
}
