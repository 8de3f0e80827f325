package schedule_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

var failing = doing(func(schedule.Time) error { return errBoom })

func TestAPanicInAConditionOrAHandlerIsTheSystemsFailure(t *testing.T) {
	var d diary
	var blamed []string
	config := schedule.Config{OnError: func(failure *schedule.Error) error {
		assert.ErrorIs(t, failure, errBoom)
		blamed = append(blamed, failure.System)
		return nil
	}}
	game := plugin(
		schedule.Update.System("gated", idle).If(schedule.When(func(Score) bool { panic(errBoom) })),
		schedule.Update.System("caller", func(s *schedule.Setup) schedule.Func {
			call := schedule.Caller[Ping, int](s)
			return func(schedule.Time) error { _, err := call(Ping{}); return err }
		}),
		d.system(schedule.Update, "sound"))
	game.Handlers = []schedule.Handler{schedule.Handle(func(s *schedule.Setup) func(Ping) (int, error) {
		commands := s.Commands()
		return func(Ping) (int, error) { commands.Spawn(); panic(errBoom) }
	})}
	app := compose(t, config, game)
	play(t, app, 2)
	assert.Equal(t, []string{"gated", "caller", "gated", "caller"}, blamed)
	assert.Equal(t, []string{"sound", "sound"}, d.take())
	assert.Zero(t, app.Group().Len())
}

func TestAnErrorHandlerThatPanicsLosesNoOtherFailure(t *testing.T) {
	for name, phase := range map[string]schedule.Phase{"Update": schedule.Startup, "Close": schedule.Shutdown, "Reset": schedule.Shutdown} {
		var blamed []string
		app := compose(t, schedule.Config{OnError: func(failure *schedule.Error) error {
			blamed = append(blamed, failure.System)
			if len(blamed) == 1 {
				panic(failure)
			}
			return nil
		}}, plugin(phase.System("first", failing), phase.System("second", failing)))
		switch name {
		case "Update":
			assert.Panics(t, func() { _ = app.Update(step) })
			play(t, app, 1)
		case "Close":
			play(t, app, 1)
			assert.Panics(t, func() { _ = app.Close() })
			assert.NoError(t, app.Close())
		case "Reset":
			play(t, app, 3)
			assert.Panics(t, func() { _ = app.Reset() })
			play(t, app, 1)
			assert.EqualValues(t, 1, app.Group().Tick())
		}
		assert.Equal(t, []string{"first", "second"}, blamed, name)
	}
}

func TestAShutdownThatFailsAfterFinishBetweenFramesIsNotTakenForTheEnd(t *testing.T) {
	app := newApp(t, schedule.Shutdown.System("save", failing))
	play(t, app, 1)
	app.Finish()
	err := app.Update(step)
	assert.ErrorIs(t, err, errBoom)
	assert.NotErrorIs(t, err, schedule.ErrFinished, "a loop that ends there would lose the failure")
	assert.ErrorIs(t, app.Update(step), schedule.ErrFinished)
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestARecordingsWriterThatPanicsEndsOnlyTheRecording(t *testing.T) {
	var d diary
	app := compose(t, schedule.Config{}, bustle(nil), plugin(d.system(schedule.PostUpdate, "last")))
	broken := false
	stop, err := app.Record(writerFunc(func(p []byte) (int, error) {
		if broken {
			panic(errBoom)
		}
		return len(p), nil
	}))
	require.NoError(t, err)
	play(t, app, 1)
	broken = true
	var failure *schedule.Error
	require.ErrorAs(t, app.Update(step), &failure)
	assert.Equal(t, "recorder", failure.System)
	assert.ErrorIs(t, stop(), errBoom)
	play(t, app, 1)
	assert.Len(t, d.take(), 3)
}

func TestAWatcherThatPanicsWhileATickIsUndoneIsReportedWithItsCause(t *testing.T) {
	var blamed []string
	app := compose(t, schedule.Config{Transactional: true, OnError: func(failure *schedule.Error) error {
		assert.True(t, failure.RolledBack)
		blamed = append(blamed, failure.System)
		return nil
	}}, plugin(
		schedule.Update.System("spawn", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error { g.Spawn(); return nil })),
		failingOnceAt(0)))
	app.Group().OnDespawn(func(entity.ID) { panic("undone") })
	play(t, app, 2)
	assert.Equal(t, []string{"fail", "transaction"}, blamed)
	assert.Equal(t, 1, app.Group().Len())
}

func TestResetIsWholeThoughAWatcherPanics(t *testing.T) {
	app := compose(t, schedule.Config{}, bustle(nil))
	play(t, app, 5)
	want := hash(t, app)
	app.Group().SpawnLocal()
	stop := app.Group().OnDespawn(func(entity.ID) { panic(errBoom) })
	require.ErrorIs(t, app.Reset(), errBoom)
	stop()
	assert.Zero(t, app.Group().Len())
	play(t, app, 5)
	assert.Equal(t, want, hash(t, app))
}

func TestAWatcherCannotDriveTheApp(t *testing.T) {
	app := newApp(t)
	for name, call := range map[string]func() error{
		"Update":  func() error { return app.Update(step) },
		"RunTick": app.RunTick,
		"Close":   app.Close,
		"Reset":   app.Reset,
		"Record":  func() error { _, err := app.Record(io.Discard); return err },
		"Replay":  func() error { return app.Replay(new(bytes.Buffer), 0) },
	} {
		stop := app.Group().OnSpawn(func(entity.ID) { _ = call() })
		assert.Contains(t, panicOf(func() { app.Group().Spawn() }), "a watcher cannot call App."+name)
		stop()
	}
	play(t, app, 1)
}

func TestResetIsRefusedWhileAResourceIsLent(t *testing.T) {
	app := newApp(t)
	assert.Contains(t, panicOf(func() {
		resources.Lend(app.Group(), func(*Score) { _ = app.Reset() })
	}), "is lent")
	assert.False(t, app.Finished())
}

func panicOf(do func()) (cause any) {
	defer func() { cause = recover() }()
	do()
	return ""
}

func TestAReplacementThatFailsLeavesTheLifecycleAsItWas(t *testing.T) {
	type Texture struct{ N int }
	inits := 0
	game := plugin(schedule.Update.System("each", func(s *schedule.Setup) schedule.Func {
		return schedule.Each(s, join.New1[Health], schedule.Lifecycle[join.Row1[Health]]{
			Init: func(entity.ID, join.Row1[Health]) error { inits++; return nil },
		})
	}))
	game.World, game.Types = "ui", transient[Texture]("texture")
	app := compose(t, schedule.Config{}, game)
	app.Group().Spawn(Health{})
	play(t, app, 1)
	require.ErrorIs(t, app.Replace("each", func(s *schedule.Setup) schedule.Func {
		schedule.Each(s, join.New1[Texture], schedule.Lifecycle[join.Row1[Texture]]{})
		panic(errors.New("half set up"))
	}), schedule.ErrInvalid)
	transfer(t, app.Group(), app.Group())
	play(t, app, 1)
	assert.Equal(t, 1, inits)
}
