package snapshot_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

func ExampleCheckpoints() {
	g := group.New()
	g.Register(member.Define[Place]("place"))
	ship := g.Spawn(Place{})
	inputs := []float64{1, 1, 1, 1} // the last two are guesses

	checkpoints := snapshot.NewCheckpoints(g, 8)
	runUntil := func(tick uint64) {
		for g.Tick() < tick {
			if err := checkpoints.Take(); err != nil {
				log.Fatal(err)
			}
			group.Mut[Place](g, ship).X += inputs[g.Tick()]
			g.Step()
		}
	}
	runUntil(4)

	inputs[2] = -5 // the real input of tick 2 arrives late
	if err := checkpoints.Restore(2); err != nil {
		log.Fatal(err)
	}
	runUntil(4)

	fmt.Println(group.Get[Place](g, ship))
	// Output: {-2 0} true
}

func ExampleHash() {
	ours, theirs := group.New(), group.New()
	ours.Spawn()
	theirs.Spawn()
	theirs.SpawnLocal()
	a, _ := snapshot.Hash(ours)
	b, _ := snapshot.Hash(theirs)
	theirs.Spawn()
	c, _ := snapshot.Hash(theirs)
	fmt.Println(a == b, a == c)
	// Output: true false
}

func ExampleTransact() {
	type Gold struct{ Coins int }
	g := group.New()
	buyer := g.Spawn(Gold{30})

	err := snapshot.Transact(g, func() error {
		g.Spawn(Title("sword"), group.ChildOf{Parent: buyer})
		gold := group.Mut[Gold](g, buyer)
		if gold.Coins -= 50; gold.Coins < 0 {
			return errors.New("too dear")
		}
		return nil
	})

	gold, _ := group.Get[Gold](g, buyer)
	fmt.Println(err, gold.Coins, g.Children(buyer))
	// Output: too dear 30 []
}

func ExamplePrefab() {
	g := group.New()
	g.Register(member.Define[Title]("title"), member.Define[Place]("place"))
	tower := g.Spawn(Title("tower"))
	g.Spawn(Title("flag"), group.ChildOf{Parent: tower})

	prefab, err := snapshot.NewTreePrefab(g, tower)
	if err != nil {
		log.Fatal(err)
	}
	for x := range 2 {
		instance, err := prefab.Import(g)
		if err != nil {
			log.Fatal(err)
		}
		root := instance.Roots()[0]
		group.Set(g, root, Place{X: float64(x)})
		fmt.Println(root, g.Children(root))
	}
	// Output:
	// 2v1 [3v1]
	// 4v1 [5v1]
}

func ExampleLoadPrefab() {
	editor, g := group.New(), group.New()
	editor.SpawnN(3)
	var file bytes.Buffer
	if err := snapshot.Save(&file, editor); err != nil {
		log.Fatal(err)
	}

	cave, err := snapshot.LoadPrefab(&file, g)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := cave.Import(g) // the player comes near
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Len())
	g.DespawnAll(instance.Entities) // and walks away
	fmt.Println(g.Len())
	// Output:
	// 3
	// 0
}

func ExampleClone() {
	g := group.New()
	knight := g.Spawn(Title("knight"))
	g.Spawn(Title("sword"), group.ChildOf{Parent: knight})

	twin, err := snapshot.Clone(g, knight)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(group.Get[Title](g, g.Children(twin)[0]))
	// Output: sword true
}
