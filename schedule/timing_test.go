package schedule_test

import (
	"bytes"
	"runtime/pprof"
	"runtime/trace"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

func TestTimingsCountRunsAndTime(t *testing.T) {
	nap := doing(func(schedule.Time) error { time.Sleep(time.Millisecond); return nil })
	app := newApp(t, schedule.Update.System("nap", nap), schedule.Update.System("rare", idle).If(schedule.Every(2)))
	play(t, app, 4)
	phase := app.Timings().Phases[0]
	assert.Equal(t, "update", phase.Name)
	assert.EqualValues(t, 2, phase.Systems[1].Runs)
	for _, timing := range []schedule.Timing{phase.Timing, phase.Systems[0]} {
		assert.EqualValues(t, 4, timing.Runs)
		assert.GreaterOrEqual(t, min(timing.Last, timing.Mean, timing.Max), time.Millisecond)
	}
}

func TestProfilesAndTracesNameTheSystem(t *testing.T) {
	var profile, recorded bytes.Buffer
	app := compose(t, schedule.Config{ProfileLabels: true}, plugin(schedule.Update.System("look-at-me", doing(func(schedule.Time) error {
		return pprof.Lookup("goroutine").WriteTo(&profile, 1)
	}))))
	require.NoError(t, trace.Start(&recorded))
	play(t, app, 1)
	trace.Stop()
	assert.Contains(t, profile.String(), `{"phase":"update", "system":"look-at-me"}`)
	assert.True(t, bytes.Contains(recorded.Bytes(), []byte("look-at-me")))

	profile.Reset()
	require.NoError(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
	assert.NotContains(t, profile.String(), "look-at-me")
}

func TestTheDrawingEscapesNames(t *testing.T) {
	assert.Contains(t, newApp(t, schedule.Update.System(`say "<hi>"`, idle)).Plan().Mermaid(), `s0["say #34;#60;hi#62;#34;"]`)
}

func TestARareSystemIsTimedByItsRuns(t *testing.T) {
	nap := doing(func(schedule.Time) error { time.Sleep(2 * time.Millisecond); return nil })
	rarely := func(*schedule.Setup) func(schedule.Time) bool {
		return func(now schedule.Time) bool { return now.Tick%100 == 37 }
	}
	app := newApp(t, schedule.Update.System("nap", nap).If(rarely))
	play(t, app, 200)
	phase := app.Timings().Phases[0]
	assert.EqualValues(t, 2, phase.Systems[0].Runs)
	assert.GreaterOrEqual(t, min(phase.Systems[0].Last, phase.Systems[0].Mean, phase.Max), 2*time.Millisecond)
}

func TestThePlanSaysWhatCommandsHaveChanged(t *testing.T) {
	app := newApp(t, schedule.Update.System("churn", func(s *schedule.Setup) schedule.Func {
		commands, boss := s.ReservingCommands(), tags.Named(s.Group, "boss")
		return func(schedule.Time) error {
			e := commands.Reserve(Position{})
			group.QueueRemove[Frozen](commands, e)
			commands.Tag(e, boss)
			commands.Despawn(e)
			return nil
		}
	}))
	assert.Empty(t, app.Plan().Phases[0].Systems[0].Queues)
	play(t, app, 2)
	assert.Equal(t, []string{"despawns", "schedule_test.Frozen", "schedule_test.Position", "spawns", "tag boss"},
		app.Plan().Phases[0].Systems[0].Queues)
}
