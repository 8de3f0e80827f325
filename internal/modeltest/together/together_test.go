package together

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

func TestEveryReaderSeesEveryWayInAsTheManualSays(t *testing.T) {
	columns, rows := tableOfTheManual(t)
	require.Len(t, columns, len(readers))
	require.Len(t, rows, len(ways))
	for _, w := range ways {
		require.Len(t, rows[w.name], len(columns), "the row %q", w.name)
		for i, column := range columns {
			// Each reader has a game to itself, as a group takes other paths once it is watched or logged.
			t.Run(w.name+"/"+column, func(t *testing.T) {
				require.Contains(t, readers, column)
				g := newGame(t)
				var report func() string
				g.hero = w.putIn(g, func() { report = readers[column](g) })
				assert.Equal(t, rows[w.name][i], report())
			})
		}
	}
}

// tableOfTheManual returns the headings and, by their first cell, the rows.
func tableOfTheManual(t *testing.T) (columns []string, rows map[string][]string) {
	page, err := os.ReadFile("../../../docs/together.md")
	require.NoError(t, err)
	_, table, found := strings.Cut(string(page), "| way in |")
	require.True(t, found)
	rows = map[string][]string{}
	for i, line := range strings.Split(table, "\n") {
		cells := strings.Split(strings.Trim(line, "| \r"), " | ")
		switch {
		case i == 0:
			columns = cells
		case !strings.HasPrefix(line, "|"):
			return columns, rows
		case i > 1:
			rows[cells[0]] = cells[1:]
		}
	}
	return columns, rows
}

type (
	unit struct {
		Rank    int
		Blessed bool
	}
	armour struct{ Plates int }
	stage  string
	bell   struct{}
)

func (u *unit) rank() int { return u.Rank }

// A game starts with a bystander. Each way then puts in a hero, with the same components and tag.
type game struct {
	*group.Group
	t               *testing.T
	app             *schedule.App
	stage           *schedule.State[stage]
	red             *tags.Set
	bystander, hero entity.ID
	lifecycle       []string // the calls of Init and Done
	passages        []string // the calls of OnExit and OnEnter
}

func newGame(t *testing.T) *game {
	g := newEmptyGame(t)
	g.bystander = g.spawn()
	g.tick()
	return g
}

func newEmptyGame(t *testing.T) *game {
	g := &game{Group: group.New(), t: t}
	g.AddWorld("core", member.NewRegistry(member.Define[unit]("unit")))
	g.AddWorld("gear", member.NewRegistry(member.Define[armour]("armour")))
	g.red = tags.Named(g, "red")
	plugin := schedule.Plugin{Name: "game", Systems: []schedule.System{
		schedule.Update.System("follow", g.follow),
		schedule.OnExit(stage("lobby")).System("leave the lobby", g.pass("`OnExit`")),
		schedule.OnEnter(stage("fight")).System("begin the fight", g.pass("`OnEnter`")),
	}}
	var err error
	g.app, err = schedule.New(g.Group, schedule.Config{}, schedule.States("stage", stage("lobby")), plugin)
	require.NoError(t, err)
	return g
}

func (g *game) follow(s *schedule.Setup) schedule.Func {
	type row = join.Row1[join.Read[unit]]
	g.stage = schedule.StateOf[stage](s)
	note := func(call string) func(entity.ID, row) error {
		return func(entity.ID, row) error {
			g.lifecycle = append(g.lifecycle, call)
			return nil
		}
	}
	return schedule.Each(s, join.New1[join.Read[unit]], schedule.Lifecycle[row]{Init: note("`Init`"), Done: note("`Done`")})
}

func (g *game) pass(call string) func(*schedule.Setup) schedule.Func {
	return schedule.Exclusive(func(*group.Group, schedule.Time) error {
		g.passages = append(g.passages, call)
		return nil
	})
}

func (g *game) spawn() entity.ID {
	e := g.Spawn(unit{Rank: 1}, armour{2})
	g.red.Add(e)
	return e
}

func (g *game) tick() { g.must(g.app.RunTick()) }

func (g *game) must(err error) { require.NoError(g.t, err) }

// fight plays until a new hero has begun, in the stage "fight".
func (g *game) fight() entity.ID {
	hero := g.spawn()
	g.stage.Set("fight")
	g.tick()
	return hero
}

// retire plays until the hero is gone, in the stage "lobby".
func (g *game) retire(hero entity.ID) {
	g.Despawn(hero)
	g.stage.Set("lobby")
	g.tick()
}
