// Small is a program that uses only packages group and join.
package main

import (
	"fmt"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

type Position struct{ X, Y float64 }
type Velocity struct{ X, Y float64 }

func main() {
	g := group.New()
	e := g.Spawn(Position{}, Velocity{1, 2})
	for _, row := range join.New2[Position, join.Read[Velocity]](g).All() {
		position, velocity := row.Get()
		position.X += velocity.Get().X
	}
	g.Step()
	fmt.Println(group.Get[Position](g, e))
}
