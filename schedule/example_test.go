package schedule_test

import (
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

func Example() {
	type Position struct{ X float64 }
	type Velocity struct{ X float64 }

	move := func(s *schedule.Setup) schedule.Func {
		bodies := join.New2[Position, join.Read[Velocity]](s.Group)
		return func(t schedule.Time) error {
			for _, row := range bodies.All() {
				position, velocity := row.Get()
				position.X += velocity.Get().X * t.Delta.Seconds()
			}
			return nil
		}
	}
	physics := schedule.Plugin{
		Name:    "physics",
		World:   "core",
		Types:   []member.Definition{member.Define[Position]("position"), member.Define[Velocity]("velocity")},
		Systems: []schedule.System{schedule.Update.System("move", move)},
	}

	g := group.New()
	app, err := schedule.New(g, schedule.Config{Step: time.Second / 4}, physics)
	if err != nil {
		log.Fatal(err)
	}
	ship := g.Spawn(Position{}, Velocity{X: 3})
	if err := app.Update(time.Second); err != nil { // one frame, four ticks
		log.Fatal(err)
	}
	fmt.Println(group.Get[Position](g, ship))
	// Output: {3} true
}

func ExampleScenes() {
	type Screen string
	say := func(text string) func(*schedule.Setup) schedule.Func {
		return schedule.Exclusive(func(*group.Group, schedule.Time) error { fmt.Println(text); return nil })
	}

	pressStart := func(s *schedule.Setup) schedule.Func {
		screen := schedule.StateOf[Screen](s)
		return func(schedule.Time) error {
			screen.Set("level")
			return nil
		}
	}
	menu := schedule.Plugin{Name: "menu", Systems: []schedule.System{
		schedule.Update.System("press start", pressStart).If(schedule.InState(Screen("title"))),
		schedule.OnExit(Screen("title")).System("hide title", say("the title fades")),
		schedule.OnEnter(Screen("level")).System("build level", say("the level begins")),
	}}
	app, err := schedule.New(group.New(), schedule.Config{}, schedule.Scenes("screen", Screen("title")), menu)
	if err != nil {
		log.Fatal(err)
	}

	if err := app.Update(3 * app.FixedStep()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// the title fades
	// the level begins
}

func ExampleState_Restart() {
	type Screen string
	type Died struct{}

	build := schedule.OnEnter(Screen("level")).System("build", func(s *schedule.Setup) schedule.Func {
		commands := s.Commands()
		return func(schedule.Time) error {
			commands.Spawn(Position{}, schedule.BelongsTo[Screen]{State: "level"})
			return nil
		}
	})
	retry := schedule.Update.System("retry", func(s *schedule.Setup) schedule.Func {
		screen, deaths := schedule.StateOf[Screen](s), schedule.NewFreshReader[Died](s)
		return func(schedule.Time) error {
			if len(deaths.Consume()) > 0 {
				screen.Restart()
			}
			return nil
		}
	}).If(schedule.InState(Screen("level")))

	g := group.New()
	app, err := schedule.New(g, schedule.Config{}, basics, schedule.Scenes("screen", Screen("level")), plugin(build, retry))
	if err != nil {
		log.Fatal(err)
	}
	g.OnSpawn(func(e entity.ID) { fmt.Println("built", e) })
	g.OnDespawn(func(e entity.ID) { fmt.Println("cleared", e) })
	events.Send(g, Died{})
	if err := app.Update(2 * app.FixedStep()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// built 0v1
	// cleared 0v1
	// built 0v2
}

func ExampleEach() {
	type row = join.Row1[join.Read[Position]]
	sounds := func(s *schedule.Setup) schedule.Func {
		return schedule.Each(s, join.New1[join.Read[Position]], schedule.Lifecycle[row]{
			Init: func(e entity.ID, _ row) error { fmt.Println("start the hum of", e); return nil },
			Done: func(e entity.ID, _ row) error { fmt.Println("stop the hum of", e); return nil },
		})
	}

	g := group.New()
	app, err := schedule.New(g, schedule.Config{}, basics, plugin(schedule.Update.System("sounds", sounds)))
	if err != nil {
		log.Fatal(err)
	}
	engine := g.Spawn(Position{})
	if err := app.RunTick(); err != nil {
		log.Fatal(err)
	}
	g.Despawn(engine)
	// Output:
	// start the hum of 0v1
	// stop the hum of 0v1
}

func ExampleHandle() {
	type Purse struct{ Coins int }
	type Pay struct{ Coins int }

	pay := func(s *schedule.Setup) func(Pay) (bool, error) {
		purse := schedule.Resource[Purse](s)
		return func(request Pay) (paid bool, err error) {
			if paid = purse.Coins >= request.Coins; paid {
				purse.Coins -= request.Coins
			}
			return paid, nil
		}
	}
	bank := schedule.Plugin{Name: "bank", Resources: []any{Purse{10}}, Handlers: []schedule.Handler{schedule.Handle(pay)}}

	buy := func(s *schedule.Setup) schedule.Func {
		ask := schedule.Caller[Pay, bool](s) // so this system writes the Purse
		return func(schedule.Time) error {
			paid, err := ask(Pay{Coins: 7})
			fmt.Println("paid:", paid)
			return err
		}
	}
	shop := schedule.Plugin{Name: "shop", Needs: []string{"bank"}, Systems: []schedule.System{schedule.Update.System("buy", buy)}}

	app, err := schedule.New(group.New(), schedule.Config{}, shop, bank)
	if err != nil {
		log.Fatal(err)
	}
	if err := app.Update(2 * app.FixedStep()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// paid: true
	// paid: false
}

func ExampleApp_Plan() {
	app, err := schedule.New(group.New(), schedule.Config{}, basics, schedule.Plugin{Name: "game", Systems: []schedule.System{
		schedule.Update.System("move", move),
		schedule.Update.System("ping", pinger),
		schedule.Update.System("tally", tally),
		schedule.Update.System("save", schedule.Exclusive(func(*group.Group, schedule.Time) error { return nil })),
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(app.Plan().Mermaid())
	// Output:
	// flowchart TD
	//   subgraph p0 ["update (tick)"]
	//     s0["move"]
	//     s1["ping"]
	//     s2["tally"]
	//     s1 --> s2
	//     s3[["save"]]
	//     s0 --> s3
	//     s2 --> s3
	//   end
}
