//go:build !js

// Realm is a world of two zones, in which bots trade gold and walk from one to the other
// through gateways. It needs nothing installed.
//
//	go run ./examples/realm                      # all in one process
//	go run ./examples/realm -chaos -seconds 30   # nine processes, which it kills, freezes and restarts
//
// Either way it fails unless all the gold is there, no character is lost or doubled, no
// durable tick is lost, and every client ends equal to its view.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type options struct {
	chaos    bool
	duration time.Duration
	seed     uint64
	bots     int
	nats     string
	folder   string
	role     string
	name     string
	http     string
	verbose  bool
}

func main() {
	var o options
	seconds := flag.Float64("seconds", 10, "how long the bots play")
	flag.BoolVar(&o.chaos, "chaos", false, "run as separate processes, and kill, freeze and restart them")
	flag.Uint64Var(&o.seed, "seed", 1, "of the bots and the faults")
	flag.IntVar(&o.bots, "bots", 16, "how many play")
	flag.StringVar(&o.nats, "nats", "", "the `address` of NATS (default: an embedded server)")
	flag.StringVar(&o.folder, "folder", "", "where an embedded server keeps its data (default: a temporary one)")
	flag.StringVar(&o.role, "role", "", "be only one part until SIGTERM: zone, gateway, or the nats node of -chaos")
	flag.StringVar(&o.name, "name", "", "of the zone, for -role zone: west or east")
	flag.StringVar(&o.http, "http", "", "serve /healthz, /readyz and /metrics on this `address`")
	flag.BoolVar(&o.verbose, "v", false, "log what the cluster does")
	flag.Parse()
	o.duration = time.Duration(*seconds * float64(time.Second))
	if !o.verbose {
		slog.SetLogLoggerLevel(slog.LevelError + 1) // the run's own report has what matters
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "realm:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	switch {
	case o.bots < 1 || o.duration <= 0:
		return errors.New("-bots and -seconds must be positive")
	case o.chaos && (o.nats != "" || o.role != "" || o.folder != ""):
		return errors.New("-chaos starts a new world of its own, so it takes no -nats, -role or -folder")
	case o.role != "":
		return runRole(ctx, o, out)
	}
	if o.folder == "" {
		folder, err := os.MkdirTemp("", "realm")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		o.folder = folder
	}
	if o.chaos {
		return runChaos(ctx, o, newWatch(out))
	}
	return runAlone(ctx, o, newWatch(out))
}
