package join_test

import (
	"cmp"
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/tags"
)

type (
	Position struct{ X, Y float64 }
	Velocity struct{ X, Y float64 }
	Label    struct{ Text string }
	Health   struct{ Points int }
)

func newGame() *group.Group {
	g := group.New()
	g.AddWorld("core", member.NewRegistry(member.Define[Position]("position"), member.Define[Velocity]("velocity")))
	g.AddWorld("ui", member.NewRegistry(member.Define[Label]("label")))
	return g
}

func Example() {
	g := newGame()
	g.Spawn(Position{}, Velocity{X: 1}, Label{"hero"})
	g.Spawn(Position{}, Velocity{Y: 2})

	moving := join.New3[Position, join.Read[Velocity], join.Maybe[Label]](g)
	for e, row := range moving.All() {
		pos, vel, label := row.Get()
		pos.X += vel.Get().X
		pos.Y += vel.Get().Y
		if label, ok := label.Get(); ok {
			fmt.Println(e, label.Text, *pos)
		}
	}
	// Output: 0v1 hero {1 0}
}

func ExampleQuery2_Chunks() {
	g := newGame()
	g.SpawnN(1000, Position{}, Velocity{X: 1})

	moving := join.New2[Position, join.Read[Velocity]](g)
	for ids, chunk := range moving.Chunks() {
		pos, vel := chunk.Get()
		for i := range pos {
			pos[i].X += vel[i].Get().X
		}
		fmt.Println(len(ids), "rows")
	}
	// Output: 1000 rows
}

func ExampleChanged() {
	g := newGame()
	units := g.SpawnN(3, Health{10})

	hurt := join.New1[join.Read[Health]](g, join.Changed[Health]())
	for range hurt.All() { // the first run sees all three
	}
	group.Mut[Health](g, units[1]).Points -= 4
	for e, row := range hurt.All() {
		fmt.Println(e, row.Get().Get().Points)
	}
	// Output: 1v1 6
}

func ExampleOrderBy() {
	g := newGame()
	g.Spawn(Label{"front"}, Position{Y: 9})
	g.Spawn(Label{"back"}, Position{Y: 1})

	backToFront := join.OrderBy(func(a, b Position) int { return cmp.Compare(a.Y, b.Y) })
	for _, row := range join.New1[join.Read[Label]](g, backToFront).All() {
		fmt.Println(row.Get().Get().Text)
	}
	// Output:
	// back
	// front
}

func ExampleDespawn() {
	g := newGame()
	expired := tags.Named(g, "expired")
	for _, e := range g.SpawnN(5, Position{})[:2] {
		expired.Add(e)
	}

	fmt.Println(join.Despawn(join.New0(g, join.Tagged(expired))), g.Len())
	// Output: 2 3
}

func ExampleAnyOf() {
	g := newGame()
	g.Spawn(Label{"moves"}, Velocity{})
	g.Spawn(Label{"lives"}, Health{})
	g.Spawn(Label{"scenery"})

	active := join.New1[join.Read[Label]](g, join.AnyOf(join.With[Velocity](), join.With[Health]()))
	fmt.Println(active.Count())
	// Output: 2
}

func ExampleRemoved() {
	g := newGame()
	units := g.SpawnN(3, Position{}, Velocity{})
	bodies := map[entity.ID]string{units[0]: "a", units[1]: "b", units[2]: "c"}

	stopped := join.New0(g, join.Removed[Velocity]())
	group.Remove[Velocity](g, units[0])
	g.Despawn(units[1])
	for e := range stopped.All() { // both
		delete(bodies, e)
	}
	fmt.Println(bodies)
	// Output: map[2v1:c]
}

func ExampleIncludeDisabled() {
	g := newGame()
	bullet := g.SpawnN(3, Position{})[0]

	tags.Disabled(g).Add(bullet)
	inPlay := join.New1[Position](g)
	all := join.New1[Position](g, join.IncludeDisabled())
	fmt.Println(inPlay.Count(), all.Count())
	// Output: 2 3
}

func ExampleRelated() {
	g := newGame()
	ship := g.Spawn()
	g.SpawnN(2, Health{5}, group.ChildOf{Parent: ship})
	g.Spawn(Health{5})

	crew := join.New1[Health](g, join.Related[group.ChildOf]())
	for _, row := range crew.To(ship).All() {
		row.Get().Points--
	}
	fmt.Println(join.New0(g, join.Equal(Health{4})).Count())
	// Output: 2
}

func ExampleParentsFirst() {
	type Offset struct{ X, Y float64 }
	g := newGame()
	hand, arm := g.Spawn(Position{}, Offset{X: 1}), g.Spawn(Position{}, Offset{X: 10})
	group.Set(g, hand, group.ChildOf{Parent: arm})
	group.Set(g, arm, group.ChildOf{Parent: g.Spawn(Position{}, Offset{X: 100})})

	placing := join.New3[Position, join.Read[Offset], join.Parent[Position]](g, join.ParentsFirst())
	for _, row := range placing.All() {
		pos, offset, parent := row.Get()
		origin, _ := parent.Get() // zero for a root
		pos.X, pos.Y = origin.X+offset.Get().X, origin.Y+offset.Get().Y
	}
	fmt.Println(group.Get[Position](g, hand))
	// Output: {111 0} true
}

func Example_spawningInALoop() {
	g := newGame()
	g.SpawnN(2, Position{})

	commands := group.NewCommands(g)
	for e, row := range join.New1[join.Read[Position]](g, join.Without[Velocity]()).All() {
		g.Spawn(row.Get().Get(), Velocity{Y: 1}) // in a table that the loop leaves out
		commands.Despawn(e)
	}
	commands.Apply()
	fmt.Println(g.Len())
	// Output: 2
}
