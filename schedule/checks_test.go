//go:build orrery_checks

package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

func TestUndeclaredAccessIsReported(t *testing.T) {
	type Hidden struct{}
	var g *group.Group
	var e entity.ID
	var foreign *join.Query1[Velocity]
	var commands *group.Commands
	for want, touch := range map[string]func(){
		"reads .*Velocity;":       func() { group.Get[Velocity](g, e) },
		"reads .*Health":          func() { group.Has[Health](g, e) },
		"writes .*Position;":      func() { group.Mut[Position](g, e) },
		"writes .*Position":       func() { group.Set(g, e, Position{}) },
		"writes .*Velocity;":      func() { foreign.Count() },
		"writes .*Velocity":       func() { foreign.Lookup(e) },
		"it writes .*Position":    func() { group.NewBundle[struct{ P Position }](g).Insert(e, struct{ P Position }{}) },
		"reads .*ChildOf":         func() { g.Children(e) },
		"reads resource .*Hidden": func() { resources.Get[Hidden](g) },
		"writes resource .*Score": func() { resources.Must[Score](g) },
		"writes resource .*Mode":  func() { resources.Insert(g, Menu) },
		"uses event .*Ping":       func() { events.Send(g, Ping{}) },
		"uses event .*Hidden":     func() { events.Send(g, Hidden{}) },
		"reserves handles":        func() { commands.Reserve() },
	} {
		app := newApp(t, schedule.Update.System("sneak", func(s *schedule.Setup) schedule.Func {
			positions, pings := schedule.ReadKey[Position](s), schedule.NewReader[Ping](s)
			schedule.ReadResource[Score](s)
			commands = s.Commands()
			return func(now schedule.Time) error {
				positions.Get(e)
				pings.Consume()
				resources.Get[Score](g)
				if now.Tick > 0 {
					touch()
				}
				return nil
			}
		}))
		g = app.Group()
		e, foreign = g.Spawn(Position{}, Velocity{}), join.New1[Velocity](g)
		resources.Insert(g, Hidden{})
		require.NoError(t, app.RunTick())
		err := app.RunTick()
		require.ErrorIs(t, err, schedule.ErrUndeclared, want)
		assert.Regexp(t, `"sneak".*`+want, err.Error())
	}
}

func TestAWriteThroughPeekIsReported(t *testing.T) {
	for want, cheat := range map[string]func(*Score, *Position){
		"resource .*Score": func(score *Score, _ *Position) { score.Total++ },
		"Position of":      func(_ *Score, position *Position) { position.X++ },
	} {
		var e entity.ID
		app := newApp(t, schedule.Update.System("sneak", func(s *schedule.Setup) schedule.Func {
			score, positions := schedule.ReadResource[Score](s), schedule.ReadKey[Position](s)
			return func(schedule.Time) error { cheat(score.Peek(), positions.Peek(e)); return nil }
		}))
		e = app.Group().Spawn(Position{})
		err := app.RunTick()
		require.ErrorIs(t, err, schedule.ErrUndeclared, want)
		assert.Regexp(t, `"sneak".*`+want+".*Peek", err.Error())
	}
}
