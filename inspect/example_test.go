package inspect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

type Health struct{ Current, Max int }

// fetch serves one request on loopback while the game runs, and then ends the game.
func fetch(mux *http.ServeMux, path string, finish func()) {
	defer finish()
	server := httptest.NewServer(mux)
	defer server.Close()
	reply, err := server.Client().Get(server.URL + path)
	if err != nil {
		log.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	_, afterTick, _ := bytes.Cut(body, []byte(","))
	fmt.Printf("%s", afterTick)
}

func ExampleInspector_Poll() {
	g, mux := group.New(), http.NewServeMux()
	g.Register(member.Define[Health]("health"))
	g.Spawn(Health{7, 10})
	ctx, finish := context.WithCancel(context.Background())

	inspector := inspect.New(g)
	mux.Handle("/inspect/", inspector)

	go fetch(mux, "/inspect/api/entity?id=0v1", finish)
	for ctx.Err() == nil {
		if inspector.Poll() { // false while paused
			// ... the systems of one tick ...
			g.Step()
		}
		time.Sleep(time.Second / 60)
	}
	// Output:
	// "id":"0v1","tags":[],"components":[{"name":"health","world":"game","value":{"Current":7,"Max":10},"exact":true}],"children":[],"childCount":0}
}

func ExamplePlugin() {
	g, mux := group.New(), http.NewServeMux()
	game := schedule.Plugin{Name: "game", Types: []member.Definition{member.Define[Health]("health")}}

	app, err := schedule.New(g, schedule.Config{}, game, inspect.Plugin(mux, "/inspect/"))
	if err != nil {
		log.Fatal(err)
	}

	g.SpawnN(1000, Health{10, 10})
	ctx, finish := context.WithCancel(context.Background())
	go fetch(mux, "/inspect/api/entities?with=health&limit=0", finish)
	if err := app.Run(ctx); !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
	// Output:
	// "total":1000,"offset":0,"entities":[]}
}
