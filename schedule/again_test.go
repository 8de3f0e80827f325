package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

var playOn = schedule.Config{Transactional: true, OnError: func(*schedule.Error) error { return nil }}

func failingOnceAt(tick uint64) schedule.System {
	failed := false
	return schedule.PostUpdate.System("fail", doing(func(t schedule.Time) error {
		if t.Tick != tick || failed {
			return nil
		}
		failed = true
		return errBoom
	}))
}

// scoring scores a point for each match of the filter.
func scoring(filter join.Filter) schedule.System {
	return schedule.Update.System("score", func(s *schedule.Setup) schedule.Func {
		q, score := join.New0(s.Group, filter), schedule.Resource[Score](s)
		return func(schedule.Time) error {
			for range q.All() {
				score.Total++
			}
			return nil
		}
	})
}

func TestATickPlayedAgainSeesItsChangesAgain(t *testing.T) {
	for name, filter := range map[string]join.Filter{"changed": join.Changed[Health](), "added": join.Added[Health]()} {
		t.Run(name+" after a failure", func(t *testing.T) {
			app := compose(t, playOn, plugin(scoring(filter), failingOnceAt(1)))
			app.Group().Spawn(Health{})
			play(t, app, 1)
			app.Group().Spawn(Health{})
			play(t, app, 3)
			assert.Equal(t, 2, score(app))
		})
		t.Run(name+" after a restore", func(t *testing.T) {
			app := newApp(t, scoring(filter))
			app.Group().Spawn(Health{})
			play(t, app, 1)
			app.Group().Spawn(Health{})
			checkpoints := snapshot.NewCheckpoints(app.Group(), 1)
			require.NoError(t, checkpoints.Take())
			for _, ticks := range []int{3, 1, 2} {
				play(t, app, ticks)
				assert.Equal(t, 2, score(app))
				require.NoError(t, checkpoints.Restore(1))
			}

			play(t, app, 1000)
			require.NoError(t, checkpoints.Restore(1))
			play(t, app, 1)
			assert.Equal(t, 3, score(app), "from so far back everything matches, as after a load")
		})
	}
}

func TestResetKeepsAResourceThatWasThereBeforeNew(t *testing.T) {
	type Difficulty struct{ Levels []int }
	g := group.New()
	resources.Insert(g, Difficulty{[]int{9}})
	app, err := schedule.New(g, schedule.Config{}, schedule.Plugin{Name: "rules", Resources: []any{Difficulty{}}})
	require.NoError(t, err)
	for range 2 {
		resources.Must[Difficulty](g).Levels[0]++
		require.NoError(t, app.Reset())
		require.Equal(t, []int{9}, resources.Must[Difficulty](g).Levels)
	}
}

func TestALifecycleOverATransientComponentEndsWhenARewindTakesIt(t *testing.T) {
	type Texture struct{ N int }
	var d diary
	sprites := schedule.Plugin{
		Name: "sprites", World: "ui", Types: []member.Definition{member.Define[Texture]("texture", member.Transient())},
		Systems: []schedule.System{schedule.Update.System("upload", func(s *schedule.Setup) schedule.Func {
			commands, score := s.Commands(), schedule.Resource[Score](s)
			return schedule.Each(s, join.New1[Texture], schedule.Lifecycle[join.Row1[Texture]]{
				Init: func(_ entity.ID, row join.Row1[Texture]) error { d.note("init %d", row.Get().N); return nil },
				Done: func(_ entity.ID, row join.Row1[Texture]) error {
					d.note("done %d", row.Get().N)
					score.Total++ // neither may reach the game that is brought back
					commands.Spawn(Position{})
					return nil
				},
			})
		})},
	}
	app := compose(t, playOn, sprites, plugin(failingOnceAt(0)))
	g := app.Group()
	g.Spawn(Texture{1})
	play(t, app, 2)
	assert.Equal(t, []string{"init 1", "init 1"}, d.take(), "a failed tick undoes transient state too")
	checkpoints, want := snapshot.NewCheckpoints(g, 1), hash(t, app)
	require.NoError(t, checkpoints.Take())

	g.Spawn(Texture{2})
	play(t, app, 1)
	require.NoError(t, checkpoints.Restore(1))
	assert.Equal(t, want, hash(t, app))
	transfer(t, g, g)
	assert.Equal(t, want, hash(t, app))
	play(t, app, 1)
	require.NoError(t, app.Close())
	assert.Equal(t, []string{"init 2", "done 2", "done 1"}, d.take())
	assert.Equal(t, 1, g.Len())
}
