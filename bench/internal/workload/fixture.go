package workload

import (
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

var (
	extras = []any{C0{}, C1{}, C2{}, C3{}, C4{}, C5{}, C6{}, C7{}, C8{}, C9{}}

	core = member.NewRegistry(
		member.Define[Position]("position"), member.Define[Velocity]("velocity"), member.Define[Spot]("spot"),
		member.Define[C0]("c0"), member.Define[C1]("c1"), member.Define[C2]("c2"), member.Define[C3]("c3"),
		member.Define[C4]("c4"), member.Define[C5]("c5"), member.Define[C6]("c6"), member.Define[C7]("c7"),
		member.Define[C8]("c8"), member.Define[C9]("c9"),
		member.Define[Stats]("stats"), member.Define[Health]("health"), member.Define[Heading]("heading"),
		member.Define[Goal]("goal"), member.Define[Local]("local"), member.Define[Global]("global"),
		member.Define[parent]("parent"), member.Define[Place]("place"), member.Define[Motion]("motion"),
	)
	ui   = member.NewRegistry(member.Define[Label]("label", member.Transient()))
	game = member.NewRegistry(member.Define[Drift]("drift"))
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
	g.Spawn(Label{"bystander"}, Drift{})
	return g
}

// Travelled returns where that many steps of Unit lead.
func Travelled(runs int) Position { return Position{float64(runs) * Unit.X, float64(runs) * Unit.Y} }

// AllTravelled returns the check that each entity moved by Unit in each run.
func AllTravelled[E any](entities []E, position func(E) Position) func(runs int) error {
	return func(runs int) error {
		return ExpectEach("position", entities, position, func(int) Position { return Travelled(runs) })
	}
}

func allTravelled(g *group.Group, entities []entity.ID) func(int) error {
	return AllTravelled(entities, valueOf[Position](g))
}

// valueOf returns a function that gives an entity's T, or zero.
func valueOf[T any](g *group.Group) func(entity.ID) T {
	return func(e entity.ID) T {
		v, _ := group.Get[T](g, e)
		return v
	}
}

// Seeded returns a generator that gives the same numbers every time.
func Seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// Shuffled returns a copy of s, in an order that depends only on its length.
func Shuffled[T any](s []T) []T {
	s = slices.Clone(s)
	Seeded().Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
	return s
}
