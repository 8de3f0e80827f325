package schedule_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/schedule"
)

func TestFailuresReachOneHandlerInTheOrderOfThePlan(t *testing.T) {
	var failures []*schedule.Error
	app := compose(t, schedule.Config{Workers: 4, OnError: func(e *schedule.Error) error { failures = append(failures, e); return nil }},
		plugin(schedule.Update.System("fails", slow(doing(func(schedule.Time) error { return errBoom }))),
			schedule.Update.System("panics", slow(doing(func(schedule.Time) error { panic("oh no") })))))
	play(t, app, 3)
	require.Len(t, failures, 6)
	assert.Equal(t, &schedule.Error{System: "fails", Phase: "update", Tick: 2, Err: errBoom}, failures[4])
	assert.EqualError(t, failures[5], `schedule: system "panics" in phase "update" at tick 2: panic: oh no`)
	assert.Contains(t, string(failures[5].Stack), "errors_test.go")
}

func TestAFailedSystemsQueuesAreDroppedAndTheTickEnds(t *testing.T) {
	app := newApp(t, schedule.Update.System("fails", func(s *schedule.Setup) schedule.Func {
		run := pinger(s)
		return func(now schedule.Time) error { return errors.Join(run(now), errBoom) }
	}), schedule.PostUpdate.System("sound", pinger))
	var failure *schedule.Error
	require.ErrorAs(t, app.Update(3*step), &failure)
	assert.False(t, failure.RolledBack)
	assert.EqualValues(t, 1, app.Group().Tick())
	assert.Equal(t, 1, app.Group().Len())
	assert.Len(t, events.Read[Ping](app.Group()), 1)
}

func TestChangingStructureWithoutCommandsIsReported(t *testing.T) {
	app := newApp(t, schedule.Update.System("rash", func(s *schedule.Setup) schedule.Func {
		return func(schedule.Time) error { s.Group.Spawn(); return nil }
	}))
	err := app.RunTick()
	require.ErrorIs(t, err, schedule.ErrUndeclared)
	assert.Regexp(t, `"rash".*Setup.Commands`, err.Error())
}

func TestAWatchersPanicLosesNoCommand(t *testing.T) {
	app := newApp(t, schedule.Update.System("spawn", spawner))
	app.Group().OnSpawn(func(entity.ID) { panic(errBoom) })
	require.ErrorIs(t, app.RunTick(), errBoom)
	assert.Equal(t, 2, app.Group().Len())
}

func TestMisuseFromASystemNamesTheFix(t *testing.T) {
	for want, misuse := range map[string]func(*schedule.Setup){
		"before returning its Func": func(s *schedule.Setup) { s.Commands() },
		"between frames":            func(s *schedule.Setup) { _ = s.App().RunTick() },
	} {
		app := newApp(t, schedule.Update.System("a", func(s *schedule.Setup) schedule.Func {
			return func(schedule.Time) error { misuse(s); return nil }
		}))
		assert.ErrorContains(t, app.RunTick(), want)
	}
}

func TestReplaceIsRefusedToASystemWithoutTheWholeGroup(t *testing.T) {
	app := newApp(t, schedule.Update.System("idle", idle), schedule.Update.System("meddle", func(s *schedule.Setup) schedule.Func {
		return func(schedule.Time) error { return s.App().Replace("idle", idle) }
	}))
	err := app.RunTick()
	require.ErrorIs(t, err, schedule.ErrInvalid)
	assert.ErrorContains(t, err, "TakeGroup")
}
