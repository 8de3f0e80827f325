package workload

import (
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

type (
	pair     struct{ X, Y float64 }
	position pair
	velocity pair
	drift    pair // in another world than position
	label    struct{ Text string }
	spot     struct{ X, Y float32 }

	c0 pair
	c1 pair
	c2 pair
	c3 pair
	c4 pair
	c5 pair
	c6 pair
	c7 pair
	c8 pair
	c9 pair

	body struct {
		position position
		velocity velocity
	}
	ten struct {
		C0 c0
		C1 c1
		C2 c2
		C3 c3
		C4 c4
		C5 c5
		C6 c6
		C7 c7
		C8 c8
		C9 c9
	}
)

var (
	unit   = velocity{1, 2}
	extras = []any{c0{}, c1{}, c2{}, c3{}, c4{}, c5{}, c6{}, c7{}, c8{}, c9{}}

	core = member.NewRegistry(
		member.Define[position]("position"), member.Define[velocity]("velocity"), member.Define[spot]("spot"),
		member.Define[c0]("c0"), member.Define[c1]("c1"), member.Define[c2]("c2"), member.Define[c3]("c3"),
		member.Define[c4]("c4"), member.Define[c5]("c5"), member.Define[c6]("c6"), member.Define[c7]("c7"),
		member.Define[c8]("c8"), member.Define[c9]("c9"),
	)
	ui   = member.NewRegistry(member.Define[label]("label", member.Transient()))
	game = member.NewRegistry(member.Define[drift]("drift"))
)

// newGroup returns a group of three members.
func newGroup() *group.Group {
	g := group.New()
	g.AddWorld("core", core)
	g.AddWorld("ui", ui)
	g.AddWorld("game", game)
	return g
}

// inUse returns a group in which every member has a row, so that none is skipped for being empty.
func inUse() *group.Group {
	g := newGroup()
	g.Spawn(label{"bystander"}, drift{})
	return g
}

func travelled(runs int) position { return position{float64(runs) * unit.X, float64(runs) * unit.Y} }

// allTravelled checks that each entity moved by unit in each run.
func allTravelled(g *group.Group, entities []entity.ID) func(int) error {
	return func(runs int) error {
		for _, e := range entities {
			if got, _ := group.Get[position](g, e); got != travelled(runs) {
				return expect("position of "+e.String(), got, travelled(runs))
			}
		}
		return nil
	}
}

// subset returns the extra components that the bits of n select.
func subset(n int) (components []any) {
	for i, c := range extras {
		if n>>i&1 != 0 {
			components = append(components, c)
		}
	}
	return components
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func shuffled[T any](s []T) []T {
	s = slices.Clone(s)
	seeded().Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
	return s
}
