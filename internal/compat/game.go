//go:build !js

package main

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

// The types cover the encodings: fixed and varying sizes, no size, handles, marshalers.
type (
	position struct{ X, Y float64 }
	heading  struct{ Angle float32 }
	health   struct {
		Points, Max int
		Armour      [3]uint8
		Poisoned    bool
	}
	pack struct {
		Owner entity.ID
		Items []string
		Coins map[string]int16
		Found time.Time
		Worth *big.Int
	}
	tower   struct{}
	plan    struct{ Steps uint32 }
	sprite  struct{ Draw func() }
	score   struct{ Fallen uint64 }
	wounded struct{}
	season  string
)

// healthName is a variable so that .ci/compat can link a game that must fail every check.
var healthName = "health"

func newApp() (*schedule.App, error) {
	units := schedule.Plugin{
		Name:  "units",
		World: "core",
		Types: []member.Definition{
			member.Define[position]("position"),
			member.Define[heading]("heading", member.Quantize("Angle", 0, 360, 0.5)),
			member.Define[health](healthName, member.Version(2)),
			member.Define[tower]("tower"),
			member.Define[plan]("plan", member.Private()),
			member.DefineResource[score]("score"),
			member.DefineTag[wounded]("wounded"),
		},
		Resources: []any{score{}},
		Systems: []schedule.System{
			schedule.Update.System("march", march),
			schedule.Update.System("seasons", turnSeasons).If(schedule.Every(7)),
			schedule.PostUpdate.System("fight", fight),
		},
	}
	loot := schedule.Plugin{Name: "loot", World: "loot", Types: []member.Definition{member.Define[pack]("pack")}}
	art := schedule.Plugin{Name: "art", World: "art", Types: []member.Definition{member.Define[sprite]("sprite", member.Transient())}}
	return schedule.New(group.New(), schedule.Config{Seed: 7}, schedule.States("season", season("spring")), units, loot, art)
}

func march(s *schedule.Setup) schedule.Func {
	return schedule.Each(s, join.New2[position, plan], schedule.Lifecycle[join.Row2[position, plan]]{
		Init: func(_ entity.ID, row join.Row2[position, plan]) error {
			_, p := row.Get()
			p.Steps += 100
			return nil
		},
		Frame: func(_ entity.ID, row join.Row2[position, plan], _ schedule.Time) error {
			at, p := row.Get()
			p.Steps++
			at.X += float64(p.Steps) / 64
			return nil
		},
	})
}

func turnSeasons(s *schedule.Setup) schedule.Func {
	state := schedule.StateOf[season](s)
	return func(t schedule.Time) error {
		state.Set([]season{"spring", "summer", "autumn"}[t.Tick%3])
		return nil
	}
}

func fight(s *schedule.Setup) schedule.Func {
	g, random := s.TakeGroup(), s.Random()
	fighters := join.New0(g, join.With[health](), join.With[plan](), join.ByHandle())
	return func(t schedule.Time) error {
		var fallen []entity.ID
		for e := range fighters.All() {
			h := group.Mut[health](g, e)
			h.Points -= random.IntN(3)
			if h.Points <= 0 {
				fallen = append(fallen, e)
			} else if h.Points < 5 {
				tags.Of[wounded](g).Add(e)
			}
		}
		for _, e := range fallen {
			g.DespawnRecursive(e)
			resources.Must[score](g).Fallen++
		}
		for i := range 3 {
			recruit(g, int(t.Tick)*3+i)
		}
		return nil
	}
}

func recruit(g *group.Group, n int) {
	e := g.Spawn(position{X: float64(n), Y: -0.1}, health{Points: 4 + n%9, Max: 1 << 20, Armour: [3]uint8{1, 2, 255}}, plan{}, sprite{})
	tags.Named(g, fmt.Sprint("team/", n%2)).Add(e)
	if n%3 == 0 {
		group.Set(g, e, heading{Angle: float32(n%720) / 2})
		g.Spawn(group.ChildOf{Parent: e}, packOf(e, n))
	}
}

func packOf(owner entity.ID, n int) pack {
	return pack{
		Owner: owner,
		Items: []string{"rope", "épée", ""}[:n%4],
		Coins: map[string]int16{"gold": int16(n), "debt": -300},
		Found: time.Date(2020, 2, 29, n, 0, 0, 5, time.UTC),
		Worth: new(big.Int).Lsh(big.NewInt(int64(n)), 70),
	}
}

// buildTower spawns a tree that no system changes.
func buildTower(g *group.Group, n int) entity.ID {
	root := g.Spawn(tower{}, position{X: float64(n)}, health{Points: 50, Poisoned: true})
	chest := g.Spawn(group.ChildOf{Parent: root}, packOf(root, n))
	tags.Named(g, "locked").Add(chest)
	return root
}

// describe lists the shared state, with or without the types that are not sent.
func describe(g *group.Group, private bool) string {
	var text strings.Builder
	points, _ := resources.Get[score](g)
	fmt.Fprintln(&text, points)
	for e := range join.New0(g).All() {
		fmt.Fprint(&text, e, show[position](g, e), show[heading](g, e), show[health](g, e), show[pack](g, e))
		fmt.Fprint(&text, show[tower](g, e), show[group.ChildOf](g, e), tags.Of[wounded](g).Has(e))
		for _, name := range []string{"team/0", "team/1", "locked"} {
			fmt.Fprint(&text, " ", tags.Named(g, name).Has(e))
		}
		if private {
			text.WriteString(show[plan](g, e))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func show[T any](g *group.Group, e entity.ID) string {
	v, ok := group.Get[T](g, e)
	if !ok {
		return " -"
	}
	return fmt.Sprintf(" %+v", v)
}
