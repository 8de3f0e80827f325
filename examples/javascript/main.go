//go:build !js

// Javascript is a small server for client.js, a client in another language that is
// written from docs/protocol.md alone.
//
//	go run ./examples/javascript
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

type (
	// Position is quantized.
	Position struct{ X, Y float32 }
	// Tower is of fixed size, and so travels in columns.
	Tower struct {
		Lit    bool
		Guards [2]int16
	}
	// Name is not.
	Name string
	// Treasury is a resource.
	Treasury struct{ Gold int }
	// Build is a client's order.
	Build struct {
		X, Y float32
		Near entity.ID
	}
	// Built is the answer.
	Built struct{ Tower entity.ID }
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("in examples/javascript, run: npm install && node client.js ws://%s/play\n", listener.Addr())
	log.Fatal(serve(context.Background(), listener))
}

func serve(ctx context.Context, listener net.Listener) error {
	g := group.New()
	g.Register(
		member.Define[Position]("position", member.Quantize("X", -100, 100, 0.25), member.Quantize("Y", -100, 100, 0.25)), member.Define[Tower]("tower"),
		member.Define[Name]("name"), member.DefineResource[Treasury]("treasury"))
	resources.Insert(g, Treasury{Gold: 100})
	g.Spawn(Name("keep"), Position{X: -1, Y: 2}, Tower{Guards: [2]int16{7, -8}})
	g.SpawnN(3, Position{})

	protocol := []netsync.Event{netsync.FromClient[Build]("build"), netsync.FromServer[Built]("built")}
	server := netsync.NewServer(g, netsync.ServerConfig{Events: protocol})
	defer server.Close()
	web := &http.Server{Handler: ws.Handler(server), ReadHeaderTimeout: 10 * time.Second}
	defer web.Close()
	go func() { _ = web.Serve(listener) }() // until it is closed

	for range time.Tick(time.Second / 20) {
		for _, order := range events.Frame[netsync.From[Build]](g) {
			build(g, order.Client, order.Event)
		}
		if err := cmp.Or(server.Update(), ctx.Err()); err != nil {
			return err
		}
		g.Step()
	}
	return nil
}

func build(g *group.Group, client netsync.ClientID, order Build) {
	neighbour := group.Mut[Tower](g, order.Near)
	if neighbour == nil {
		return
	}
	neighbour.Lit = true
	tower := g.Spawn(Position{X: order.X, Y: order.Y}, Tower{}, group.ChildOf{Parent: order.Near})
	tags.Named(g, "new").Add(tower)
	resources.Mut[Treasury](g).Gold -= 10
	netsync.SendTo(g, client, Built{tower})
}
