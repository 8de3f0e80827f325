package identity_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

type Loyalty struct{ Faction, Rival entity.ID }

func newServer() *group.Group {
	g := group.New()
	g.Register(member.Define[Loyalty]("loyalty"), identity.Define())
	return g
}

func Example() {
	g := group.New()
	hero := g.Spawn()

	ids := identity.For(g)
	if err := ids.Give(hero, "player/ada"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ids.Find("player/ada"))
	// Output: 0v1 true
}

// A character is stored at logout, and comes back on another server.
func Example_anotherServer() {
	g, other := newServer(), newServer()
	hero := g.Spawn(identity.ID("player/ada"), Loyalty{Faction: g.Spawn(identity.ID("faction/red")), Rival: g.Spawn()})
	other.SpawnN(5)
	other.Spawn(identity.ID("faction/red"))
	var stored bytes.Buffer
	prefab, err := snapshot.NewTreePrefab(g, hero)
	if err == nil {
		err = prefab.Save(&stored)
	}
	if err != nil {
		log.Fatal(err)
	}

	character, err := snapshot.LoadPrefab(&stored, other)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := character.Import(other)
	if err != nil {
		log.Fatal(err) // identity.ErrTaken, if she is there already
	}
	for _, cut := range instance.Cut {
		fmt.Println(cut) // "loyalty" of 6v1 referred to 1v1
	}

	hero, _ = identity.For(other).Find("player/ada")
	loyalty, _ := group.Get[Loyalty](other, hero)
	fmt.Println(identity.For(other).Of(loyalty.Faction))
	// Output:
	// "loyalty" of 6v1 referred to 1v1
	// faction/red true
}
