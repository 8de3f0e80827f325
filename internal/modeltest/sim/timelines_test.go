package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/netsync"
)

// Each client draws health and hits on one timeline. The picture is that of one frame, it
// never goes back, and no hit comes before it or from another epoch.
type screen struct {
	*sim
	peer    *peer
	track   *netsync.Track[health]
	hits    *netsync.DelayedEvents[hit]
	picture map[entity.ID]health
	from    int // the earliest frame that the picture can be of
}

func init() {
	register(func(s *sim) {
		s.connecting = append(s.connecting, func(p *peer) {
			timeline := netsync.NewTimeline(p.client, 3*frameTime)
			c := &screen{sim: s, peer: p, track: netsync.NewTrack[health](timeline, nil), hits: netsync.NewDelayedEvents[hit](timeline), from: 1}
			p.checks = append(p.checks, c.draw)
			s.settled = append(s.settled, c.caughtUp)
		})
	})
}

func healthsIn(m *model) map[entity.ID]health {
	all := map[entity.ID]health{}
	for c, v := range m.cells {
		if c.kind == healths {
			all[c.entity] = health{v.A, v.B}
		}
	}
	return all
}

func (c *screen) draw(held *model) {
	p, epoch := c.peer, held.get(entity.ID{}, stamps).B
	c.picture = map[entity.ID]health{}
	for e, h := range c.track.All() {
		if _, twice := c.picture[e]; twice {
			c.failf("%s draws %v twice", p.name, e)
		}
		if !e.IsLocal() {
			c.picture[e] = h
		}
	}
	if p.frame == 0 {
		return
	}
	var frames []int // that the picture can be of
	for frame := c.from; frame <= p.frame; frame++ {
		if shown := p.shown[frame]; shown.get(entity.ID{}, stamps).B == epoch && (c.budgeted || maps.Equal(c.picture, healthsIn(shown))) {
			frames = append(frames, frame)
		}
	}
	if len(frames) == 0 {
		c.failf("%s draws %v, which is no frame from %d to %d", p.name, c.picture, c.from, p.frame)
		return
	}
	c.from = frames[0]
	for _, e := range sorted(c.picture) {
		wasShown := func(frame int) bool {
			return p.shown[frame].has(e, healths) && healths.boxed(p.shown[frame].get(e, healths)) == c.picture[e]
		}
		if !slices.ContainsFunc(frames, wasShown) {
			c.failf("%s draws %v with %v, which it never had in this epoch", p.name, e, c.picture[e])
		}
	}
	for _, h := range c.hits.Consume() {
		if stale := h.Epoch != epoch && !h.Who.IsZero(); stale || h.Frame > frames[len(frames)-1] {
			c.failf("%s, drawing one of the frames %v in epoch %d, played the hit %+v", p.name, frames, epoch, h)
		}
	}
}

func (c *screen) caughtUp() error {
	if want := healthsIn(c.read(c.peer.node)); !maps.Equal(c.picture, want) {
		return fmt.Errorf("%s draws %v, want %v", c.peer.name, c.picture, want)
	}
	return nil
}
