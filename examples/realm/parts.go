//go:build !js

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/examples/realm/game"
	"github.com/orrery/orrery/netsync/quic"
	"github.com/orrery/orrery/netsync/ws"
)

// news is what a part of the realm tells whoever watches it: of a zone, or of a gateway.
type news struct {
	Zone          string       `json:",omitempty"`
	Process       string       `json:",omitempty"` // as in the chronicle
	Role          cluster.Role `json:",omitempty"`
	Tick, Durable uint64       `json:",omitempty"`
	Entrance      *entrance    `json:",omitempty"`
}

// entrance is how to reach a gateway.
type entrance struct {
	WebSocket, QUIC string
	Certificate     []byte
}

// runZone stands by for a zone and owns it when it can, until ctx ends.
func runZone(ctx context.Context, c *cluster.Cluster, name string, tell func(news)) error {
	for {
		if err := takeTurn(ctx, c, name, tell); !errors.Is(err, cluster.ErrLost) {
			return err
		}
	}
}

func takeTurn(ctx context.Context, c *cluster.Cluster, name string, tell func(news)) error {
	process := rand.Text()[:8]
	played, err := game.New(process)
	if err != nil {
		return err
	}
	report := func(s cluster.Status) {
		tell(news{Zone: name, Process: process, Role: s.Role, Tick: s.Tick, Durable: s.Durable})
	}
	zone, err := c.NewZone(name, played, cluster.ZoneConfig{OnRole: report})
	if err != nil {
		return err
	}
	var reporter sync.WaitGroup
	defer reporter.Wait()
	reporting, stop := context.WithCancel(ctx)
	defer stop()
	reporter.Go(func() {
		for sleep(reporting, game.Step) {
			s := zone.Status()
			tell(news{Zone: name, Process: process, Durable: s.Durable})
		}
	})
	return zone.Run(ctx)
}

// runGateway takes players over WebSocket and QUIC, on free ports of loopback, until ctx ends.
func runGateway(ctx context.Context, c *cluster.Cluster, tell func(news)) (err error) {
	gateway, err := c.NewGateway(cluster.GatewayConfig{
		NewGame: func() (cluster.Game, error) { return game.New("") },
		Home:    game.Home,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gateway.Close()) }()
	certificate, _, err := quic.SelfSigned("127.0.0.1")
	if err != nil {
		return err
	}
	udp, err := quic.Listen(gateway.Server(), "127.0.0.1:0", certificate)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, udp.Close()) }()
	tcp, stop, err := serveHTTP("127.0.0.1:0", ws.Handler(gateway.Server()))
	if err != nil {
		return err
	}
	defer stop()
	tell(news{Entrance: &entrance{"ws://" + tcp, udp.Addr().String(), certificate.Certificates[0].Certificate[0]}})
	<-ctx.Done()
	return gateway.Close() // before the transports, so that the players are told
}

func serveHTTP(address string, handler http.Handler) (bound string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with stop
	return listener.Addr().String(), func() { _ = server.Close() }, nil
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
