package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/netsync"
)

// Each client draws health a little late, with a blend that may panic. It draws all who have any.

func init() { register(blends) }

func blends(s *sim) {
	blend := func(earlier, _ health, _ float64) health {
		s.trap.spring(inBlend)
		return earlier
	}
	s.connecting = append(s.connecting, func(p *peer) {
		smooth := netsync.Interpolate(p.client, 3*frameTime, blend)
		var drawn []entity.ID
		draw := func() error {
			drawn = nil
			for e := range smooth.All() {
				drawn = append(drawn, e)
			}
			return nil
		}
		p.checks = append(p.checks, func(held *model) {
			if s.survive(s.sometimes(inBlend), draw) == nil {
				s.same(p.node, "the interpolator", drawn, held.having(healths))
			}
		})
	})
}
