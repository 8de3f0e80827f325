package schedule_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

func TestNewNamesWhatIsWrong(t *testing.T) {
	type plugins = []schedule.Plugin
	update := schedule.Update
	obtaining := func(obtain func(*schedule.Setup)) plugins { return plugins{plugin(update.System("a", using(obtain)))} }
	echo := schedule.Handle(func(*schedule.Setup) func(Ping) (Score, error) { return nil })
	loop := schedule.Handle(schedule.Caller[Ping, Score])
	ask := plugin(update.System("a", using(func(s *schedule.Setup) { schedule.Caller[Ping, Score](s) })))

	for name, c := range map[string]struct {
		plugins plugins
		kind    error
		names   string
	}{
		"missing plugins":  {plugins{{Name: "a", Needs: []string{"x"}}, {Name: "b", Needs: []string{"y"}}}, schedule.ErrMissing, `(?s)"a".*"x".*"b".*"y"`},
		"plugin cycle":     {plugins{{Name: "a", Needs: []string{"b"}}, {Name: "b", Needs: []string{"a"}}}, schedule.ErrOrder, `"a" needs "b" needs "a"`},
		"plugin twice":     {plugins{basics}, schedule.ErrDuplicate, `"basics"`},
		"nameless plugin":  {plugins{{}}, schedule.ErrInvalid, `number 2`},
		"two type owners":  {plugins{{Name: "a", Types: []member.Definition{member.Define[Health]("hp")}}}, schedule.ErrDuplicate, `"basics" and "a".*Health`},
		"two values":       {plugins{{Name: "a", Resources: []any{Score{}}}}, schedule.ErrDuplicate, `"basics" and "a".*Score`},
		"nil resource":     {plugins{{Name: "a", Resources: []any{nil}}}, schedule.ErrInvalid, `"a".*nil`},
		"one name twice":   {plugins{{Name: "a", Types: []member.Definition{member.Define[Ping]("health")}}}, schedule.ErrInvalid, `"a".*Health.*Ping`},
		"two handlers":     {plugins{{Name: "a", Handlers: []schedule.Handler{echo, echo}}}, schedule.ErrDuplicate, `handler for .*Ping`},
		"missing handler":  {plugins{ask}, schedule.ErrMissing, `"a" of plugin "test".*Ping`},
		"handler cycle":    {plugins{ask, {Name: "b", Handlers: []schedule.Handler{loop}}}, schedule.ErrOrder, `Ping" calls .*Ping`},
		"system twice":     {plugins{plugin(update.System("a", idle), schedule.Startup.System("a", idle))}, schedule.ErrDuplicate, `system "a"`},
		"zero system":      {plugins{plugin(schedule.System{})}, schedule.ErrInvalid, `Phase.System`},
		"missing system":   {plugins{plugin(update.System("a", idle).Before("x"))}, schedule.ErrMissing, `"a".*"x"`},
		"against phases":   {plugins{plugin(update.System("a", idle).After("b"), schedule.PostUpdate.System("b", idle))}, schedule.ErrOrder, `"b".*"a".*"post-update"`},
		"built-in name":    {plugins{plugin(schedule.PhaseAfter(update, "shutdown").System("a", idle))}, schedule.ErrDuplicate, `"shutdown"`},
		"nil function":     {plugins{plugin(update.System("a", doing(nil)))}, schedule.ErrInvalid, `"a".*nil`},
		"missing resource": {obtaining(func(s *schedule.Setup) { schedule.ReadResource[Ping](s) }), schedule.ErrMissing, `"a".*Ping`},
		"missing world":    {obtaining(func(s *schedule.Setup) { s.In("ui") }), schedule.ErrMissing, `"a".*"ui"`},
		"missing state":    {plugins{plugin(schedule.OnEnter(Menu).System("a", idle))}, schedule.ErrMissing, `"a".*Mode`},
		"set-up panics":    {obtaining(func(s *schedule.Setup) { join.New1[int](s.Group) }), schedule.ErrInvalid, `"a".*int is not a component`},
		"changed lifecycle": {obtaining(func(s *schedule.Setup) {
			schedule.Each(s, join.New1[Health], schedule.Lifecycle[join.Row1[Health]]{}, join.Changed[Health]())
		}), schedule.ErrInvalid, `"a".*Changed`},
		"other answer": {append(obtaining(func(s *schedule.Setup) { schedule.Caller[Ping, int](s) }),
			schedule.Plugin{Name: "b", Handlers: []schedule.Handler{echo}}), schedule.ErrMissing, `int.*Ping.*Score`},
		"phase twice": {plugins{plugin(schedule.PhaseAfter(update, "p").System("a", idle),
			schedule.PhaseBefore(update, "p").System("b", idle))}, schedule.ErrDuplicate, `"p"`},
		"system cycle": {plugins{plugin(update.System("a", idle).After("b"), update.System("b", idle).After("c"),
			update.System("c", idle).After("a"))}, schedule.ErrOrder, `"a" after "b" after "c" after "a"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := schedule.New(group.New(), schedule.Config{}, append(plugins{basics}, c.plugins...)...)
			require.ErrorIs(t, err, c.kind)
			assert.Regexp(t, c.names, err.Error())
		})
	}
}

func TestNewRefusesABadConfigAndASecondApp(t *testing.T) {
	_, err := schedule.New(group.New(), schedule.Config{Step: -1})
	require.ErrorIs(t, err, schedule.ErrInvalid)
	_, err = schedule.New(newApp(t).Group(), schedule.Config{})
	require.ErrorIs(t, err, schedule.ErrDuplicate)
}

func TestPluginsStartInDependencyOrderAndStopInReverse(t *testing.T) {
	var d diary
	named := func(name string, needs ...string) schedule.Plugin {
		return schedule.Plugin{Name: name, Needs: needs, Systems: []schedule.System{
			d.system(schedule.Startup, "+"+name), d.system(schedule.Shutdown, "-"+name),
		}}
	}
	app := compose(t, schedule.Config{}, named("ai", "physics"), named("physics", "map"), named("map"))
	play(t, app, 2)
	require.NoError(t, app.Close())
	require.NoError(t, app.Close())
	assert.Equal(t, []string{"+map", "+physics", "+ai", "-ai", "-physics", "-map"}, d.take())
}

func TestAppsDoNotShareAPluginsResources(t *testing.T) {
	type Stock map[string]int
	shop := schedule.Plugin{Name: "shop", Resources: []any{Stock{"apple": 1}}}
	first, second := compose(t, schedule.Config{}, shop), compose(t, schedule.Config{}, shop)
	clear(*resources.Must[Stock](first.Group()))
	assert.Equal(t, Stock{"apple": 1}, *resources.Must[Stock](second.Group()))
}

func TestPhasesAndSystemsRunInTheOrderStated(t *testing.T) {
	var d diary
	physics := schedule.PhaseAfter(schedule.Update, "physics")
	app := newApp(t,
		d.system(schedule.FrameEnd, "draw"), d.system(schedule.PostUpdate, "post"), d.system(physics, "solve"),
		d.system(schedule.PhaseBefore(physics, "broad"), "sweep"),
		d.system(schedule.Update, "c").After("b"), d.system(schedule.Update, "b"), d.system(schedule.Update, "d"),
		d.system(schedule.Update, "a").Before("b", "post"),
		d.system(schedule.PreUpdate, "pre"), d.system(schedule.FrameStart, "input"))
	play(t, app, 1)
	assert.Equal(t, strings.Fields("input pre a b c d sweep solve post draw"), d.take())
}

func TestACallerTakesOnTheHandlersAccess(t *testing.T) {
	bank := schedule.Plugin{Name: "bank", Handlers: []schedule.Handler{
		schedule.Handle(func(s *schedule.Setup) func(Ping) (int, error) {
			total := schedule.Resource[Score](s)
			return func(p Ping) (int, error) { total.Total += p.N; return total.Total, nil }
		}),
	}}
	var answers []int
	deposit := func(s *schedule.Setup) schedule.Func {
		call := schedule.Caller[Ping, int](s)
		return func(schedule.Time) error {
			answer, err := call(Ping{5})
			answers = append(answers, answer)
			return err
		}
	}
	app := compose(t, schedule.Config{}, bank, plugin(schedule.Update.System("a", deposit), schedule.Update.System("b", deposit)))
	play(t, app, 1)
	assert.Equal(t, []int{5, 10}, answers)
	assert.Equal(t, schedule.SystemPlan{Name: "b", Plugin: "test", Writes: []string{"resource schedule_test.Score"}, After: []string{"a"}},
		app.Plan().Phases[0].Systems[1])
}

func TestReplaceKeepsTheStateAndThePlaceInAChannel(t *testing.T) {
	adding := func(factor int) func(*schedule.Setup) schedule.Func {
		return func(s *schedule.Setup) schedule.Func {
			pings, total := schedule.NewReader[Ping](s), schedule.Resource[Score](s)
			return func(schedule.Time) error {
				for _, p := range pings.Consume() {
					total.Total += factor * p.N
				}
				return nil
			}
		}
	}
	app := newApp(t, schedule.Update.System("add", adding(1)))
	events.Send(app.Group(), Ping{1})
	play(t, app, 1)
	events.Send(app.Group(), Ping{2})
	require.NoError(t, app.Replace("add", adding(10)))
	require.ErrorIs(t, app.Replace("nobody", idle), schedule.ErrMissing)
	require.ErrorIs(t, app.Replace("add", using(func(s *schedule.Setup) { adding(0)(s); schedule.Resource[Ping](s) })), schedule.ErrMissing)
	play(t, app, 3)
	assert.Equal(t, 21, score(app))
}

func TestASystemReplacesAnotherInMidPhase(t *testing.T) {
	var d diary
	var app *schedule.App
	app = newApp(t,
		schedule.Update.System("patch", schedule.Exclusive(func(*group.Group, schedule.Time) error {
			assert.ErrorIs(t, app.Replace("patch", idle), schedule.ErrInvalid)
			return app.Replace("b", schedule.Exclusive(func(*group.Group, schedule.Time) error { d.note("new"); return nil }))
		})),
		d.system(schedule.Update, "a"), d.system(schedule.Update, "b"), d.system(schedule.Update, "c"))
	play(t, app, 1)
	assert.Equal(t, []string{"a", "new", "c"}, d.take())
	assert.Equal(t, []string{"b"}, app.Plan().Phases[0].Systems[3].After)
}
