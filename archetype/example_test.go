package archetype_test

import (
	"fmt"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

func ExampleStats() {
	type Position struct{ X, Y float64 }
	type Velocity struct{ X, Y float64 }
	g := group.New()
	core := g.AddWorld("core", member.NewRegistry(member.Define[Position]("position"), member.Define[Velocity]("velocity")))
	g.SpawnN(2, Position{}, Velocity{})
	g.SpawnN(3, Position{})

	for _, table := range core.Stats().Tables {
		fmt.Println(table.Components, table.Rows)
	}
	// Output:
	// [position] 3
	// [position velocity] 2
}
