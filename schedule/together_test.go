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
