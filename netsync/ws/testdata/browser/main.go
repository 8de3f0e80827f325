//go:build js

// Browser is a client that the tests compile to WebAssembly. Its arguments are
// a URL that refuses it and two that do not.
package main

import (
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
	playInFrames(os.Args[3])
}

// playInFrames updates a client in each animation frame, which a hidden page does not get, until
// the page sets "done". It tells the page its tick, and how often it has connected.
func playInFrames(url string) {
	page := js.Global()
	g, client := newClient(url)
	defer closeFromCallback(client)
	frames := make(chan struct{}, 1)
	onFrame := js.FuncOf(func(js.Value, []js.Value) any {
		frames <- struct{}{}
		return nil
	})
	for !page.Get("done").Truthy() {
		page.Call("requestAnimationFrame", onFrame)
		<-frames
		if err := client.Update(); err != nil {
			log.Fatal(err)
		}
		page.Set("tick", g.Tick())
		page.Set("connections", client.Stats().Connections)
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

func newClient(url string) (*group.Group, *netsync.Client) {
	g := group.New()
	g.Register(member.Define[Score]("score"))
	declared := []netsync.Event{netsync.FromClient[Ask]("ask"), netsync.FromServer[Answer]("answer")}
	return g, netsync.NewClient(g, ws.Dialer(url), netsync.ClientConfig{Events: declared, Timeout: time.Minute})
}

func play(url string, done func(*group.Group, *netsync.Client) bool) {
	g, client := newClient(url)
	defer closeFromCallback(client)
	events.Send(g, Ask{N: 42})
	for ; !done(g, client); time.Sleep(time.Millisecond) {
		if err := client.Update(); err != nil {
			log.Fatal(err)
		}
		g.Step()
	}
}
