package schedule_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

type (
	Position struct{ X float64 }
	Velocity struct{ X float64 }
	Health   struct{ Points int }
	Frozen   struct{}
	Score    struct{ Total int }
	Ping     struct{ N int }
	Mode     int
)

const (
	Menu Mode = iota
	Playing
)

const step = 10 * time.Millisecond

var errBoom = errors.New("boom")

var basics = schedule.Plugin{
	Name: "basics", World: "core",
	Types: []member.Definition{
		member.Define[Position]("position"), member.Define[Velocity]("velocity"),
		member.Define[Health]("health"), member.Define[Frozen]("frozen"),
		member.DefineResource[Score]("score"),
	},
	Resources: []any{Score{}},
}

func plugin(systems ...schedule.System) schedule.Plugin {
	return schedule.Plugin{Name: "test", Systems: systems}
}

func compose(t *testing.T, config schedule.Config, plugins ...schedule.Plugin) *schedule.App {
	t.Helper()
	config.Step = step
	app, err := schedule.New(group.New(), config, append([]schedule.Plugin{basics}, plugins...)...)
	require.NoError(t, err)
	return app
}

func newApp(t *testing.T, systems ...schedule.System) *schedule.App {
	t.Helper()
	return compose(t, schedule.Config{}, plugin(systems...))
}

func play(t *testing.T, app *schedule.App, frames int) {
	t.Helper()
	for range frames {
		require.NoError(t, app.Update(step))
	}
}

func hash(t *testing.T, app *schedule.App) uint64 {
	t.Helper()
	h, err := snapshot.Hash(app.Group())
	require.NoError(t, err)
	return h
}

func transfer(t *testing.T, from, to *group.Group) {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, from))
	require.NoError(t, snapshot.Load(&file, to))
}

func score(app *schedule.App) int { return resources.Must[Score](app.Group()).Total }

// using returns the set-up of a system that obtains things and does nothing.
func using(obtain func(*schedule.Setup)) func(*schedule.Setup) schedule.Func {
	return func(s *schedule.Setup) schedule.Func {
		obtain(s)
		return func(schedule.Time) error { return nil }
	}
}

// doing returns the set-up of a system that obtains nothing.
func doing(run schedule.Func) func(*schedule.Setup) schedule.Func {
	return func(*schedule.Setup) schedule.Func { return run }
}

var idle = using(func(*schedule.Setup) {})

// diary lists what systems did, in order.
type diary struct{ lines []string }

func (d *diary) note(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

// system notes its name. Such systems conflict, as each writes the score.
func (d *diary) system(phase schedule.Phase, name string) schedule.System {
	return phase.System(name, func(s *schedule.Setup) schedule.Func {
		schedule.Resource[Score](s)
		return func(schedule.Time) error { d.note("%s", name); return nil }
	})
}

// take returns the lines since the last call.
func (d *diary) take() []string {
	lines := d.lines
	d.lines = nil
	return lines
}

func transient[T any](name string) []member.Definition {
	return []member.Definition{member.Define[T](name, member.Transient())}
}
