package predict_test

import (
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

func TestNearlyEveryTickHasItsInputOnALossyLink(t *testing.T) {
	for _, frame := range []time.Duration{step, step / 2, 7 * time.Millisecond, 50 * time.Millisecond} {
		link := &netsync.Link{Seed: 1, Delay: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}
		bubble(t, options{link: link, frame: frame}, func(r *rig) {
			c := r.join()
			frames, ahead := 0, 0
			r.play(100*time.Second, func() { frames, ahead = frames+1, ahead+c.Stats().Ahead })
			stats := r.inputs(c)
			r.t.Logf("frames of %v: %+v, %.1f ticks ahead", frame, stats, float64(ahead)/float64(frames))
			assert.Greater(r.t, stats.Ticks, 3000)
			assert.Less(r.t, float64(stats.Missing), 0.005*float64(stats.Ticks))
			assert.Less(r.t, ahead/frames, 13, "the round trip is 6 to 8 ticks")
		})
	}
}

// numbering is a game whose step notes, for each tick, the input that it got.
func numbering(server, client map[uint64]Keys) predict.Game[Keys] {
	return predict.Game[Keys]{Step: func(*group.Group) func(*predict.Tick[Keys]) error {
		return func(t *predict.Tick[Keys]) error {
			for _, keys := range t.Actors() {
				if t.Authority {
					server[t.Number] = keys
				} else {
					client[t.Number] = keys
				}
			}
			return nil
		}
	}}
}

func TestTheServerPlaysEachInputInTheTickThatTheClientDid(t *testing.T) {
	server, client := map[uint64]Keys{}, map[uint64]Keys{}
	bubble(t, options{game: numbering(server, client)}, func(r *rig) {
		c := r.join()
		first := r.g.Tick()
		r.play(3*time.Second, func() { c.keys.Run++ })
		for tick := first; tick < r.g.Tick(); tick++ {
			require.Equal(r.t, client[tick], server[tick], "tick %d", tick)
		}
		assert.NotEqual(r.t, server[r.g.Tick()-2], server[r.g.Tick()-1])
	})
}

func TestAMissingInputIsGuessedForAQuarterOfASecondAndThenZero(t *testing.T) {
	server := map[uint64]Keys{}
	game := numbering(server, map[uint64]Keys{})
	game.Guess = func(last Keys) Keys { return Keys{Run: last.Run + 1} }
	bubble(t, options{game: game}, func(r *rig) {
		c := r.join()
		c.keys.Run = 1
		r.play(time.Second)
		c.stalled = true
		r.play(time.Second)
		guessed := 0
		for _, keys := range server {
			if keys.Run == 2 {
				guessed++
			}
		}
		assert.Equal(r.t, 8, guessed)
		assert.Zero(r.t, server[r.g.Tick()-1])
		assert.Greater(r.t, r.inputs(c).Missing, guessed)
	})
}

func TestTheClockFollowsTheLatencyWithoutALeap(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		last := c.g.Tick() + uint64(c.Stats().Ahead)
		evenly := func() {
			now := c.g.Tick() + uint64(c.Stats().Ahead)
			require.LessOrEqual(r.t, now-last, uint64(1))
			require.InDelta(r.t, 1, c.app.TimeScale(), 0.1001)
			last = now
		}
		for _, delay := range []time.Duration{160 * time.Millisecond, 40 * time.Millisecond} {
			r.link.Set(delay, 0, 0)
			r.play(10*time.Second, evenly)
			missing := r.inputs(c).Missing
			r.play(5*time.Second, evenly)
			assert.Equal(r.t, missing, r.inputs(c).Missing)
			assert.InDelta(r.t, float64(2*delay)/float64(step)+3, c.Stats().Ahead, 1.7)
			assert.Equal(r.t, 1.0, c.app.TimeScale())
		}
	})
}

func TestTheClockRecoversFromStallsAndPauses(t *testing.T) {
	for _, length := range []time.Duration{300 * time.Millisecond, 5 * time.Second} {
		for name, interrupt := range map[string]func(r *rig, c *client, on bool){
			"the client stalls": func(_ *rig, c *client, on bool) { c.stalled = on },
			"the server stalls": func(r *rig, _ *client, on bool) { r.stalled = on },
			"the client pauses": func(_ *rig, c *client, on bool) { pause(c.app, on) },
			"the server pauses": func(r *rig, _ *client, on bool) { pause(r.app, on) },
		} {
			t.Run(fmt.Sprint(name, " for ", length), func(t *testing.T) {
				bubble(t, options{}, func(r *rig) {
					c := r.join()
					c.keys.Run = 1
					interrupt(r, c, true)
					r.play(length)
					interrupt(r, c, false)
					r.play(5 * time.Second)
					missing, corrections := r.inputs(c).Missing, c.Stats().Corrections
					r.play(2 * time.Second)
					assert.Equal(r.t, missing, r.inputs(c).Missing)
					assert.Equal(r.t, corrections, c.Stats().Corrections)
					assert.InDelta(r.t, 9, c.Stats().Ahead, 2)
					assert.Equal(r.t, 1, c.Net().Stats().Connections)
					r.settle()
				})
			})
		}
	}
}

func pause(app *schedule.App, on bool) {
	if on {
		app.Pause()
	} else {
		app.Resume()
	}
}

func TestAClientWithAFastClockRunsNoFaster(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		honest, hasty := r.join(), r.join()
		honest.keys.Run, hasty.keys.Run = 1, 1
		r.play(time.Second)
		distance := func() float64 { return x(r.g, r.runner(hasty)) - x(r.g, r.runner(honest)) }
		before := distance()
		r.play(5*time.Second, func() { require.NoError(r.t, hasty.app.Update(3*r.frame)) })
		assert.Greater(r.t, x(r.g, r.runner(honest)), 50.0)
		assert.LessOrEqual(r.t, distance(), before+1e-6)
	})
}

func TestAnInputThatTheGameRefusesIsCountedAndNotPlayed(t *testing.T) {
	bubble(t, options{}, func(r *rig) {
		c := r.join()
		c.keys.Run = 100
		r.play(time.Second)
		assert.Zero(r.t, x(r.g, r.runner(c)))
		assert.Positive(r.t, r.inputs(c).Malformed)
		r.settle()
	})
}

func TestAClientWithAnotherStepIsToldSo(t *testing.T) {
	bubble(t, options{link: &netsync.Link{}}, func(r *rig) {
		c := r.add(schedule.Config{Step: step / 2})
		c.stalled = true
		var err error
		r.play(time.Second, func() {
			if err == nil {
				err = c.app.Update(r.frame)
			}
		})
		assert.ErrorContains(r.t, err, "the same schedule.Config.Step")
	})
}

func TestTheHostPlaysTheSameGameWithNoDelay(t *testing.T) {
	var keys Keys
	bubble(t, options{server: predict.ServerConfig[Keys]{Host: func() Keys { return keys }}}, func(r *rig) {
		places := predict.Draw(r.server, lerp)
		c := r.join()
		host := r.runners[r.server.Host()]
		require.NotEqual(r.t, entity.ID{}, host)
		keys.Run = 1
		r.play(step)
		assert.InDelta(r.t, stride, x(r.g, host), 0.03)

		r.play(step)
		last, _ := places.Get(host)
		r.play(time.Second, func() {
			drawn, _ := places.Get(host)
			require.InDelta(r.t, stride/2, drawn.X-last.X, 0.03, "it is drawn between its ticks")
			last = drawn
		})
		assert.Zero(r.t, r.stats(r.server.Host()).Missing)
		keys = Keys{}
		r.settle()
		assert.Equal(r.t, x(r.g, host), x(c.g, host))
	})
}

func TestNoInputIsLateWhenTheClockStarts(t *testing.T) {
	for delay := time.Duration(0); delay <= 150*time.Millisecond; delay += 10 * time.Millisecond {
		bubble(t, options{link: &netsync.Link{Delay: delay}}, func(r *rig) {
			c := r.join()
			assert.Zero(r.t, r.inputs(c).Late, "after a join at %v", delay)

			var saved bytes.Buffer
			require.NoError(r.t, snapshot.Save(&saved, r.g))
			require.NoError(r.t, snapshot.Load(&saved, r.g))
			r.play(3 * time.Second)
			assert.LessOrEqual(r.t, r.inputs(c).Late, c.Aids().Repeats, "after a load at %v, only copies of inputs from before it", delay)

			r.link.Cut()
			r.play(3 * time.Second)
			assert.Zero(r.t, r.inputs(c).Late, "after a new connection at %v", delay)
			assert.Positive(r.t, r.inputs(c).Ticks)
		})
	}
}

func TestAnInputThatNamesALocalEntityNamesNoneOnBothEnds(t *testing.T) {
	server, client := map[uint64]Keys{}, map[uint64]Keys{}
	bubble(t, options{game: numbering(server, client)}, func(r *rig) {
		c := r.join()
		c.keys = Keys{Run: 1, Target: c.g.SpawnLocal()}
		r.play(time.Second)
		assert.Equal(r.t, Keys{Run: 1}, server[r.g.Tick()-1])
		assert.Equal(r.t, Keys{Run: 1}, client[r.g.Tick()-1])
	})
}

func TestControlsMayReuseTheMemoryOfAnInput(t *testing.T) {
	type Pressed struct{ Keys []int }
	counting := func() func() Pressed {
		keys := []int{0}
		return func() Pressed {
			keys[0]++
			return Pressed{keys}
		}
	}
	synctest.Test(t, func(t *testing.T) {
		played := map[entity.ID]map[uint64]int{}
		game := predict.Game[Pressed]{Step: func(*group.Group) func(*predict.Tick[Pressed]) error {
			return func(t *predict.Tick[Pressed]) error {
				for e, input := range t.Actors() {
					if t.Authority && len(input.Keys) > 0 {
						played[e][t.Number] = input.Keys[0]
					}
				}
				return nil
			}
		}}
		g, replica, link := group.New(), group.New(), &netsync.Link{Delay: 50 * time.Millisecond}
		server := predict.NewServer(g, game, predict.ServerConfig[Pressed]{Host: counting()})
		serverApp, err := schedule.New(g, schedule.Config{Step: step}, server.Plugin())
		require.NoError(t, err)
		defer server.Close()
		client := predict.NewClient(replica, game, link.Dialer(server.Net()), predict.ClientConfig[Pressed]{Input: counting()})
		clientApp, err := schedule.New(replica, schedule.Config{Step: step}, client.Plugin())
		require.NoError(t, err)
		defer client.Close()
		play := func() {
			for range 30 {
				time.Sleep(step)
				synctest.Wait()
				require.NoError(t, serverApp.Update(step))
				require.NoError(t, clientApp.Update(step))
			}
		}
		play()
		host, guest := g.Spawn(predict.Owner{Client: server.Host()}), g.Spawn(predict.Owner{Client: client.Net().ID()})
		played[host], played[guest] = map[uint64]int{}, map[uint64]int{}
		checkpoints, from := snapshot.NewCheckpoints(g, 1), g.Tick()
		require.NoError(t, checkpoints.Take())
		play()
		require.NoError(t, checkpoints.Restore(from))
		play()
		for _, player := range []entity.ID{guest, host} {
			for tick := from + 1; tick < g.Tick(); tick++ {
				require.Equal(t, played[player][tick-1]+1, played[player][tick], "%v in tick %d", player, tick)
			}
		}
	})
}
