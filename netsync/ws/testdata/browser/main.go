//go:build js

// Browser is a client that the tests compile to WebAssembly. Its arguments are
// a URL that refuses it and one that does not.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"syscall/js"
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
	hide(os.Args[2])
}

// hide prints whether a connection is asleep before and after the page says that it is hidden.
func hide(url string) {
	conn, err := ws.Dialer(url)(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	for _, hidden := range []bool{false, true} {
		js.Global().Get("Object").Call("defineProperty", js.Global().Get("document"), "hidden", map[string]any{"value": hidden, "configurable": true})
		fmt.Println("asleep", conn.(netsync.SleepyConn).Asleep())
	}
}

// closeFromCallback closes a client as a page's button would, and complains if that freezes the page.
func closeFromCallback(client *netsync.Client) {
	took := make(chan time.Duration, 1)
	js.Global().Call("setTimeout", js.FuncOf(func(js.Value, []js.Value) any {
		start := time.Now()
		_ = client.Close() // the server checks the goodbye
		took <- time.Since(start)
		return nil
	}))
	if <-took >= time.Second {
		fmt.Println("Close waited for a hang-up that could not arrive")
	}
}

func play(url string, done func(*group.Group, *netsync.Client) bool) {
	g := group.New()
	g.Register(member.Define[Score]("score"))
	declared := []netsync.Event{netsync.FromClient[Ask]("ask"), netsync.FromServer[Answer]("answer")}
	client := netsync.NewClient(g, ws.Dialer(url), netsync.ClientConfig{Events: declared, Timeout: time.Minute})
	defer closeFromCallback(client)
	events.Send(g, Ask{N: 42})
	for ; !done(g, client); time.Sleep(time.Millisecond) {
		if err := client.Update(); err != nil {
			log.Fatal(err)
		}
		g.Step()
	}
}
