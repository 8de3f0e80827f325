package schedule_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// looting has each entity with a Health drop a Position, at random, when it is done.
func looting(d *diary) schedule.System {
	type row = join.Row1[join.Read[Health]]
	return schedule.Update.System("loot", func(s *schedule.Setup) schedule.Func {
		commands, dice := s.Commands(), s.Random()
		return schedule.Each(s, join.New1[join.Read[Health]], schedule.Lifecycle[row]{
			Init: func(entity.ID, row) error { d.note("init"); return nil },
			Done: func(entity.ID, row) error {
				d.note("done")
				commands.Spawn(Position{dice.Float64()})
				return nil
			},
		})
	})
}

func TestReplayingARecordingIntoAnAppsGroupCallsNoDone(t *testing.T) {
	var d diary
	app, other := newApp(t, looting(&d)), newApp(t, looting(&d))
	var file bytes.Buffer
	e := app.Group().Spawn(Health{})
	stop, err := app.Record(&file)
	require.NoError(t, err)
	play(t, app, 1)
	app.Group().Despawn(e)
	require.NoError(t, stop())
	d.take()

	require.NoError(t, snapshot.Replay(&file, other.Group()))
	assert.Empty(t, d.take())
	assert.Equal(t, hash(t, app), hash(t, other))
}

func TestADoneBetweenFramesDrawsTheSameAfterARestore(t *testing.T) {
	app := newApp(t, looting(new(diary)))
	e := app.Group().Spawn(Health{})
	play(t, app, 1)
	checkpoints := snapshot.NewCheckpoints(app.Group(), 1)
	require.NoError(t, checkpoints.Take())
	app.Group().Despawn(e)
	want := hash(t, app)
	require.NoError(t, checkpoints.Restore(1))
	app.Group().Despawn(e)
	assert.Equal(t, want, hash(t, app))
}

func TestTheSystemsAfterOneThatLoadsFindTheLoadedGame(t *testing.T) {
	old := group.New()
	old.Step()
	old.Step()
	var d diary
	game := plugin(
		schedule.Update.System("load", schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
			transfer(t, old, g)
			return nil
		})),
		schedule.Update.System("look", func(s *schedule.Setup) schedule.Func {
			score := schedule.ReadResource[Score](s)
			return func(now schedule.Time) error { d.note("%d at %d", score.Peek().Total, now.Tick); return nil }
		}))
	game.Types, game.Resources = basics.Types, []any{Score{7}}
	app, err := schedule.New(group.New(), schedule.Config{}, game)
	require.NoError(t, err)
	require.NoError(t, app.RunTick())
	assert.Equal(t, []string{"7 at 2"}, d.take())
}

func TestACloneAndAnImportEachHaveALifecycleOfTheirOwn(t *testing.T) {
	var d diary
	app := newApp(t, looting(&d))
	g := app.Group()
	original := g.Spawn(Health{})
	play(t, app, 1)
	_, err := snapshot.Clone(g, original)
	require.NoError(t, err)
	prefab, err := snapshot.NewPrefab(g, original)
	require.NoError(t, err)
	_, err = prefab.Import(g)
	require.NoError(t, err)
	_, err = prefab.ImportLocal(g)
	require.NoError(t, err)

	var save bytes.Buffer // unlike a prefab's file, it has the scheduler's tags
	require.NoError(t, snapshot.Save(&save, g))
	prefab, err = snapshot.LoadPrefab(&save, g, snapshot.DropResources("schedule", "score"))
	require.NoError(t, err)
	_, err = prefab.Import(g)
	require.NoError(t, err)

	play(t, app, 1)
	assert.Equal(t, slices.Repeat([]string{"init"}, 7), d.take())
	require.NoError(t, app.Close())
	assert.Equal(t, slices.Repeat([]string{"done"}, 7), d.take())
}

func TestADisabledEntityIsDoneAndBeginsAgainWhenEnabled(t *testing.T) {
	var d diary
	app := newApp(t, looting(&d))
	e, disabled := app.Group().Spawn(Health{}), tags.Disabled(app.Group())
	play(t, app, 1)
	disabled.Add(e)
	play(t, app, 2)
	assert.Equal(t, []string{"init", "done"}, d.take())
	disabled.Remove(e)
	play(t, app, 1)
	disabled.Add(e)
	app.Group().Despawn(e)
	assert.Equal(t, []string{"init", "done"}, d.take())
}

func TestDoneFindsAQueuedBundleWhole(t *testing.T) {
	type Ice struct {
		Frozen Frozen
		Health Health
	}
	var d diary
	app := newApp(t, schedule.Update.System("warm", func(s *schedule.Setup) schedule.Func {
		type row = join.Row1[join.Read[Position]]
		health, ice, commands := schedule.ReadKey[Health](s), group.NewBundle[Ice](s.Group), s.Commands()
		return schedule.Each(s, join.New1[join.Read[Position]], schedule.Lifecycle[row]{
			Init: func(e entity.ID, _ row) error { ice.QueueInsert(commands, e, Ice{Health: Health{40}}); return nil },
			Done: func(e entity.ID, _ row) error { d.note("%v", health.Peek(e)); return nil },
		}, join.Without[Frozen]())
	}))
	app.Group().Spawn(Position{})
	play(t, app, 1)
	assert.Equal(t, []string{"&{40}"}, d.take())
}

func TestResetAndReplayDropWhatWatchersDo(t *testing.T) {
	g := group.New()
	g.AddWorld("armour", member.NewRegistry(member.Define[Velocity]("velocity")))
	group.OnAdd(g, func(entity.ID, Velocity) { g.Spawn(); events.Send(g, Ping{}) })
	g.Spawn(Velocity{})
	app, err := schedule.New(g, schedule.Config{}, plugin(schedule.Update.System("spawn", func(s *schedule.Setup) schedule.Func {
		commands := s.Commands()
		return func(schedule.Time) error { commands.Spawn(Velocity{}); return nil }
	})))
	require.NoError(t, err)
	first := hash(t, app)
	var file bytes.Buffer
	stop, err := app.Record(&file)
	require.NoError(t, err)
	require.NoError(t, app.RunTick())
	require.NoError(t, stop())
	second := hash(t, app)

	require.NoError(t, app.Reset())
	assert.Equal(t, first, hash(t, app))
	require.NoError(t, app.Replay(&file, 1))
	assert.Equal(t, second, hash(t, app))
	assert.Empty(t, events.Read[Ping](g))
}

func TestWhatASystemQueuedAboutAVoidedHandleReachesNoStranger(t *testing.T) {
	type Hit struct{ Target entity.ID }
	for name, void := range map[string]func(g *group.Group, aim func(entity.ID)){
		"load": func(g *group.Group, aim func(entity.ID)) {
			aim(g.Spawn())
			transfer(t, group.New(), g)
		},
		"undone transaction": func(g *group.Group, aim func(entity.ID)) {
			_ = snapshot.Transact(g, func() error { aim(g.Spawn()); return errBoom })
		},
	} {
		var stranger entity.ID
		var read []Hit
		var missed uint64
		app := newApp(t, schedule.Update.System("aim", func(s *schedule.Setup) schedule.Func {
			g, hits, commands := s.TakeGroup(), schedule.NewWriter[Hit](s), s.Commands()
			return func(schedule.Time) error {
				hits.Send(Hit{})
				void(g, func(e entity.ID) { hits.Send(Hit{e}); commands.Despawn(e) })
				stranger = g.Spawn()
				return nil
			}
		}), schedule.Update.System("read", func(s *schedule.Setup) schedule.Func {
			hits := schedule.NewReader[Hit](s)
			return func(schedule.Time) error { read, missed = hits.Consume(), hits.Missed(); return nil }
		}))
		play(t, app, 1)
		assert.True(t, app.Group().Alive(stranger), name)
		assert.Equal(t, []Hit{{}}, read, name)
		assert.EqualValues(t, 1, missed, name)
	}
}

func TestReplayKeepsToItsLimits(t *testing.T) {
	app := newApp(t)
	var file bytes.Buffer
	stop, err := app.Record(&file)
	require.NoError(t, err)
	app.Group().SpawnN(100_000, Position{1})
	play(t, app, 1)
	require.NoError(t, stop())
	assert.ErrorIs(t, newApp(t).Replay(bytes.NewReader(file.Bytes()), 1, snapshot.Limits{Bytes: 1 << 16}), snapshot.ErrLimit)
	assert.NoError(t, newApp(t).Replay(&file, 1))
}

// BenchmarkTransactionalTickWithAHeldBackReader should take the same time after any number of ticks.
func BenchmarkTransactionalTickWithAHeldBackReader(b *testing.B) {
	for _, ticks := range []int{120, 1200} {
		b.Run(fmt.Sprint("after ", ticks), func(b *testing.B) {
			app, err := schedule.New(group.New(), schedule.Config{Transactional: true}, basics, schedule.States("mode", Menu), plugin(
				schedule.Update.System("send", func(s *schedule.Setup) schedule.Func {
					pings := schedule.NewWriter[Ping](s)
					return func(schedule.Time) error {
						for n := range 100 {
							pings.Send(Ping{n})
						}
						return nil
					}
				}),
				schedule.Update.System("tally", tally).If(schedule.InState(Playing))))
			require.NoError(b, err)
			for range ticks {
				require.NoError(b, app.RunTick())
			}
			for b.Loop() {
				require.NoError(b, app.RunTick())
			}
		})
	}
}
