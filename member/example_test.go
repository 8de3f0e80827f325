package member_test

import (
	"fmt"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

type (
	Position struct{ X, Y float64 }
	Label    struct{ Text string }
)

func Example() {
	core := member.NewRegistry(member.Define[Position]("position"))
	ui := member.NewRegistry(member.Define[Label]("label", member.Transient()))

	g := group.New()
	g.AddWorld("core", core)
	g.AddWorld("ui", ui)
	g.Spawn(Position{}, Label{"hero"}) // a row in each
	g.Spawn(Position{})
	for _, w := range g.Worlds() {
		fmt.Println(w.Index(), w.Name(), w.Len())
	}
	// Output:
	// 0 core 2
	// 1 ui 1
}

func ExampleLog() {
	g := group.New()
	log := g.AddWorld("core", member.NewRegistry(member.Define[Position]("position"))).Log()
	log.Start()
	cursor := log.Sequence()

	e := g.Spawn(Position{})
	g.Step()
	g.Despawn(e)

	entries, complete := log.Since(cursor)
	for _, entry := range entries {
		fmt.Printf("tick %d: %v %v %q\n", entry.Tick, entry.Entity, entry.Change, entry.Name)
	}
	fmt.Println(complete)
	// Output:
	// tick 0: 0v1 arrived ""
	// tick 0: 0v1 added "position"
	// tick 1: 0v1 removed "position"
	// tick 1: 0v1 left ""
	// true
}
