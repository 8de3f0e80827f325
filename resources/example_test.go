package resources_test

import (
	"fmt"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/resources"
)

type (
	Score struct{ Points int }
	Bonus struct{ Factor int }
)

func Example() {
	g := group.New()
	resources.InsertAll(g, Score{}, Bonus{Factor: 3})
	resources.Must[Score](g).Points += 10
	resources.Lend2(g, func(score *Score, bonus *Bonus) { score.Points *= bonus.Factor })
	fmt.Println(resources.Get[Score](g))
	// Output: {30} true
}
