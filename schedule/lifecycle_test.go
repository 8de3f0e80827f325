package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type body = join.Row2[Health, join.Maybe[Velocity]]

// following notes the lifecycle of healthy entities that are awake and not frozen.
func (d *diary) following(s *schedule.Setup) schedule.Func {
	points := func(row body) *int { health, _ := row.Get(); return &health.Points }
	return schedule.Each(s, join.New2[Health, join.Maybe[Velocity]], schedule.Lifecycle[body]{
		Init:  func(_ entity.ID, row body) error { d.note("init %d", *points(row)); return nil },
		Frame: func(_ entity.ID, row body, _ schedule.Time) error { *points(row)++; d.note("frame"); return nil },
		Done:  func(_ entity.ID, row body) error { d.note("done %d", *points(row)); return nil },
	}, join.With[Position](), join.Without[Frozen](), join.Untagged(tags.Named(s.Group, "asleep")),
		join.Where(func(p Position) bool { return p.X >= 0 }))
}

func TestDoneComesOnceHoweverAMatchEnds(t *testing.T) {
	for name, end := range map[string]func(*schedule.App, *group.Group, entity.ID){
		"despawn":        func(_ *schedule.App, g *group.Group, e entity.ID) { g.Despawn(e) },
		"batch despawn":  func(_ *schedule.App, g *group.Group, _ entity.ID) { join.Despawn(join.New1[Health](g)) },
		"lose element":   func(_ *schedule.App, g *group.Group, e entity.ID) { group.Remove[Health](g, e) },
		"lose filter":    func(_ *schedule.App, g *group.Group, e entity.ID) { group.Remove[Position](g, e) },
		"gain component": func(_ *schedule.App, g *group.Group, e entity.ID) { group.Set(g, e, Frozen{}) },
		"gain tag":       func(_ *schedule.App, g *group.Group, e entity.ID) { tags.Named(g, "asleep").Add(e) },
		"change value":   func(_ *schedule.App, g *group.Group, e entity.ID) { group.Mut[Position](g, e).X = -1 },
		"finish":         func(*schedule.App, *group.Group, entity.ID) {},
		"replace":        func(app *schedule.App, _ *group.Group, _ entity.ID) { require.NoError(t, app.Replace("follow", idle)) },
	} {
		for _, spawn := range []func(*group.Group, ...any) entity.ID{(*group.Group).Spawn, (*group.Group).SpawnLocal} {
			t.Run(name, func(t *testing.T) {
				var d diary
				app := newApp(t, schedule.Update.System("follow", d.following))
				g := app.Group()
				e := spawn(g, Health{10}, Position{}, Velocity{})
				play(t, app, 1)
				group.Remove[Velocity](g, e) // optional, so the match goes on
				play(t, app, 1)
				if end(app, g, e); name != "finish" {
					play(t, app, 2)
					require.Contains(t, d.lines, "done 12")
				}
				require.NoError(t, app.Close())
				assert.Equal(t, []string{"init 10", "frame", "frame", "done 12"}, d.take())
			})
		}
	}
}

func TestAnEntityThatMatchesAgainBeginsAgain(t *testing.T) {
	var d diary
	app := newApp(t, schedule.Update.System("follow", d.following))
	g := app.Group()
	e := g.Spawn(Health{}, Position{})
	g.Despawn(g.Spawn(Health{}, Position{})) // never begun, so never done
	play(t, app, 1)
	group.Set(g, e, Frozen{})
	group.Remove[Frozen](g, e)
	play(t, app, 1)
	g.Despawn(e)
	assert.Equal(t, []string{"init 0", "frame", "done 1", "init 1", "frame", "done 2"}, d.take())
}

func TestAnEntityDespawnedInItsFirstPhaseIsDone(t *testing.T) {
	var d diary
	var e entity.ID
	app := newApp(t, schedule.Update.System("kill", func(s *schedule.Setup) schedule.Func {
		commands := s.Commands()
		return func(schedule.Time) error { commands.Despawn(e); return nil }
	}), schedule.Update.System("follow", d.following))
	e = app.Group().Spawn(Health{}, Position{})
	play(t, app, 2)
	assert.Equal(t, []string{"init 0", "frame", "done 1"}, d.take())
}

func TestLoadsRestoresAndReplacementsCallNeitherInitNorDone(t *testing.T) {
	var d diary
	app := newApp(t, schedule.Update.System("follow", d.following))
	g := app.Group()
	e := g.Spawn(Health{}, Position{})
	play(t, app, 1)
	transfer(t, g, g)
	require.NoError(t, app.Replace("follow", d.following))
	checkpoints := snapshot.NewCheckpoints(g, 1)
	require.NoError(t, checkpoints.Take())
	assert.Equal(t, []string{"init 0", "frame"}, d.take())

	g.Spawn(Health{50}, Position{})
	play(t, app, 1)
	g.Despawn(e)
	assert.Equal(t, []string{"frame", "init 50", "frame", "done 2"}, d.take())
	require.NoError(t, checkpoints.Restore(1))
	g.Despawn(e)
	assert.Equal(t, []string{"done 1"}, d.take())
}

func TestAFailedInitIsTriedAgainAndAFailedDoneIsReported(t *testing.T) {
	inits := 0
	app := newApp(t, schedule.Update.System("follow", func(s *schedule.Setup) schedule.Func {
		return schedule.Each(s, join.New1[Health], schedule.Lifecycle[join.Row1[Health]]{
			Init: func(entity.ID, join.Row1[Health]) error {
				if inits++; inits == 1 {
					return errBoom
				}
				return nil
			},
			Done: func(entity.ID, join.Row1[Health]) error { panic("no goodbye") },
		})
	}))
	e := app.Group().Spawn(Health{})
	require.ErrorContains(t, app.RunTick(), "entity 0v1: boom")
	play(t, app, 2)
	assert.Equal(t, 2, inits)
	assert.True(t, app.Group().Despawn(e))
	assert.ErrorContains(t, app.Update(0), "no goodbye")
}

func TestWhatDoneQueuesBetweenFramesIsInTheNextSave(t *testing.T) {
	app, loaded := newApp(t, schedule.Update.System("age", aging)), newApp(t, schedule.Update.System("age", aging))
	e := app.Group().Spawn(Health{100})
	play(t, app, 1)
	app.Group().Despawn(e)
	assert.Equal(t, 1, join.New1[Position](app.Group()).Count())
	transfer(t, app.Group(), loaded.Group())
	play(t, app, 1)
	play(t, loaded, 1)
	assert.Equal(t, hash(t, app), hash(t, loaded))
}

func TestWhatDoneQueuesAsATickEndsBelongsToThatTick(t *testing.T) {
	for name, test := range map[string]struct {
		failsAt uint64
		want    int
	}{"committed": {9, 1}, "undone": {1, 0}} {
		t.Run(name, func(t *testing.T) {
			app := compose(t, playOn, plugin(schedule.Update.System("age", aging), failingOnceAt(test.failsAt)))
			g := app.Group()
			e := g.Spawn(Health{100}, Velocity{})
			play(t, app, 1)
			stop := group.OnSet(g, func(e entity.ID, _ Velocity) { g.Despawn(e) })
			group.Mut[Velocity](g, e).X++ // reported by the group's Step
			play(t, app, 1)
			stop()
			graves := join.New1[Position](g)
			assert.Equal(t, test.want, graves.Count())
			play(t, app, 1)
			assert.Equal(t, test.want, graves.Count())
		})
	}
}

func TestAReplacementThatNoLongerMatchesEndsWithTheOldDone(t *testing.T) {
	var d diary
	app := newApp(t, schedule.Update.System("follow", d.following))
	app.Group().Spawn(Health{10}, Position{})
	app.Group().Spawn(Health{20}, Position{}, Velocity{})
	play(t, app, 1)
	d.take()
	require.NoError(t, app.Replace("follow", func(s *schedule.Setup) schedule.Func {
		return schedule.Each(s, join.New1[Velocity], schedule.Lifecycle[join.Row1[Velocity]]{
			Done: func(entity.ID, join.Row1[Velocity]) error { d.note("new done"); return nil },
		})
	}))
	play(t, app, 1)
	require.NoError(t, app.Close())
	assert.Equal(t, []string{"done 11", "new done"}, d.take())
}

func TestASystemWithTheWholeGroupMayDespawnWhatItHasJustBegun(t *testing.T) {
	var d diary
	app := newApp(t, schedule.Update.System("follow", func(s *schedule.Setup) schedule.Func {
		g, follow := s.TakeGroup(), d.following(s)
		return func(t schedule.Time) error {
			defer g.Despawn(g.Spawn(Health{}, Position{}))
			return follow(t)
		}
	}))
	play(t, app, 1)
	assert.Equal(t, []string{"init 0", "frame", "done 1"}, d.take())
}

func TestCheckingAMatchIsNoWrite(t *testing.T) {
	var d diary
	app := newApp(t, schedule.Update.System("follow", d.following))
	g := app.Group()
	e := g.Spawn(Health{}, Position{})
	play(t, app, 1)
	group.OnSet(g, func(entity.ID, Health) { t.Error("nothing wrote the health") })
	group.Set(g, e, Velocity{})
	g.ReportWrites()
}

func TestAFailingRunStillEndsWhatNoLongerMatches(t *testing.T) {
	done := 0
	app := newApp(t, schedule.Update.System("follow", func(s *schedule.Setup) schedule.Func {
		return schedule.Each(s, join.New1[Health], schedule.Lifecycle[join.Row1[Health]]{
			Frame: func(_ entity.ID, row join.Row1[Health], t schedule.Time) error {
				if t.Tick > 0 {
					return errBoom
				}
				return nil
			},
			Done: func(entity.ID, join.Row1[Health]) error { done++; return nil },
		}, join.Equal(Health{}))
	}))
	app.Group().Spawn(Health{})
	e := app.Group().Spawn(Health{})
	play(t, app, 1)
	group.Set(app.Group(), e, Health{1})
	require.ErrorIs(t, app.RunTick(), errBoom)
	assert.Equal(t, 1, done)
}
