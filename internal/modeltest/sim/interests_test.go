package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/netsync"
)

// With views, the second client sees by distance, with health as a place on a plane. It follows
// one entity, and sees what is near that, with its descendants.

const sightRadius = 2

func init() { register(interests) }

func interests(s *sim) {
	if !s.views {
		return
	}
	var (
		host *netsync.Server
		area *netsync.Interest[health]
		eye  entity.ID
	)
	s.connecting = append(s.connecting, func(p *peer) {
		if p.hides != blues {
			return
		}
		p.sees = func() map[entity.ID]bool {
			if placed := s.model.having(healths); !s.model.has(eye, healths) && len(placed) > 0 {
				eye = oneOf(s, placed...)
			}
			return s.model.near(eye)
		}
		p.fillView = func(client netsync.ClientID) {
			if present := s.network.host.Load(); host != present {
				host = present
				area = netsync.NewInterest(host, sightRadius, 0, func(h health) (x, y float64) {
					s.trap.spring(inInterest)
					return float64(h.Points), float64(h.Max)
				})
			}
			area.Follow(client, eye)
		}
	})
	s.actions = append(s.actions, action{"follow another entity", 2, func() { eye = entity.ID{} }})
}

// carrier returns the entity that e goes with: its parent's, if its parent has a place.
func (m *model) carrier(e entity.ID) entity.ID {
	for m.has(m.get(e, parents).Ref, healths) {
		e = m.get(e, parents).Ref
	}
	return e
}

func (m *model) near(eye entity.ID) map[entity.ID]bool {
	seen, from := map[entity.ID]bool{}, m.get(m.carrier(eye), healths)
	for _, e := range m.having(healths) {
		dx, dy := m.get(e, healths).A-from.A, m.get(e, healths).B-from.B
		if m.carrier(e) != e || dx*dx+dy*dy > sightRadius*sightRadius {
			continue
		}
		for _, member := range m.tree(e) {
			seen[member] = true
		}
	}
	return seen
}
