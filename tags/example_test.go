package tags_test

import (
	"fmt"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/tags"
)

type Selected struct{}

func Example() {
	g := group.New()
	units := g.SpawnN(3)
	selected, red := tags.Of[Selected](g), tags.Named(g, "team/red")
	selected.Add(units[0])
	selected.Add(units[2])
	red.Add(units[0])

	for e := range join.New0(g, join.Tagged(selected), join.Untagged(red)).All() {
		fmt.Println(e)
	}
	// Output: 2v1
}
