//go:build !js

package cluster_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/cluster/embedded"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
	"github.com/orrery/orrery/schedule"
)

// rules finishes the game in its third tick after each start.
var rules = schedule.Plugin{Name: "rules", Systems: []schedule.System{
	schedule.Update.System("count", func(s *schedule.Setup) schedule.Func {
		here, app := schedule.ReadResource[cluster.Here](s), s.App()
		return func(t schedule.Time) error {
			if t.Tick%3 == 2 {
				fmt.Println(here.Get().Zone, "has played tick", t.Tick)
				app.Finish()
			}
			return nil
		}
	}),
}}

func newGame() (cluster.Game, error) {
	var server *netsync.Server
	send := schedule.Exclusive(func(*group.Group, schedule.Time) error { return server.Update() })
	network := schedule.Plugin{Name: "network", Systems: []schedule.System{schedule.FrameEnd.System("send", send)}}
	g := group.New()
	app, err := schedule.New(g, schedule.Config{}, rules, network, cluster.Plugin())
	server = netsync.NewServer(g, netsync.ServerConfig{})
	return cluster.Game{App: app, Server: server}, err
}

func runZone(ctx context.Context, c *cluster.Cluster) error {
	game, err := newGame()
	if err != nil {
		return err
	}
	zone, err := c.NewZone("north", game, cluster.ZoneConfig{})
	if err != nil {
		return err
	}
	return zone.Run(ctx)
}

func Example() {
	folder, err := os.MkdirTemp("", "zones")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	address, mux := "", http.NewServeMux()

	conn, stop, err := embedded.Dial(address, folder)
	if err != nil {
		log.Fatal(err)
	}
	defer stop()
	c, err := cluster.New(conn, cluster.Config{})
	if err != nil {
		log.Fatal(err)
	}

	gateway, err := c.NewGateway(cluster.GatewayConfig{
		NewGame: newGame,
		Home:    func(player string) string { return "north" },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer gateway.Close()
	mux.Handle("/play", ws.Handler(gateway.Server()))

	for range 2 {
		if err := runZone(context.Background(), c); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// north has played tick 2
	// north has played tick 5
}
