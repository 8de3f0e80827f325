//go:build !js

package ws_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
)

type Tower struct{ X, Y int }
type Build struct{ X, Y int }

var components = member.NewRegistry(member.Define[Tower]("tower"))
var protocol = []netsync.Event{netsync.FromClient[Build]("build")}

func host(ctx context.Context, g *group.Group, mux *http.ServeMux) error {
	server := netsync.NewServer(g, netsync.ServerConfig{Events: protocol})
	defer server.Close()
	mux.Handle("/play", ws.Handler(server))
	for range time.Tick(time.Second / 20) {
		for _, order := range events.Frame[netsync.From[Build]](g) {
			g.Spawn(Tower(order.Event))
		}
		if err := cmp.Or(server.Update(), ctx.Err()); err != nil {
			return err
		}
		g.Step()
	}
	return nil
}

func play(g *group.Group, url string, draw func() (quit bool)) error {
	client := netsync.NewClient(g, ws.Dialer(url), netsync.ClientConfig{Events: protocol})
	defer client.Close()
	events.Send(g, Build{X: 3, Y: 4})
	for range time.Tick(time.Second / 60) {
		if err := client.Update(); err != nil || draw() {
			return err
		}
		g.Step()
	}
	return nil
}

func Example() {
	world, replica := group.New(), group.New()
	world.AddWorld("core", components)
	replica.AddWorld("core", components)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer listener.Close()
	ctx, stop := context.WithCancel(context.Background())
	mux, stopped := http.NewServeMux(), make(chan error)
	go func() { _ = http.Serve(listener, mux) }() // until the listener closes
	go func() { stopped <- host(ctx, world, mux) }()

	towers := join.New1[join.Read[Tower]](replica)
	err = play(replica, "ws://"+listener.Addr().String()+"/play", func() bool {
		for _, row := range towers.All() {
			fmt.Println("a tower at", row.Get().Get())
		}
		return towers.Count() > 0
	})
	stop()
	fmt.Println(err, <-stopped)
	// Output:
	// a tower at {3 4}
	// <nil> context canceled
}
