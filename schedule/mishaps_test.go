package schedule_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// churn changes entities in every way that can begin or end a match.
func churn(s *schedule.Setup) schedule.Func {
	all, commands, dice := join.New1[Health](s.Group), s.ReservingCommands(), s.Random()
	asleep, mode := tags.Named(s.Group, "asleep"), schedule.StateOf[Mode](s)
	return func(schedule.Time) error {
		commands.Reserve(Health{}, Position{})
		mode.Set(Mode(dice.IntN(2)))
		for e, row := range all.All() {
			switch row.Get().Points = dice.IntN(12); row.Get().Points {
			case 0:
				commands.Despawn(e)
			case 1:
				commands.Tag(e, asleep)
			case 2, 3:
				commands.Untag(e, asleep)
			case 4:
				group.QueueRemove[Position](commands, e)
			case 5, 6:
				group.QueueSet(commands, e, Position{})
			}
		}
		return nil
	}
}

// announcing sends 1 for each Init and -1 for each Done.
func announcing(s *schedule.Setup) schedule.Func {
	type row = join.Row1[join.Read[Position]]
	pings, commands, dice := schedule.NewWriter[Ping](s), s.Commands(), s.Random()
	return schedule.Each(s, join.New1[join.Read[Position]], schedule.Lifecycle[row]{
		Init: func(entity.ID, row) error { pings.Send(Ping{1}); return nil },
		Done: func(e entity.ID, _ row) error {
			pings.Send(Ping{-1})
			group.QueueSet(commands, e, Velocity{dice.Float64()})
			return nil
		},
	}, join.Untagged(tags.Named(s.Group, "asleep")), join.Where(func(h Health) bool { return h.Points < 10 }))
}

func balance(s *schedule.Setup) schedule.Func {
	pings, score := schedule.NewReader[Ping](s), schedule.Resource[Score](s)
	return func(schedule.Time) error {
		for _, ping := range pings.Consume() {
			score.Total += ping.N
		}
		return nil
	}
}

func TestFailuresRestoresLoadsAndResetsDoNotChangeTheGame(t *testing.T) {
	const ticks = 60
	dice, failIn := rand.New(rand.NewPCG(3, 4)), -1
	game := func(config schedule.Config) *schedule.App {
		systems := []schedule.System{
			schedule.Update.System("churn", churn),
			schedule.Update.System("announce", announcing),
			schedule.OnEnter(Playing).System("announce on entry", announcing),
			schedule.PostUpdate.System("balance", balance),
		}
		for i, phase := range []schedule.Phase{schedule.OnExit(Menu), schedule.PreUpdate, schedule.Update, schedule.PostUpdate} {
			systems = append(systems, phase.System("fail in "+phase.String(), doing(func(schedule.Time) error {
				if failIn == i {
					panic(errBoom)
				}
				return nil
			})))
		}
		return compose(t, config, schedule.States("mode", Menu), plugin(systems...))
	}
	calm, want := game(schedule.Config{Workers: 1}), map[uint64]uint64{}
	for range ticks {
		play(t, calm, 1)
		want[calm.Group().Tick()] = hash(t, calm)
		begun := tags.Named(calm.Group(), "schedule/announce").Len() + tags.Named(calm.Group(), "schedule/announce on entry").Len()
		require.Equal(t, begun, score(calm), "Inits less Dones")
	}

	config := playOn
	config.Workers = 8
	app := game(config)
	for range 400 {
		g := app.Group()
		switch failIn = -1; {
		case g.Tick() > ticks-5:
			require.NoError(t, app.Reset())
		case g.Tick() > 0 && dice.IntN(8) == 0:
			app = game(config)
			transfer(t, g, app.Group())
		case dice.IntN(4) == 0:
			checkpoints, tick := snapshot.NewCheckpoints(g, 1), g.Tick()
			require.NoError(t, checkpoints.Take())
			play(t, app, 1+dice.IntN(3))
			require.NoError(t, checkpoints.Restore(tick))
		}
		failIn = dice.IntN(8)
		if play(t, app, 1); app.Group().Tick() > 0 {
			require.Equal(t, want[app.Group().Tick()], hash(t, app), "tick %d", app.Group().Tick())
		}
	}
}
