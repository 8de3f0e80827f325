package netsync_test

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

const frame = tick / 5

// film runs frames, and before each the number of server ticks that due gives.
func film(r *rig, p *player, frames int, due func(frame int) int, play, look func()) {
	for i := range frames {
		for range due(i) {
			play()
			r.serverTick()
			if r.mergesByHand {
				synctest.Wait()
			}
		}
		pass(frame)
		p.frame()
		look()
	}
}

// onFramesOf is for a server that wakes every n frames, and runs the ticks that are due.
func onFramesOf(n int) func(frame int) int {
	return func(frame int) int {
		if frame%n != 0 {
			return 0
		}
		return (frame+n)/5 - frame/5
	}
}

var evenly = onFramesOf(5)

// A drawer follows Position in one of the two ways.
var drawers = map[string]func(*netsync.Client, time.Duration) func(entity.ID) (Position, bool){
	"interpolator": func(c *netsync.Client, delay time.Duration) func(entity.ID) (Position, bool) {
		return netsync.Interpolate(c, delay, lerp).Get
	},
	"track": func(c *netsync.Client, delay time.Duration) func(entity.ID) (Position, bool) {
		return netsync.NewTrack(netsync.NewTimeline(c, delay), lerp).Get
	},
}

// noise returns a number that no format can make small.
func noise(seed float64) float64 { return rand.New(rand.NewPCG(math.Float64bits(seed), 1)).Float64() }

// strides returns how far the last of some walkers is drawn to move in each frame, where 1 is its true speed.
func strides(r *rig, p *player, drawn func(entity.ID) (Position, bool), walkers []entity.ID, frames int, due func(int) int) (moved []float64) {
	last := 0.0
	film(r, p, frames, due, func() {
		for _, e := range walkers {
			at := group.Mut[Position](r.g, e)
			at.X += 5
			at.Y = noise(at.X + 1000*float64(e.Index()))
		}
	}, func() {
		at, _ := drawn(walkers[len(walkers)-1])
		moved, last = append(moved, at.X-last), at.X
	})
	return moved
}

func TestSteadyMotionIsDrawnSteadyHoweverTicksAndPacketsFall(t *testing.T) {
	for name, c := range map[string]struct {
		link *netsync.Link
		due  func(frame int) int
	}{
		"loss and jitter":  {&netsync.Link{Seed: 2, Loss: 0.1, Delay: 20 * time.Millisecond, Jitter: 60 * time.Millisecond}, evenly},
		"ticks in bunches": {&netsync.Link{}, onFramesOf(15)},
		"ticks that do not divide the server's frames": {&netsync.Link{}, onFramesOf(3)},
		"a stall that is caught up": {&netsync.Link{}, func(frame int) int {
			if frame >= 300 && frame <= 315 {
				return frame / 315 * 4
			}
			return evenly(frame)
		}},
	} {
		for way, drawer := range drawers {
			t.Run(name+" "+way, func(t *testing.T) {
				run(t, c.link, netsync.ServerConfig{}, func(r *rig) {
					walkers, p := r.g.SpawnN(1, Position{}), r.join()
					moved := strides(r, p, drawer(p.Client, 6*tick), walkers, 600, c.due)[200:]
					assert.InDelta(r, 1, slices.Min(moved), 0.12)
					assert.InDelta(r, 1, slices.Max(moved), 0.12)
				})
			})
		}
	}
}

// merging is a server's end that gives up on states as a busy writer does: of a bunch,
// the last goes, and the others as keep says.
type merging struct {
	netsync.LossyConn
	keep func() bool

	mu     sync.Mutex
	latest []byte
}

func (c *merging) SendLatest(msg []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	earlier := c.latest
	c.latest = slices.Clone(msg)
	if earlier == nil {
		time.AfterFunc(time.Microsecond, c.flush)
	} else if c.keep() {
		return c.LossyConn.SendLatest(earlier)
	}
	return nil
}

func (c *merging) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.LossyConn.SendLatest(c.latest) // the test may have ended
	c.latest = nil
}

func TestSteadyMotionIsDrawnSteadyWhicheverStatesOfABunchAreMerged(t *testing.T) {
	for seed := range uint64(60) {
		bunch, kept := []int{2, 3, 4, 5}[seed%4], []float64{0, 0.2, 0.5, 0.8, 1}[seed%5]
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			dice := rand.New(rand.NewPCG(seed, 2))
			r.mergesByHand = true
			near, far := r.link.Pipe()
			r.serve(&merging{LossyConn: far, keep: func() bool { return dice.Float64() < kept }})
			walkers, p := r.g.SpawnN(1, Position{}), &player{g: newGroup()}
			p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) { return near, nil }, netsync.ClientConfig{Events: declared})
			r.players = append(r.players, p)
			r.settle()
			moved := strides(r, p, drawers["track"](p.Client, 7*tick), walkers, 600, onFramesOf(5*bunch))[200:]
			assert.InDelta(r, 1, slices.Min(moved), 0.11, "seed %d", seed)
			assert.InDelta(r, 1, slices.Max(moved), 0.11, "seed %d", seed)
		})
	}
}

func TestAfterALongStallMotionGoesOnAtItsOwnSpeed(t *testing.T) {
	for _, caughtUp := range []int{0, 10} {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			walkers, p := r.g.SpawnN(1, Position{}), r.join()
			moved := strides(r, p, drawers["track"](p.Client, 3*tick), walkers, 600, func(frame int) int {
				if frame >= 300 && frame < 350 {
					return frame / 349 * caughtUp
				}
				return evenly(frame)
			})
			assert.Less(r, slices.Max(moved[200:]), 1.12)
			assert.Greater(r, slices.Min(moved[370:]), 0.88)
		})
	}
}

func TestWalkersUnderABudgetAreDrawnSteady(t *testing.T) {
	for way, drawer := range drawers {
		for _, lossy := range []bool{false, true} {
			run(t, &netsync.Link{Delay: 10 * time.Millisecond}, netsync.ServerConfig{Budget: 1200}, func(r *rig) {
				walkers, p := r.g.SpawnN(400, Position{}), r.joinOver(lossy)
				r.settle()
				moved := strides(r, p, drawer(p.Client, 500*time.Millisecond), walkers, 400, evenly)[200:]
				require.Error(r, delta.Compare(r.g, p.g), "the budget held nothing back")
				assert.InDelta(r, 1, slices.Min(moved), 0.02, way)
				assert.InDelta(r, 1, slices.Max(moved), 0.02, way)
			})
		}
	}
}

func TestABulletFliesFromItsFirstFrameToTheWallAndItsEventsKeepStep(t *testing.T) {
	run(t, &netsync.Link{Delay: 20 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		timeline := netsync.NewTimeline(p.Client, 100*time.Millisecond)
		positions, sounds := netsync.NewTrack(timeline, lerp), netsync.NewDelayedEvents[Alert](timeline)
		film(r, p, 100, evenly, func() {}, func() {})

		var bullet entity.ID
		var flight []float64
		heard, fired := map[string]int{}, r.g.Tick()
		film(r, p, 100, evenly, func() {
			switch age := r.g.Tick() - fired; {
			case age == 0:
				bullet = r.g.Spawn(Position{})
				netsync.Broadcast(r.g, Alert{Text: "bang", At: bullet})
			case age <= 6:
				group.Mut[Position](r.g, bullet).X += 5
			case r.g.Despawn(bullet):
				netsync.Broadcast(r.g, Alert{Text: "thud"})
			}
		}, func() {
			at, shown := positions.Get(bullet)
			require.Equal(r, shown, len(maps.Collect(positions.All())) == 1)
			for _, sound := range sounds.Consume() {
				heard[sound.Text] = len(flight)
				require.Equal(r, sound.Text == "bang", shown)
			}
			if shown {
				flight = append(flight, at.X)
				require.InDelta(r, min(5*(timeline.Tick()-float64(fired)), 30), at.X, 1e-6)
			}
		})
		require.Len(r, flight, 35)
		assert.Less(r, flight[0], 1.001)
		assert.IsIncreasing(r, flight[:30])
		assert.Equal(r, 30.0, flight[34])
		assert.Equal(r, map[string]int{"bang": 0, "thud": 35}, heard)
	})
}

func TestADelayedEventNeverComesBeforeItsEntityIsDrawn(t *testing.T) {
	run(t, &netsync.Link{Seed: 1, Loss: 0.2, Delay: 30 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		timeline := netsync.NewTimeline(p.Client, 6*tick)
		positions, sounds := netsync.NewTrack(timeline, lerp), netsync.NewDelayedEvents[Alert](timeline)
		heard := 0
		film(r, p, 500, evenly, func() { netsync.Broadcast(r.g, Alert{At: r.g.Spawn(Position{})}) }, func() {
			for _, sound := range sounds.Consume() {
				_, shown := positions.Get(sound.At)
				require.True(r, shown, "sound %d", heard)
				heard++
			}
		})
		assert.Greater(r, heard, 80)
	})
}

func TestATeleportDoesNotGlide(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e, p := r.g.Spawn(Position{}), r.join()
		jumpy := func(a, b Position, t float64) Position {
			if math.Abs(b.X-a.X) > 100 {
				return a
			}
			return lerp(a, b, t)
		}
		track, smooth := netsync.NewTrack(netsync.NewTimeline(p.Client, 2*tick), jumpy), netsync.Interpolate(p.Client, 2*tick, jumpy)
		seen := map[float64]bool{}
		film(r, p, 100, evenly, func() { group.Mut[Position](r.g, e).X = float64(r.g.Tick() / 10 * 1000) }, func() {
			a, _ := track.Get(e)
			b, _ := smooth.Get(e)
			seen[a.X], seen[b.X] = true, true
		})
		assert.Subset(r, []float64{0, 1000, 2000}, slices.Collect(maps.Keys(seen)))
		assert.True(r, seen[1000])
	})
}

func TestATimelinesDelayCanChangeAndItNeverGoesBack(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		timeline, shown := netsync.NewTimeline(p.Client, 2*tick), 0.0
		for _, ticks := range []time.Duration{2, 10, 3} {
			timeline.SetDelay(ticks * tick)
			film(r, p, 200, evenly, func() {}, func() {
				require.GreaterOrEqual(r, timeline.Tick(), shown)
				shown = timeline.Tick()
			})
			assert.InDelta(r, float64(ticks), float64(r.g.Tick())-shown, 0.1)
		}
	})
}

func TestATrackShowsAPausedServerALoadAndTheClientsOwnChanges(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		back := jumps["load"](r, r.g)
		e, pickup, p := r.g.Spawn(Health{HP: 1}), r.g.Spawn(Health{}), r.join()
		timeline := netsync.NewTimeline(p.Client, 4*tick)
		health, alerts := netsync.NewTrack[Health](timeline, nil), netsync.NewDelayedEvents[Alert](timeline)
		r.ticks(20)
		group.Set(r.g, e, Health{HP: 2})
		for range 10 { // with no Step
			require.NoError(r, r.server.Update())
			pass(tick)
			p.frame()
		}
		local := p.g.Spawn(Health{HP: 9})
		group.Remove[Health](p.g, pickup)
		assert.Equal(r, map[entity.ID]Health{e: {HP: 2}, local: {HP: 9}}, maps.Collect(health.All()))

		netsync.Broadcast(r.g, Alert{At: e})
		r.ticks(1)
		back()
		require.Equal(r, e, r.g.Spawn(Health{HP: 7}))
		r.ticks(1)
		assert.Equal(r, map[entity.ID]Health{e: {HP: 7}, local: {HP: 9}}, maps.Collect(health.All()))
		r.ticks(10)
		assert.Empty(r, alerts.Consume())
	})
}

func TestAServerThatNeverStepsIsStillInterpolated(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e, p := r.g.Spawn(Position{}), r.add(newGroup(), netsync.ClientConfig{})
		smooth := netsync.Interpolate(p.Client, 2*tick, lerp)
		var drawn []float64
		for i := range 200 {
			if evenly(i) == 1 {
				group.Mut[Position](r.g, e).X += 5
				require.NoError(r, r.server.Update())
			}
			pass(frame)
			p.frame()
			at, _ := smooth.Get(e)
			drawn = append(drawn, at.X)
		}
		assert.IsIncreasing(r, drawn[100:])
	})
}

func TestATransientComponentDoesNotFlickerOnATrack(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e, p := r.g.Spawn(Health{}), r.join()
		labels := netsync.NewTrack[Label](netsync.NewTimeline(p.Client, 4*tick), nil)
		r.ticks(20)
		requireShown := func(ticks int, want map[entity.ID]Label) {
			for i := range ticks {
				require.Equal(r, want, maps.Collect(labels.All()), "after %d ticks", i)
				r.ticks(1)
			}
		}
		for _, ticks := range []int{10, 2} {
			group.Set(p.g, e, Label{"selected"})
			requireShown(ticks, map[entity.ID]Label{e: {"selected"}})
			group.Remove[Label](p.g, e)
			requireShown(ticks, map[entity.ID]Label{})
		}

		group.Set(p.g, e, Label{"doomed"})
		r.g.Despawn(e)
		requireShown(4, map[entity.ID]Label{e: {"doomed"}})
		r.ticks(3)
		requireShown(1, map[entity.ID]Label{})
	})
}

func TestASentComponentThatTheClientAddsOrRemovesDoesNotFlickerOnATrack(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		giver, taker, p := r.g.Spawn(Health{HP: 1}), r.g.Spawn(Position{}), r.join()
		health := netsync.NewTrack[Health](netsync.NewTimeline(p.Client, 4*tick), nil)
		r.ticks(20)
		group.Remove[Health](p.g, giver)
		group.Set(p.g, taker, Health{HP: 1})
		for i := range 8 {
			require.Equal(r, map[entity.ID]Health{taker: {HP: 1}}, maps.Collect(health.All()), "after %d ticks", i)
			r.ticks(1)
		}
	})
}
