package schedule_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

var (
	inMenu = schedule.BelongsTo[Mode]{State: Menu}
	inPlay = schedule.BelongsTo[Mode]{State: Playing}
)

// staged is a transactional game whose diary has its changes of state.
type staged struct {
	*schedule.App
	diary
	t        *testing.T
	next     func(*schedule.State[Mode]) // called in the next tick
	failNext bool
}

func newStaged(t *testing.T, states schedule.Plugin, more ...schedule.Plugin) *staged {
	g := &staged{t: t}
	systems := plugin(
		g.system(schedule.OnEnter(Menu), "+menu"), g.system(schedule.OnExit(Menu), "-menu"),
		g.system(schedule.OnEnter(Playing), "+playing"), g.system(schedule.OnExit(Playing), "-playing"),
		schedule.PreUpdate.System("ask", func(s *schedule.Setup) schedule.Func {
			mode := schedule.StateOf[Mode](s)
			return func(schedule.Time) error {
				if ask := g.next; ask != nil {
					g.next = nil
					ask(mode)
				}
				return nil
			}
		}),
		schedule.PostUpdate.System("fail", doing(func(schedule.Time) error {
			if !g.failNext {
				return nil
			}
			g.failNext = false
			return errBoom
		})))
	config := schedule.Config{Transactional: true, OnError: func(failure *schedule.Error) error {
		if failure.System == "fail" {
			return nil
		}
		return failure
	}}
	g.App = compose(t, config, append([]schedule.Plugin{states, systems}, more...)...)
	return g
}

func (g *staged) goTo(next Mode) {
	g.next = func(mode *schedule.State[Mode]) { mode.Set(next) }
	play(g.t, g.App, 2)
}

func TestARestartLeavesAndEntersThePresentState(t *testing.T) {
	for name, states := range map[string]schedule.Plugin{"shared": schedule.Scenes("mode", Menu), "local": schedule.LocalScenes("mode", Menu)} {
		g := newStaged(t, states)
		g.goTo(Playing)
		enemy := g.Group().Spawn(inPlay)
		g.next = (*schedule.State[Mode]).Restart
		play(t, g.App, 1)
		g.failNext = true
		play(t, g.App, 1)
		assert.True(t, g.Group().Alive(enemy), "%s: the restart was undone", name)
		g.take()
		play(t, g.App, 3)
		assert.Equal(t, []string{"-playing", "+playing"}, g.take(), name)
		assert.False(t, g.Group().Alive(enemy), name)

		g.next = func(mode *schedule.State[Mode]) { mode.Restart(); mode.Set(Playing) }
		play(t, g.App, 2)
		assert.Empty(t, g.take(), "%s: the last request wins", name)
		require.NoError(t, g.Reset())
		play(t, g.App, 1)
		assert.Equal(t, []string{"+menu"}, g.take(), name)
	}
}

func TestARestartThatIsAskedForIsSaved(t *testing.T) {
	g, loaded := newStaged(t, schedule.Scenes("mode", Menu)), newStaged(t, schedule.Scenes("mode", Menu))
	g.Group().Spawn(inMenu)
	g.next = (*schedule.State[Mode]).Restart
	play(t, g.App, 1)
	transfer(t, g.Group(), loaded.Group())
	play(t, g.App, 1)
	play(t, loaded.App, 1)
	assert.Equal(t, []string{"-menu", "+menu"}, loaded.take())
	assert.Zero(t, loaded.Group().Len())
	assert.Equal(t, hash(t, g.App), hash(t, loaded.App))
}

func TestScenesOpenASaveOfStates(t *testing.T) {
	old, g := newStaged(t, schedule.States("mode", Menu)), newStaged(t, schedule.Scenes("mode", Menu))
	old.goTo(Playing)
	transfer(t, old.Group(), g.Group())
	g.next = (*schedule.State[Mode]).Restart
	play(t, g.App, 2)
	assert.Equal(t, []string{"-playing", "+playing"}, g.take())

	old.next = (*schedule.State[Mode]).Restart
	assert.ErrorContains(t, old.RunTick(), "schedule.Scenes")
}

func TestEntitiesGoWithTheirStateBetweenItsExitAndTheNextEntry(t *testing.T) {
	var sizes []int
	count := schedule.Exclusive(func(g *group.Group, _ schedule.Time) error { sizes = append(sizes, g.Len()); return nil })
	counting := schedule.Plugin{Name: "counting", Systems: []schedule.System{
		schedule.OnExit(Menu).System("before", count), schedule.OnEnter(Playing).System("after", count),
	}}
	declared := schedule.States("mode", Menu)
	declared.Types = append(declared.Types, member.Define[schedule.BelongsTo[Mode]]("belongs"))
	for _, states := range []schedule.Plugin{schedule.Scenes("mode", Menu), declared} {
		sizes = nil
		app := newStaged(t, states, counting)
		g := app.Group()
		panel := g.Spawn(inMenu)
		button := g.SpawnLocal(group.ChildOf{Parent: panel}, inMenu)
		g.SpawnLocal(group.ChildOf{Parent: button})
		tags.Disabled(g).Add(panel)
		g.Spawn(inPlay)
		g.Spawn(Health{})
		app.goTo(Playing)
		assert.Equal(t, []int{5, 2}, sizes)
	}
}

func TestLocalEntitiesGoWhenARestoreOrALoadEndsTheirState(t *testing.T) {
	app := newStaged(t, schedule.Scenes("mode", Menu))
	g := app.Group()
	play(t, app.App, 1)
	boss := g.Spawn(inPlay)
	var file bytes.Buffer
	checkpoints := snapshot.NewCheckpoints(g, 1)
	require.NoError(t, checkpoints.Take())
	require.NoError(t, snapshot.Save(&file, g))
	for _, goBack := range []func() error{
		func() error { return checkpoints.Restore(1) },
		func() error { return snapshot.Load(&file, g) },
	} {
		app.goTo(Playing)
		healthBar := g.SpawnLocal(inPlay)
		app.take()
		require.NoError(t, goBack())
		play(t, app.App, 1)
		assert.False(t, g.Alive(healthBar))
		assert.True(t, g.Alive(boss), "the state that was put back stays exact")
		assert.Empty(t, app.take())
	}
}

func TestAWatcherThatPanicsDoesNotStopAChangeOfState(t *testing.T) {
	var d diary
	app := compose(t, schedule.Config{}, schedule.Scenes("mode", Menu), plugin(
		d.system(schedule.OnEnter(Playing), "+playing"),
		schedule.Update.System("start", func(s *schedule.Setup) schedule.Func {
			mode := schedule.StateOf[Mode](s)
			return func(schedule.Time) error { mode.Set(Playing); return nil }
		})))
	app.Group().SpawnN(3, inMenu)
	app.Group().OnDespawn(func(entity.ID) { panic(errBoom) })
	require.NoError(t, app.RunTick())
	require.ErrorIs(t, app.RunTick(), errBoom)
	assert.Zero(t, app.Group().Len())
	assert.Equal(t, []string{"+playing"}, d.take())
}

// gun notes the pings that it reads while the game is playing.
func gun(phase schedule.Phase, fired *[]int) schedule.Plugin {
	return schedule.Plugin{Name: "gun", Systems: []schedule.System{
		phase.System("fire", func(s *schedule.Setup) schedule.Func {
			clicks := schedule.NewFreshReader[Ping](s)
			return func(schedule.Time) error {
				for _, click := range clicks.Consume() {
					*fired = append(*fired, click.N)
				}
				return nil
			}
		}).If(schedule.InState(Playing)),
		schedule.OnEnter(Playing).System("salute", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
			events.Send(g, Ping{2})
			return nil
		})),
	}}
}

func TestAFreshReaderSkipsWhatWasSentWhileItWasHeldBack(t *testing.T) {
	for _, phase := range []schedule.Phase{schedule.Update, schedule.FrameEnd} {
		var fired []int
		app := newStaged(t, schedule.States("mode", Menu), gun(phase, &fired))
		play(t, app.App, 1)
		events.Send(app.Group(), Ping{0})
		app.next = func(mode *schedule.State[Mode]) { mode.Set(Playing) }
		play(t, app.App, 1)
		events.Send(app.Group(), Ping{1})
		play(t, app.App, 1)
		events.Send(app.Group(), Ping{3})
		require.NoError(t, app.Update(0))
		play(t, app.App, 1)
		assert.Equal(t, []int{2, 3}, fired, phase.String())
	}
}

func TestAFreshReaderSkipsTheSameInATickThatIsPlayedAgain(t *testing.T) {
	var fired []int
	app := newStaged(t, schedule.States("mode", Menu), gun(schedule.Update, &fired))
	app.next = func(mode *schedule.State[Mode]) { mode.Set(Playing) }
	play(t, app.App, 1)
	events.Send(app.Group(), Ping{1})
	checkpoints := snapshot.NewCheckpoints(app.Group(), 1)
	require.NoError(t, checkpoints.Take())
	app.failNext = true
	play(t, app.App, 3)
	require.NoError(t, checkpoints.Restore(1))
	play(t, app.App, 1)
	assert.Equal(t, []int{2, 2, 2}, fired)
}
