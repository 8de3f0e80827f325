//go:build !js

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/quic"
	"github.com/orrery/orrery/netsync/ws"
)

// transport is a way to a server, on loopback.
type transport struct {
	dial     netsync.Dialer
	describe func() string
	io.Closer
}

func openTransport(server *netsync.Server, n network) (transport, error) {
	switch {
	case n.clients < 1:
		return transport{}, fmt.Errorf("-clients is %d, but a network needs 1 or more", n.clients)
	case !(n.loss >= 0 && n.loss < 1):
		return transport{}, fmt.Errorf("-loss is %v, but must be at least 0 and less than 1", n.loss)
	case n.transport == "quic":
		return openQUIC(server, n.loss)
	case n.transport != "websocket":
		return transport{}, fmt.Errorf("-transport is %q, but must be websocket or quic", n.transport)
	case n.loss > 0:
		return transport{}, fmt.Errorf("-loss drops UDP packets, so it needs -transport quic")
	}
	return openWebSocket(server)
}

func openWebSocket(server *netsync.Server) (transport, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return transport{}, err
	}
	web := &http.Server{Handler: ws.Handler(server), ReadHeaderTimeout: patience}
	go func() { _ = web.Serve(listener) }() // until it is closed
	return transport{
		dial:     ws.Dialer("ws://" + listener.Addr().String()),
		describe: func() string { return "WebSocket" },
		Closer:   web,
	}, nil
}

func openQUIC(server *netsync.Server, loss float64) (transport, error) {
	serverTLS, clientTLS, err := quic.SelfSigned("127.0.0.1")
	if err != nil {
		return transport{}, err
	}
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return transport{}, err
	}
	link := &netsync.Link{Seed: 1, Loss: loss}
	listener, err := quic.ListenOn(server, link.WrapSocket(socket), serverTLS)
	if err != nil {
		return transport{}, err
	}
	describe := func() string {
		packets, dropped := link.Packets()
		return fmt.Sprintf("QUIC, with %d of %d UDP packets dropped", dropped, packets)
	}
	return transport{dial: quic.Dialer(listener.Addr().String(), clientTLS), describe: describe, Closer: listener}, nil
}
