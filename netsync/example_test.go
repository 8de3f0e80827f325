package netsync_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

// step runs one tick of a server and its client.
func step(server *netsync.Server, world *group.Group, client *netsync.Client, replica *group.Group) {
	if err := errors.Join(server.Update(), client.Update()); err != nil {
		log.Fatal(err)
	}
	world.Step()
	replica.Step()
	time.Sleep(time.Millisecond)
}

func Example() {
	world, replica := newGroup(), newGroup()
	protocol := []netsync.Event{netsync.FromClient[Order]("order"), netsync.FromServer[Alert]("alert")}
	server := netsync.NewServer(world, netsync.ServerConfig{Events: protocol})
	defer server.Close()
	link := &netsync.Link{Seed: 1, Loss: 0.2, Delay: 5 * time.Millisecond}
	client := netsync.NewClient(replica, link.Dialer(server), netsync.ClientConfig{Events: protocol})
	defer client.Close()

	events.Send(replica, Order{N: 30})
	for {
		step(server, world, client, replica)
		for _, order := range events.Frame[netsync.From[Order]](world) {
			netsync.SendTo(world, order.Client, Alert{Text: "recruited", At: world.Spawn(Health{HP: order.Event.N})})
		}
		for _, alert := range events.Frame[Alert](replica) {
			health, _ := group.Get[Health](replica, alert.At)
			fmt.Println(alert.Text, alert.At, "with health", health.HP)
			return
		}
	}
	// Output: recruited 0v1 with health 30
}

func ExampleServerConfig_authenticate() {
	server := netsync.NewServer(newGroup(), netsync.ServerConfig{
		Authenticate: func(_ context.Context, login netsync.Login) (name string, err error) {
			if len(login.Credentials) == 0 {
				return "", errors.New("no ticket")
			}
			return string(login.Credentials), nil
		},
	})
	defer server.Close()
	client := netsync.NewClient(newGroup(), new(netsync.Link).Dialer(server), netsync.ClientConfig{})
	defer client.Close()

	for client.Update() == nil {
		time.Sleep(time.Millisecond)
	}
	fmt.Println(client.Err())
	// Output: netsync: access denied: no ticket
}

func ExampleInterpolate() {
	world, replica := newGroup(), newGroup()
	server := netsync.NewServer(world, netsync.ServerConfig{})
	defer server.Close()
	client := netsync.NewClient(replica, new(netsync.Link).Dialer(server), netsync.ClientConfig{})
	defer client.Close()
	smooth := netsync.Interpolate(client, 100*time.Millisecond, func(a, b Position, t float64) Position {
		return Position{X: a.X + (b.X-a.X)*t, Y: a.Y + (b.Y-a.Y)*t}
	})

	world.Spawn(Position{X: 1, Y: 2})
	for client.ID() == 0 {
		step(server, world, client, replica)
	}
	for e, at := range smooth.All() {
		fmt.Println("draw", e, "at", at)
	}
	// Output: draw 0v1 at {1 2}
}

func ExampleServer_View() {
	world, replica := newGroup(), newGroup()
	hero, spy := world.Spawn(Position{}), world.Spawn(Position{})
	server := netsync.NewServer(world, netsync.ServerConfig{Views: true})
	defer server.Close()
	client := netsync.NewClient(replica, new(netsync.Link).Dialer(server), netsync.ClientConfig{})
	defer client.Close()

	for client.ID() == 0 {
		for _, joined := range events.Frame[netsync.Joined](world) {
			server.View(joined.Client).Show(hero)
		}
		step(server, world, client, replica)
	}
	fmt.Println(replica.Alive(hero), replica.Alive(spy))
	// Output: true false
}

func ExampleNewTimeline() {
	world, replica := newGroup(), newGroup()
	server := netsync.NewServer(world, netsync.ServerConfig{Events: declared})
	defer server.Close()
	client := netsync.NewClient(replica, new(netsync.Link).Dialer(server), netsync.ClientConfig{Events: declared})
	defer client.Close()

	timeline := netsync.NewTimeline(client, 100*time.Millisecond)
	positions := netsync.NewTrack(timeline, lerp)
	alerts := netsync.NewDelayedEvents[Alert](timeline)

	for client.ID() == 0 {
		step(server, world, client, replica)
	}
	netsync.Broadcast(world, Alert{Text: "bang", At: world.Spawn(Position{X: 1, Y: 2})})
	for {
		step(server, world, client, replica)
		for _, alert := range alerts.Consume() {
			at, _ := positions.Get(alert.At)
			fmt.Println(alert.Text, "at", at)
			return
		}
	}
	// Output: bang at {1 2}
}

func ExampleNewInterest() {
	world, replica := newGroup(), newGroup()
	near, far := world.Spawn(Position{X: 40}), world.Spawn(Position{X: 400})
	server := netsync.NewServer(world, netsync.ServerConfig{Views: true})
	defer server.Close()
	client := netsync.NewClient(replica, new(netsync.Link).Dialer(server), netsync.ClientConfig{})
	defer client.Close()

	area := netsync.NewInterest(server, 50, 5, func(p Position) (x, y float64) { return p.X, p.Y })
	for client.ID() == 0 {
		for _, joined := range events.Frame[netsync.Joined](world) {
			hero := world.Spawn(Position{})
			server.View(joined.Client).Keep(hero)
			area.Follow(joined.Client, hero)
		}
		step(server, world, client, replica)
	}
	fmt.Println(replica.Alive(near), replica.Alive(far))
	// Output: true false
}

func ExampleServer_AddHost() {
	world := newGroup()
	server := netsync.NewServer(world, netsync.ServerConfig{Events: declared})
	defer server.Close()

	me := server.AddHost("ann")
	events.Send(world, Order{N: 30})
	server.Receive()

	for _, order := range events.Read[netsync.From[Order]](world) {
		fmt.Println(order.Client == me, order.Event.N)
	}
	// Output: true 30
}
