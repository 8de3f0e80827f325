package relation_test

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
)

func Example() {
	type Follows struct{ Leader entity.ID }

	g := group.New()
	g.Register(relation.Define[Follows]("follows", relation.Cascade))
	squads := relation.One[Follows](g)

	captain := g.Spawn()
	archer := g.Spawn(Follows{captain})
	squads.Link(g.Spawn(), Follows{captain})
	for soldier := range squads.Sources(captain) {
		fmt.Println(soldier)
	}
	g.Despawn(captain) // and with it the squad
	fmt.Println(g.Alive(archer))
	// Output:
	// 1v1
	// 2v1
	// false
}

func ExampleMany() {
	type Allies []entity.ID
	type Debt struct {
		To   entity.ID
		Gold int
	}
	type Debts []Debt

	g := group.New()
	g.AddWorld("social", member.NewRegistry(
		relation.Define[Allies]("allies", relation.Symmetric),
		relation.Define[Debts]("debts", relation.Unlink, member.Private()),
	))
	allies, debts := relation.Many[Allies](g), relation.Many[Debts](g)

	ann, bob := g.Spawn(), g.Spawn()
	allies.Link(ann, bob)
	debts.Link(ann, Debt{To: bob, Gold: 30})
	for creditor, debt := range debts.Links(ann) {
		fmt.Println(creditor, debt.Gold, allies.Has(creditor, ann))
	}
	// Output: 1v1 30 true
}

func ExampleTree() {
	g := group.New()
	g.Register(relation.DefineTree())
	tree := relation.TreeOf(g)

	menu, quit, play := g.Spawn(), g.Spawn(), g.Spawn()
	tree.Append(menu, quit)
	tree.Insert(menu, 0, play)
	fmt.Println(slices.Collect(tree.Children(menu))) // play, quit
	// Output: [2v1 1v1]
}
