//go:build !js

// Arena plays a seeded battle with no window. A replica follows it by deltas, and
// half way a saved copy joins in. It fails unless both end equal to the original.
//
// With -clients it serves the battle to real clients on loopback instead, and fails
// unless each ends equal to the server.
//
// With -serve it plays for ever, and serves the battle and the inspector to browsers.
//
// The game itself is package battle.
package main

import (
	"flag"
	"io"
	"log"
	"os"

	"github.com/orrery/orrery/examples/arena/battle"
)

var (
	ticks = flag.Int("ticks", 400, "how many ticks to play")
	units = flag.Int("units", 0, "how many units take part (default 10000, or 1000 with -clients)")
	seed  = flag.Uint64("seed", 1, "which battle to play")

	clients       = flag.Int("clients", 0, "play in real time for this many clients on loopback")
	transportName = flag.String("transport", "websocket", "how -clients connect: websocket or quic")
	loss          = flag.Float64("loss", 0, "the share of UDP packets to drop under -transport quic")

	serve = flag.String("serve", "", "serve the battle to browsers at this `address`, such as 127.0.0.1:8080")
	edit  = flag.Bool("edit", false, "let the inspector of -serve change values")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *units == 0 {
		if *units = 10_000; *clients > 0 {
			*units = 1000 // one machine also runs every client's copy
		}
	}
	if *ticks < 1 || *units < 1 || flag.NArg() > 0 {
		log.Fatal("arena: -ticks and -units must be 1 or more, and there are no arguments; see -help")
	}
	if err := run(os.Stdout, battle.Config{Units: *units, Seed: *seed}); err != nil {
		log.Fatal("arena: ", err)
	}
}

// run picks the mode.
func run(out io.Writer, config battle.Config) error {
	if *serve != "" || *edit {
		return playInBrowsers(out, config)
	}
	if *clients != 0 || *transportName != "websocket" || *loss != 0 {
		return playOnline(out, config, *ticks, network{*clients, *transportName, *loss})
	}
	return playOffline(out, config, *ticks)
}
