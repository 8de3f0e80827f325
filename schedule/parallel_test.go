package schedule_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

func TestOnlyConflictingSystemsWaitForEachOther(t *testing.T) {
	obtain := map[string]func(*schedule.Setup){
		"write":      func(s *schedule.Setup) { join.New1[Position](s.Group) },
		"read":       func(s *schedule.Setup) { join.New1[join.Read[Position]](s.Group) },
		"other":      func(s *schedule.Setup) { join.New1[Velocity](s.Group) },
		"changed":    func(s *schedule.Setup) { join.New0(s.Group, join.Changed[Position]()) },
		"key":        func(s *schedule.Setup) { group.KeyOf[Position](s.Group) },
		"read-key":   func(s *schedule.Setup) { schedule.ReadKey[Position](s) },
		"resource":   func(s *schedule.Setup) { schedule.Resource[Score](s) },
		"view":       func(s *schedule.Setup) { schedule.ReadResource[Score](s) },
		"send":       func(s *schedule.Setup) { schedule.NewWriter[Ping](s) },
		"receive":    func(s *schedule.Setup) { schedule.NewReader[Ping](s) },
		"elsewhere":  func(s *schedule.Setup) { schedule.NewReader[Ping](s.In("core")) },
		"commands":   func(s *schedule.Setup) { s.Commands() },
		"reserve":    func(s *schedule.Setup) { s.ReservingCommands() },
		"random":     func(s *schedule.Setup) { s.Random() },
		"everything": func(s *schedule.Setup) { s.TakeGroup() },
	}
	conflicts := []string{
		"write write", "write read", "write changed", "write key", "write read-key",
		"key key", "key read", "key changed", "key read-key", "other other",
		"resource resource", "resource view", "send receive", "reserve reserve",
	}
	for a, first := range obtain {
		for b, second := range obtain {
			app := newApp(t, schedule.Update.System("a", using(first)), schedule.Update.System("b", using(second)))
			want := a == "everything" || b == "everything" || slices.Contains(conflicts, a+" "+b) || slices.Contains(conflicts, b+" "+a)
			assert.Equal(t, want, len(app.Plan().Phases[0].Systems[1].After) == 1, "%s and %s", a, b)
		}
	}
}

// slow makes a system take long enough to be given a worker.
func slow(setUp func(*schedule.Setup) schedule.Func) func(*schedule.Setup) schedule.Func {
	return func(s *schedule.Setup) schedule.Func {
		run, pause := setUp(s), 0
		return func(t schedule.Time) error {
			pause = (pause + 70) % 200
			time.Sleep(time.Duration(150+pause) * time.Microsecond)
			return run(t)
		}
	}
}

func spawner(s *schedule.Setup) schedule.Func {
	commands, dice := s.ReservingCommands(), s.Random()
	return func(schedule.Time) error {
		parent := commands.Reserve(Position{}, Velocity{dice.Float64()}, Health{dice.IntN(9)})
		commands.Spawn(group.ChildOf{Parent: parent}, Health{dice.IntN(9)})
		return nil
	}
}

func pinger(s *schedule.Setup) schedule.Func {
	pings, commands, dice := schedule.NewWriter[Ping](s), s.Commands(), s.Random()
	return func(schedule.Time) error {
		pings.Send(Ping{dice.IntN(1000)})
		commands.Spawn(Health{dice.IntN(9)})
		return nil
	}
}

func tally(s *schedule.Setup) schedule.Func {
	pings, total := schedule.NewReader[Ping](s), schedule.Resource[Score](s)
	return func(schedule.Time) error {
		for _, p := range pings.Consume() {
			total.Total = (total.Total*31 + p.N) % 1_000_003 // depends on their order
		}
		return nil
	}
}

func aging(s *schedule.Setup) schedule.Func {
	commands, dice := s.Commands(), s.Random()
	return schedule.Each(s, join.New1[Health], schedule.Lifecycle[join.Row1[Health]]{
		Init: func(_ entity.ID, row join.Row1[Health]) error { row.Get().Points += dice.IntN(3); return nil },
		Frame: func(e entity.ID, row join.Row1[Health], _ schedule.Time) error {
			if row.Get().Points--; row.Get().Points < 0 {
				commands.Despawn(e)
			}
			return nil
		},
		Done: func(entity.ID, join.Row1[Health]) error { commands.Spawn(Position{dice.Float64()}); return nil },
	})
}

func move(s *schedule.Setup) schedule.Func {
	bodies := join.New2[Position, join.Read[Velocity]](s.Group)
	return func(t schedule.Time) error {
		for _, row := range bodies.All() {
			position, velocity := row.Get()
			position.X += velocity.Get().X * t.Delta.Seconds()
		}
		return nil
	}
}

// bustle is a game that uses everything on which the order of systems could tell.
func bustle(wrap func(func(*schedule.Setup) schedule.Func) func(*schedule.Setup) schedule.Func) schedule.Plugin {
	p := schedule.Plugin{Name: "bustle", Systems: []schedule.System{schedule.Startup.System("first", spawner)}}
	for i, setUp := range []func(*schedule.Setup) schedule.Func{spawner, pinger, pinger, move, spawner, pinger, tally, tally, aging} {
		if wrap != nil {
			setUp = wrap(setUp)
		}
		p.Systems = append(p.Systems, schedule.Update.System(fmt.Sprint(i), setUp))
	}
	return p
}

func TestTheStateIsTheSameWithAnyNumberOfWorkers(t *testing.T) {
	run := func(workers int, seed uint64) uint64 {
		app := compose(t, schedule.Config{Workers: workers, Seed: seed}, bustle(slow))
		play(t, app, 20)
		return hash(t, app)
	}
	want := run(1, 1)
	assert.Equal(t, want, run(2, 1))
	assert.Equal(t, want, run(8, 1))
	assert.NotEqual(t, want, run(8, 2))
}

func TestEventsAndCommandsMergeInTheOrderOfThePlan(t *testing.T) {
	var systems []schedule.System
	for n := range 4 {
		systems = append(systems, schedule.Update.System(fmt.Sprint(n), func(s *schedule.Setup) schedule.Func {
			pings, commands := schedule.NewWriter[Ping](s), s.Commands()
			return func(schedule.Time) error {
				time.Sleep(time.Duration(4-n) * time.Millisecond) // the last ends first
				pings.Send(Ping{n})
				commands.Spawn(Health{n})
				return nil
			}
		}))
	}
	app := compose(t, schedule.Config{Workers: 4}, plugin(systems...))
	play(t, app, 3)
	assert.Equal(t, []Ping{{0}, {1}, {2}, {3}}, events.Frame[Ping](app.Group()))
	spawned := join.New1[Health](app.Group())
	require.Equal(t, 12, spawned.Count())
	for e, row := range spawned.All() {
		assert.Equal(t, int(e.Index()%4), row.Get().Points)
	}
}

func TestCommandsApplyBeforeAnExclusiveSystemAndWhenThePhaseEnds(t *testing.T) {
	var sizes []int
	spawn := func(s *schedule.Setup) schedule.Func {
		commands := s.Commands()
		return func(schedule.Time) error { sizes = append(sizes, s.Group.Len()); commands.Spawn(); return nil }
	}
	look := schedule.Exclusive(func(g *group.Group, _ schedule.Time) error { sizes = append(sizes, g.Len()); return nil })
	play(t, newApp(t, schedule.Update.System("a", spawn), schedule.Update.System("b", spawn).After("a"),
		schedule.Update.System("look", look), schedule.Update.System("c", spawn), schedule.PostUpdate.System("d", spawn)), 1)
	assert.Equal(t, []int{0, 0, 2, 2, 3}, sizes)
}

func TestWatchersHearOfPointerWritesByTheEndOfTheSystem(t *testing.T) {
	var d diary
	app := newApp(t, schedule.Update.System("move", move), d.system(schedule.Update, "next"))
	app.Group().Spawn(Position{}, Velocity{100})
	group.OnSet(app.Group(), func(e entity.ID, p Position) {
		d.note("at %v", p.X)
		group.Set(app.Group(), e, Frozen{})
	})
	play(t, app, 2)
	assert.Equal(t, []string{"at 1", "next", "at 2", "next"}, d.take())
}
