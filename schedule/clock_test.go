package schedule_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

func TestAFixedStepSystemReadsEachEventOnce(t *testing.T) {
	var inTicks, inFrames []Ping
	collect := func(into *[]Ping) func(*schedule.Setup) schedule.Func {
		return func(s *schedule.Setup) schedule.Func {
			pings := schedule.NewReader[Ping](s)
			return func(schedule.Time) error { *into = append(*into, pings.Consume()...); return nil }
		}
	}
	sent := 0
	send := func(s *schedule.Setup) schedule.Func {
		pings := schedule.NewWriter[Ping](s)
		return func(schedule.Time) error { sent++; pings.Send(Ping{sent}); return nil }
	}
	app := newApp(t, schedule.FrameStart.System("input", send), schedule.Update.System("ticks", collect(&inTicks)),
		schedule.FrameEnd.System("frames", collect(&inFrames)))
	for _, steps := range []time.Duration{0, 0, 0, 3} {
		require.NoError(t, app.Update(steps*step))
	}
	assert.EqualValues(t, 3, app.Group().Tick())
	assert.Equal(t, []Ping{{1}, {2}, {3}, {4}}, inTicks)
	assert.Equal(t, inTicks, inFrames)
}

func TestTheClockAccumulatesAndBoundsCatchingUp(t *testing.T) {
	var tick, frame schedule.Time
	app := compose(t, schedule.Config{MaxSteps: 3}, plugin(
		schedule.Update.System("tick", doing(func(now schedule.Time) error { tick = now; return nil })),
		schedule.FrameEnd.System("draw", doing(func(now schedule.Time) error { frame = now; return nil }))))
	for _, want := range []schedule.Time{
		{Delta: step / 2, Tick: 0, Alpha: 0.5},
		{Delta: step * 3 / 4, Tick: 1, Alpha: 0.25},
		{Delta: 100 * step, Tick: 4, Alpha: 0.25},
		{Delta: 0, Tick: 4, Alpha: 0.25},
	} {
		require.NoError(t, app.Update(want.Delta))
		assert.Equal(t, want, frame)
	}
	assert.Equal(t, schedule.Time{Tick: 3, Delta: step}, tick)
	assert.EqualValues(t, 97, app.Timings().DroppedTicks)

	app.SetTimeScale(1e300)
	require.NoError(t, app.Update(math.MaxInt64))
	assert.EqualValues(t, 7, app.Group().Tick())
}

func TestAPausedGameHasFramesAndNoTicks(t *testing.T) {
	var d diary
	app := newApp(t, d.system(schedule.Update, "tick"), d.system(schedule.FrameEnd, "frame"))
	app.Pause()
	play(t, app, 2)
	assert.Equal(t, []string{"frame", "frame"}, d.take())
	app.StepOnce()
	play(t, app, 2)
	assert.Equal(t, []string{"tick", "frame", "frame"}, d.take())
	assert.True(t, app.Paused())
	app.Resume()
	play(t, app, 1)
	assert.Equal(t, []string{"tick", "frame"}, d.take())
}

func TestPausingInATickStopsTheFramesOtherTicks(t *testing.T) {
	app := newApp(t, schedule.Update.System("pause", func(s *schedule.Setup) schedule.Func {
		return func(schedule.Time) error { s.App().Pause(); return nil }
	}))
	require.NoError(t, app.Update(5*step))
	assert.EqualValues(t, 1, app.Group().Tick())
}

func TestTheTimeScaleChangesHowOftenTicksCome(t *testing.T) {
	app := newApp(t)
	app.SetTimeScale(0.5)
	play(t, app, 10)
	assert.EqualValues(t, 5, app.Group().Tick())
	app.SetTimeScale(3)
	play(t, app, 2)
	assert.EqualValues(t, 11, app.Group().Tick())
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		assert.Panics(t, func() { app.SetTimeScale(bad) })
	}
	assert.Panics(t, func() { _ = app.Update(-1) })
}

func TestRunThatIsFinishedBetweenFramesSucceeds(t *testing.T) {
	var d diary
	app := compose(t, schedule.Config{Frame: time.Millisecond}, plugin(d.system(schedule.Shutdown, "stop")))
	require.NoError(t, app.Update(step))
	app.Finish()
	require.NoError(t, app.Run(t.Context()))
	assert.Equal(t, []string{"stop"}, d.take())
}

func TestRunEndsAndShutsDown(t *testing.T) {
	for _, want := range []error{nil, context.Canceled, errBoom} {
		var d diary
		ctx, cancel := context.WithCancel(t.Context())
		app := compose(t, schedule.Config{Frame: time.Millisecond}, plugin(d.system(schedule.Shutdown, "stop"),
			schedule.Update.System("end", func(s *schedule.Setup) schedule.Func {
				return func(schedule.Time) error {
					switch {
					case want == nil:
						s.App().Finish()
					case errors.Is(want, context.Canceled):
						cancel()
					default:
						return want
					}
					return nil
				}
			})))
		require.ErrorIs(t, app.Run(ctx), want)
		cancel()
		assert.True(t, app.Finished())
		assert.ErrorIs(t, app.Update(step), schedule.ErrFinished)
		assert.Equal(t, []string{"stop"}, d.take())
	}
}

func TestRunThatIsLateBeginsNoFrameOnceItsContextHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 30 {
			ctx, cancel := context.WithCancel(t.Context())
			frames := 0
			overrun := schedule.Exclusive(func(*group.Group, schedule.Time) error {
				frames++
				time.Sleep(2 * time.Millisecond) // so the next frame is due
				cancel()
				return nil
			})
			app := compose(t, schedule.Config{Frame: time.Millisecond}, plugin(schedule.FrameEnd.System("overrun", overrun)))
			require.ErrorIs(t, app.Run(ctx), context.Canceled)
			assert.Equal(t, 1, frames)
		}
	})
}

func TestResetPlaysTheSameGameAgain(t *testing.T) {
	cursor := schedule.Exclusive(func(g *group.Group, _ schedule.Time) error { g.SpawnLocal(); return nil })
	app := compose(t, schedule.Config{Seed: 7}, bustle(nil), plugin(schedule.Startup.System("cursor", cursor)))
	play(t, app, 15)
	want, size := hash(t, app), app.Group().Len()
	app.Pause()
	require.NoError(t, app.Reset())
	assert.Zero(t, app.Group().Len())
	play(t, app, 15)
	assert.Equal(t, want, hash(t, app))
	assert.Equal(t, size, app.Group().Len())
}

func TestConditionsHoldSystemsBack(t *testing.T) {
	var d diary
	won := schedule.When(func(s Score) bool { return s.Total > 0 })
	app := newApp(t, d.system(schedule.Update, "third").If(schedule.Every(3)),
		d.system(schedule.Update, "won").If(won, schedule.Not(schedule.Every(2))))
	play(t, app, 4)
	assert.Equal(t, []string{"third", "third"}, d.take())
	resources.Insert(app.Group(), Score{1})
	play(t, app, 2)
	assert.Equal(t, []string{"won"}, d.take())
}

func TestStatesChangeBetweenTicksAndAreSaved(t *testing.T) {
	var d diary
	game := func() *schedule.App {
		return compose(t, schedule.Config{}, schedule.States("mode", Menu), plugin(
			d.system(schedule.OnEnter(Menu), "+menu"), d.system(schedule.OnExit(Menu), "-menu"),
			d.system(schedule.OnEnter(Playing), "+playing"), d.system(schedule.OnExit(Playing), "-playing"),
			schedule.PreUpdate.System("start", func(s *schedule.Setup) schedule.Func {
				mode := schedule.StateOf[Mode](s)
				return func(schedule.Time) error { mode.Set(Playing); return nil }
			}),
			d.system(schedule.Update, "menu").If(schedule.InState(Menu)),
			d.system(schedule.Update, "playing").If(schedule.InState(Playing))))
	}
	app, loaded := game(), game()
	play(t, app, 1)
	assert.Equal(t, []string{"+menu", "menu"}, d.take())
	transfer(t, app.Group(), loaded.Group())
	for _, a := range []*schedule.App{app, loaded} {
		play(t, a, 2)
		assert.Equal(t, []string{"-menu", "+playing", "playing", "playing"}, d.take())
	}
}

func TestRandomSourcesDifferBySystemTickAndFrame(t *testing.T) {
	seen := map[uint64]bool{}
	draw := func(s *schedule.Setup) schedule.Func {
		s.TakeGroup()
		first, second := s.Random(), s.Random()
		return func(schedule.Time) error { seen[first.Uint64()], seen[second.Uint64()] = true, true; return nil }
	}
	app := newApp(t, schedule.Update.System("a", draw), schedule.Update.System("b", draw), schedule.FrameEnd.System("c", draw))
	for range 20 {
		require.NoError(t, app.Update(step/2))
	}
	assert.Len(t, seen, 2*(10+10+20))
}
