package group_test

import (
	"fmt"
	"log"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

func Example() {
	g := group.New()
	g.AddWorld("core", core)
	g.AddWorld("ui", ui)

	hero := g.Spawn(Health{10}, Label{"hero"}) // rows in core and in ui
	group.Set(g, hero, Burning{Lift: 2})       // undeclared: goes to "game"
	group.Mut[Health](g, hero).Points -= 3

	fmt.Println(group.Get[Health](g, hero))
	fmt.Println(group.WorldOf[Burning](g).Name())
	// Output:
	// {7} true
	// game
}

func ExampleBundle() {
	g := newGame()
	type Mover struct {
		Position
		Velocity
	}
	movers := group.NewBundle[Mover](g)
	scout := movers.Spawn(Mover{Velocity: Velocity{X: 1}})
	movers.SpawnN(100, Mover{})
	fmt.Println(g.Components(scout), g.Len())
	// Output: [position velocity] 101
}

func ExampleCommands() {
	g := newGame()
	g.Spawn(Health{0}, Position{X: 4})
	g.Spawn(Health{9}, Position{X: 5})

	commands := group.NewCommands(g)
	for e, row := range join.New2[join.Read[Health], join.Read[Position]](g).All() {
		if health, pos := row.Get(); health.Get().Points <= 0 {
			commands.Despawn(e)
			grave := commands.Reserve(pos.Get())
			commands.Spawn(Label{"here lies a hero"}, group.ChildOf{Parent: grave})
		}
	}
	commands.Apply()
	fmt.Println(g.Len())
	// Output: 3
}

func ExampleGroup_DespawnRecursive() {
	g := newGame()
	ship := g.Spawn()
	turret := g.Spawn(group.ChildOf{Parent: ship})
	g.Spawn(group.ChildOf{Parent: turret})
	fmt.Println(g.Children(ship), g.DespawnRecursive(ship))
	// Output: [1v1] [0v1 1v1 2v1]
}

func ExampleOnSet() {
	g := newGame()
	stop := group.OnSet(g, func(e entity.ID, health Health) {
		if health.Points <= 0 {
			g.Despawn(e) // queued until the Set ends
		}
	})
	defer stop()

	hero := g.Spawn(Health{10})
	group.Set(g, hero, Health{0})
	fmt.Println(g.Alive(hero))
	// Output: false
}

func ExampleIndex() {
	g := newGame()
	byText := group.NewIndex(g, func(l Label) string { return l.Text })
	door := g.Spawn(Label{"door"})
	group.Mut[Label](g, door).Text = "gate"
	fmt.Println(byText.Find("door"), byText.Find("gate"))
	// Output: [] [0v1]
}

func ExampleGroup_GetCBOR() {
	g := newGame()
	original, twin := g.Spawn(Health{7}, Label{"orc"}), g.Spawn()
	for _, name := range g.Components(original) {
		data, err := g.GetCBOR(original, name)
		if err == nil {
			err = g.SetCBOR(twin, name, data)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(group.Get[Label](g, twin))
	// Output: {orc} true
}
