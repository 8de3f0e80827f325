//go:build !js

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/examples/arena/web"
	"github.com/orrery/orrery/inspect"
)

// playInBrowsers serves a battle until the program is interrupted.
func playInBrowsers(out io.Writer, config battle.Config) error {
	if *serve == "" || *clients != 0 {
		return errors.New("-edit needs -serve, and -serve does not go with -clients")
	}
	var opts []inspect.Option
	if *edit {
		opts = append(opts, inspect.AllowEdits())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return serveToBrowsers(ctx, out, config, *serve, opts...)
}

// serveToBrowsers plays a battle until ctx ends, with its page at / and the
// inspector at /inspect/.
func serveToBrowsers(ctx context.Context, out io.Writer, config battle.Config, address string, opts ...inspect.Option) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	fmt.Fprintln(out, "building the client for WebAssembly")
	page, err := web.Build(ctx)
	if err != nil {
		return err
	}

	token, fragment := "", ""
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		token = rand.Text()
		fragment = "#token=" + token
	}
	mux, host := http.NewServeMux(), &web.Host{}
	mux.Handle("/", page)
	opts = append(opts, inspect.Title("arena"), inspect.Clients(host), inspect.Token(token))
	game, err := battle.New(config, host.Plugin(mux), inspect.Plugin(mux, "/inspect/", opts...))
	if err != nil {
		return err
	}

	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { fail(server.Serve(listener)) }()
	fmt.Fprintf(out, "battle     http://%v/\ninspector  http://%[1]v/inspect/%s\n", listener.Addr(), fragment)

	err = game.Run(running)
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(err, context.Cause(running))
}
