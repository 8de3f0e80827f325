//go:build !js

package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/orrery/orrery/examples/internal/wasmpage"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
)

//go:embed page
var files embed.FS

func buildPage(ctx context.Context) (http.Handler, error) {
	return wasmpage.Build(ctx, "github.com/orrery/orrery/examples/predict/browser", files)
}

// serveToBrowsers plays a match until ctx ends. The flags' delay and loss are the
// bots'. Each page has sliders for its own.
func serveToBrowsers(ctx context.Context, out io.Writer, opts options, build func(context.Context) (http.Handler, error)) (err error) {
	listener, err := net.Listen("tcp", opts.serve)
	if err != nil {
		return err
	}
	defer listener.Close()
	fmt.Fprintln(out, "building the client for WebAssembly")
	page, err := build(ctx)
	if err != nil {
		return err
	}
	m, err := newMatch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.close()) }()
	link := &netsync.Link{Delay: opts.delay, Loss: opts.loss}
	if err := m.addBots(opts.bots, link.Dialer(m.server.Net())); err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.Handle("/", page)
	mux.Handle("/play", ws.Handler(m.server.Net()))
	web := &http.Server{Handler: mux, ReadHeaderTimeout: patience}
	defer web.Close()
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { fail(web.Serve(listener)) }()
	fmt.Fprintf(out, "play at http://%v/\n", listener.Addr())

	err = m.playUntil(running, func() bool { return false })
	if ctx.Err() != nil {
		return nil
	}
	return err
}
