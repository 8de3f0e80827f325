// Browser is a client that the tests compile to WebAssembly. Its arguments are
// a URL that refuses it and one that does not.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
)

type (
	Score  struct{ Points, Rank uint64 }
	Ask    struct{ N uint64 }
	Answer struct{ Entity entity.ID }
)

func main() {
	play(os.Args[1], func(_ *group.Group, c *netsync.Client) bool { return c.Err() != nil })
	fmt.Println("the first address failed")
	play(os.Args[2], func(g *group.Group, _ *netsync.Client) bool {
		for _, answer := range events.Frame[Answer](g) {
			score, _ := group.Get[Score](g, answer.Entity)
			fmt.Println("answered", score.Points)
			return true
		}
		return false
	})
}

func play(url string, done func(*group.Group, *netsync.Client) bool) {
	g := group.New()
	g.Register(member.Define[Score]("score"))
	declared := []netsync.Event{netsync.FromClient[Ask]("ask"), netsync.FromServer[Answer]("answer")}
	client := netsync.NewClient(g, ws.Dialer(url), netsync.ClientConfig{Events: declared, Timeout: time.Minute})
	defer client.Close()
	events.Send(g, Ask{N: 42})
	for ; !done(g, client); time.Sleep(time.Millisecond) {
		if err := client.Update(); err != nil {
			log.Fatal(err)
		}
		g.Step()
	}
}
