package netsync_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

func lerp(a, b Position, t float64) Position {
	return Position{X: a.X + (b.X-a.X)*t, Y: a.Y + (b.Y-a.Y)*t}
}

// draw runs the server for some ticks, moving e by speed in each, and returns
// where the client draws it in each of five frames a tick.
func draw(r *rig, p *player, smooth *netsync.Interpolator[Position], e entity.ID, speed float64, ticks int) (drawn []float64) {
	for range ticks {
		group.Mut[Position](r.g, e).X += speed
		r.serverTick()
		for range 5 {
			pass(tick / 5)
			p.frame()
			at, ok := smooth.Get(e)
			require.True(r, ok)
			drawn = append(drawn, at.X)
		}
	}
	return drawn
}

func TestInterpolationIsSmoothUnderLossAndJitter(t *testing.T) {
	link := &netsync.Link{Seed: 1, Loss: 0.2, Delay: 30 * time.Millisecond, Jitter: 20 * time.Millisecond}
	run(t, link, netsync.ServerConfig{}, func(r *rig) {
		e := r.g.Spawn(Position{})
		p := r.join()
		smooth := netsync.Interpolate(p.Client, 5*tick, lerp)
		drawn := draw(r, p, smooth, e, 5, 100)
		for i := 100; i < len(drawn); i++ {
			require.InDelta(r, 1, drawn[i]-drawn[i-1], 0.35, "frame %d", i)
		}
		assert.Equal(r, 500.0, draw(r, p, smooth, e, 0, 20)[99])
	})
}

func TestInterpolationStartsFromRestAfterTheDelay(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e := r.g.Spawn(Position{})
		p := r.add(newGroup(), netsync.ClientConfig{})
		smooth := netsync.Interpolate(p.Client, 2*tick, lerp)
		r.ticks(40)
		assert.InDeltaSlice(r, []float64{0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, draw(r, p, smooth, e, 5, 3), 1e-9)
		assert.Equal(r, 15.0, get[Position](r, p.g, e).X)
	})
}

func TestInterpolationDoesNotBridgeALifeOrAServer(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e, doomed := r.g.Spawn(Position{}), r.g.Spawn(Position{})
		p := r.join()
		smooth := netsync.Interpolate(p.Client, 10*tick, lerp)
		local := p.g.Spawn(Position{X: 7})
		r.g.Despawn(doomed)
		group.Remove[Position](r.g, e)
		r.ticks(1)
		_, ok := smooth.Get(e)
		assert.False(r, ok)
		group.Set(r.g, e, Position{X: 100})
		r.ticks(1)
		assert.Equal(r, map[entity.ID]Position{e: {X: 100}, local: {X: 7}}, maps.Collect(smooth.All()))

		require.NoError(r, r.server.Close())
		r.start(newGroup(), netsync.ServerConfig{})
		require.Equal(r, e, r.g.Spawn(Position{X: -1}))
		r.settle()
		at, _ := smooth.Get(e)
		assert.Equal(r, -1.0, at.X)
	})
}
