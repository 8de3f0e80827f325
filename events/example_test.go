package events_test

import (
	"fmt"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
)

type Hit struct{ Damage int }

func Example() {
	g := group.New()
	events.Send(g, Hit{1})
	g.Step()
	events.Send(g, Hit{2})
	fmt.Println(events.Read[Hit](g), events.Frame[Hit](g))
	// Output: [{1} {2}] [{1}]
}

func ExampleConsume() {
	g := group.New()
	var hits events.Cursor[Hit]
	events.Send(g, Hit{1})
	fmt.Println(events.Consume(g, &hits), events.Consume(g, &hits))

	events.Send(g, Hit{2})
	g.Step()
	g.Step()
	fmt.Println(events.Consume(g, &hits), hits.Missed())
	// Output:
	// [{1}] []
	// [] 1
}

func ExampleReader() {
	g := group.New()
	hits := events.NewReader[Hit](g)
	defer hits.Close()
	for frame := range 4 {
		events.Send(g, Hit{frame})
		g.Step()
	}
	fmt.Println(hits.Consume())
	// Output: [{0} {1} {2} {3}]
}
