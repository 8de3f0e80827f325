package group_test

import (
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

func ExampleBundle_SpawnEach() {
	g := newGame()
	units := group.NewBundle[Unit](g)
	squad := units.SpawnEach(3, func(i int, _ entity.ID, u *Unit) {
		u.Position.X = float64(10 * i)
	})
	last, _ := units.Take(squad[2])
	fmt.Println(last.Position, g.Components(squad[2]))
	// Output: {20 0} []
}

func ExampleExchange() {
	g := newGame()
	golem := g.Spawn(Position{}, Frozen{})
	group.Exchange[Frozen](g, golem, Velocity{X: 1})
	fmt.Println(g.Components(golem))
	// Output: [position velocity]
}

func ExampleOnChange() {
	g := newGame()
	hero := g.Spawn(Health{10})
	group.OnChange(g, func(_ entity.ID, before, after Health) {
		if g.Cause() == group.Playing && after.Points < before.Points {
			fmt.Println("ouch:", before.Points-after.Points)
		}
	})
	group.Set(g, hero, Health{7})
	// Output: ouch: 3
}

func ExampleNewMultiIndex() {
	type Skills struct{ Names []string }
	g := newGame()
	bySkill := group.NewMultiIndex(g, func(s Skills) []string { return s.Names })
	g.Spawn(Skills{[]string{"swim", "climb"}})
	g.Spawn(Skills{[]string{"swim"}})
	fmt.Println(bySkill.Find("swim"), bySkill.Find("climb"))
	// Output: [0v1 1v1] [0v1]
}
