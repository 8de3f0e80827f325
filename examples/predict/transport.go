//go:build !js

package main

import (
	"fmt"
	"net"
	"net/http"

	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/quic"
	"github.com/orrery/orrery/netsync/ws"
)

// listen opens a way to the server on loopback, with the link's delay and loss.
func listen(server *netsync.Server, transport string, link *netsync.Link) (dial netsync.Dialer, stop func() error, err error) {
	switch transport {
	case "quic":
		return listenQUIC(server, link)
	case "websocket":
		return listenWebSocket(server, link)
	case "memory":
		return link.Dialer(server), func() error { return nil }, nil
	}
	return nil, nil, fmt.Errorf("-transport is %q, but must be quic, websocket or memory", transport)
}

func listenQUIC(server *netsync.Server, link *netsync.Link) (netsync.Dialer, func() error, error) {
	serverTLS, clientTLS, err := quic.SelfSigned("127.0.0.1")
	if err != nil {
		return nil, nil, err
	}
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	listener, err := quic.ListenOn(server, link.WrapSocket(socket), serverTLS)
	if err != nil {
		return nil, nil, err
	}
	return quic.Dialer(listener.Addr().String(), clientTLS), listener.Close, nil
}

func listenWebSocket(server *netsync.Server, link *netsync.Link) (netsync.Dialer, func() error, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	web := &http.Server{Handler: ws.Handler(server), ReadHeaderTimeout: patience}
	go func() { _ = web.Serve(listener) }() // until it is closed
	return link.WrapDialer(ws.Dialer("ws://" + listener.Addr().String())), web.Close, nil
}
