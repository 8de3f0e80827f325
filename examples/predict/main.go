//go:build !js

// Predict is a small top-down shooter, which shows package predict at work.
//
// By default bots play it on loopback sockets over a bad network, and it reports how
// well the netcode hid that. With -serve you play against them in a browser.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"
)

// options are the command's flags.
type options struct {
	bots      int
	transport string
	delay     time.Duration
	loss      float64
	seconds   float64
	serve     string
}

const mostBots = 256

func main() {
	var opts options
	flag.IntVar(&opts.bots, "bots", 8, "how many bots play")
	flag.StringVar(&opts.transport, "transport", "quic", "quic, websocket or memory")
	flag.DurationVar(&opts.delay, "delay", 100*time.Millisecond, "the delay each way")
	flag.Float64Var(&opts.loss, "loss", 0.05, "the share of packets that is lost each way")
	flag.Float64Var(&opts.seconds, "seconds", 15, "how long they play")
	flag.StringVar(&opts.serve, "serve", "", "play in a browser, at an address such as localhost:8080")
	flag.Parse()
	log.SetFlags(0)
	if err := run(opts); err != nil {
		log.Fatal(err)
	}
}

func run(opts options) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is no flag; see -help", flag.Arg(0))
	}
	if err := opts.check(); err != nil {
		return err
	}
	if opts.serve == "" {
		return playTrial(os.Stdout, opts)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return serveToBrowsers(ctx, os.Stdout, opts, buildPage)
}

func (o options) check() error {
	switch {
	case o.bots < 0 || o.bots > mostBots:
		return fmt.Errorf("-bots is %d, but must be from 0 to %d", o.bots, mostBots)
	case o.bots < 2 && o.serve == "":
		return errors.New("-bots must be 2 or more, so that each has another to shoot at")
	case o.delay < 0 || o.delay > 400*time.Millisecond:
		return fmt.Errorf("-delay is %v, but must be from 0 to 400ms", o.delay)
	case !(o.loss >= 0 && o.loss <= 0.5):
		return fmt.Errorf("-loss is %v, but must be from 0 to 0.5; 0.05 is 5%%", o.loss)
	case !(o.seconds >= 1 && o.seconds <= 1e6):
		return fmt.Errorf("-seconds is %v, but must be from 1 to 1000000", o.seconds)
	}
	return nil
}
