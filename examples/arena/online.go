//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// patience bounds each wait. It is long because one machine plays every part.
const patience = time.Minute

var orderEvents = []netsync.Event{netsync.FromClient[battle.Order]("order")}

// network describes the clients of a battle and how they connect.
type network struct {
	clients   int
	transport string
	loss      float64
}

// match is a battle that is served to clients.
type match struct {
	game   *schedule.App
	server *netsync.Server
	pace   *time.Ticker
	cursor events.Cursor[netsync.From[battle.Order]]

	orders           int
	playing, syncing time.Duration
}

// playOnline plays a battle in real time for clients on loopback, and reports on them.
func playOnline(out io.Writer, config battle.Config, ticks int, n network) error {
	game, err := battle.New(config)
	if err != nil {
		return err
	}
	m := &match{game: game, pace: time.NewTicker(battle.Step)}
	defer m.pace.Stop()
	m.server = netsync.NewServer(game.Group(), netsync.ServerConfig{
		Events: orderEvents, MaxClients: 2 * max(n.clients, 1), Timeout: patience, HandshakeTimeout: patience,
	})
	defer m.server.Close()
	way, err := openTransport(m.server, n)
	if err != nil {
		return err
	}
	defer way.Close()

	crowd := gather(n.clients, way.dial, uint64(ticks))
	defer crowd.disperse()
	if err := m.serveUntil("connect", crowd, func() bool { return len(m.server.Stats()) >= n.clients }); err != nil {
		return err
	}
	if err := m.play(out, ticks); err != nil {
		return err
	}
	ended := time.Now()
	if err := m.serveUntil("catch up", crowd, func() bool { return len(crowd.finished) == n.clients }); err != nil {
		return err
	}
	fmt.Fprintf(out, "network  %s; all had caught up %v after the last tick\n", way.describe(), time.Since(ended).Round(time.Millisecond))
	for range n.clients {
		if err := delta.Compare(game.Group(), (<-crowd.finished).Group()); err != nil {
			return fmt.Errorf("a client differs from the server: %w", err)
		}
	}
	fmt.Fprintf(out, "clients  all %d equal to the server\n", n.clients)
	return nil
}

func (m *match) play(out io.Writer, ticks int) error {
	for range ticks {
		<-m.pace.C
		if err := m.tick(); err != nil {
			return err
		}
	}
	stats := m.server.Stats()
	var bytes, lag int64
	var roundTrip time.Duration
	for _, s := range stats {
		bytes, lag, roundTrip = bytes+s.BytesSent, lag+int64(s.Lag), roundTrip+s.RoundTrip
	}
	clients, g := max(int64(len(stats)), 1), m.game.Group()
	perTick := func(d time.Duration) time.Duration { return (d / time.Duration(ticks)).Round(time.Microsecond) }
	fmt.Fprintf(out, "battle   %d units after %d ticks, %d orders from clients\n", g.Len(), g.Tick(), m.orders)
	fmt.Fprintf(out, "tick     %v for the game, %v for the server's update\n", perTick(m.playing), perTick(m.syncing))
	fmt.Fprintf(out, "client   %d bytes a tick; at the end, on average, a round trip of %v and a lag of %d ticks\n",
		bytes/clients/int64(ticks), (roundTrip / time.Duration(clients)).Round(time.Microsecond), lag/clients)
	return nil
}

func (m *match) tick() error {
	g := m.game.Group()
	for _, order := range events.Consume(g, &m.cursor) {
		events.Send(g, order.Event)
		m.orders++
	}
	began := time.Now()
	if err := m.game.Update(battle.Step); err != nil {
		return err
	}
	played := time.Now()
	err := m.server.Update()
	m.playing, m.syncing = m.playing+played.Sub(began), m.syncing+time.Since(played)
	return err
}

// serveUntil keeps the server going while the game stands still.
func (m *match) serveUntil(goal string, c *crowd, done func() bool) error {
	for deadline := time.Now().Add(patience); !done(); {
		select {
		case err := <-c.failed:
			return err
		case now := <-m.pace.C:
			if now.After(deadline) {
				return fmt.Errorf("not every client could %s within %v", goal, patience)
			}
		}
		if err := m.server.Update(); err != nil {
			return err
		}
	}
	return nil
}

// crowd is the clients, each with a game loop of its own.
type crowd struct {
	finished chan *schedule.App
	failed   chan error
	stop     context.CancelFunc
	running  sync.WaitGroup
}

func gather(clients int, dial netsync.Dialer, lastTick uint64) *crowd {
	ctx, stop := context.WithCancel(context.Background())
	c := &crowd{finished: make(chan *schedule.App, clients), failed: make(chan error, clients), stop: stop}
	for seat := range clients {
		c.running.Go(func() {
			if view, err := spectate(ctx, seat, dial, lastTick); err != nil {
				c.failed <- fmt.Errorf("client %d: %w", seat, err)
			} else {
				c.finished <- view
			}
		})
	}
	return c
}

func (c *crowd) disperse() {
	c.stop()
	c.running.Wait()
}

// spectate follows the battle to its last tick. The first seats each command a team.
func spectate(ctx context.Context, seat int, dial netsync.Dialer, lastTick uint64) (*schedule.App, error) {
	view, err := battle.NewView()
	if err != nil {
		return nil, err
	}
	client := netsync.NewClient(view.Group(), dial, netsync.ClientConfig{Events: orderEvents, Timeout: patience})
	defer client.Close()
	if seat < battle.Teams {
		events.Send(view.Group(), battle.Order{Team: battle.Team(seat), To: battle.Vec{X: battle.Width / 2, Y: battle.Height / 2}})
	}
	for frames := time.Tick(battle.Step); ; <-frames {
		if err := errors.Join(ctx.Err(), client.Update()); err != nil || client.Stats().ServerTick == lastTick {
			return view, err
		}
		if err := view.Update(battle.Step); err != nil {
			return nil, err
		}
	}
}
