package delta_test

import (
	"fmt"
	"log"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
)

func Example() {
	server, client := newGame(), newGame()
	source, replica := delta.NewSource(server), delta.NewReplica(client)

	hero := server.Spawn(Position{})
	for range 3 {
		group.Mut[Position](server, hero).X++
		server.Step()

		data, _, err := source.Since(replica.Cursor())
		if err != nil {
			log.Fatal(err)
		}
		if err := replica.Apply(data); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(group.Get[Position](client, hero))
	fmt.Println(delta.Compare(server, client))
	// Output:
	// {3 0} true
	// <nil>
}

func ExampleView() {
	server, client := newGame(), newGame()
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	hero, rival, spy := server.Spawn(Bag{}), server.Spawn(Bag{}), server.Spawn(Bag{})

	view := delta.NewView(source)
	delta.SetAccess[Bag](view, delta.OwnerOnly)
	view.Own(hero)
	view.Show(rival)

	if _, err := source.Capture(); err != nil { // once a tick
		log.Fatal(err)
	}
	data, _, err := view.Encode(replica.Cursor()) // once for each client
	if err != nil {
		log.Fatal(err)
	}

	if err := replica.Apply(data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(group.Has[Bag](client, hero), group.Has[Bag](client, rival))
	fmt.Println(client.Alive(rival), client.Alive(spy))
	// Output:
	// true false
	// true false
}

func ExampleBudget() {
	server, client := newGame(), newGame()
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	server.SpawnN(1000, Position{})

	view := delta.NewView(source)
	view.ShowAll()
	budget := delta.NewBudget(view, 1200, nil)

	largest := 0
	for client.Len() < server.Len() {
		if _, err := source.Capture(); err != nil {
			log.Fatal(err)
		}
		data, _, err := budget.Encode(replica.Cursor())
		if err != nil {
			log.Fatal(err)
		}
		if err := replica.Apply(data); err != nil {
			log.Fatal(err)
		}
		largest = max(largest, len(data))
	}
	fmt.Println(largest <= 1200, budget.Deferred())
	// Output: true 0
}

func ExampleCursor_WithFormat() {
	server, client := newGame(), newGame()
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	hero := server.Spawn(Bag{Items: make([]string, 10_000)})
	for _, item := range []string{"rope", "axe"} {
		group.Mut[Bag](server, hero).Items[500] = item

		data, _, err := source.Since(replica.Cursor().WithFormat(2))
		if err != nil {
			log.Fatal(err)
		}
		if err := replica.Apply(data); err != nil {
			log.Fatal(err)
		}
		fmt.Println(len(data) < 100)
	}
	// Output:
	// false
	// true
}
