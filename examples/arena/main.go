// Arena plays a seeded battle with no window. A replica follows it by deltas, and
// half way a saved copy joins in. It fails unless both end equal to the original.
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
	units = flag.Int("units", 10_000, "how many units take part")
	seed  = flag.Uint64("seed", 1, "which battle to play")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *ticks < 1 || *units < 1 || flag.NArg() > 0 {
		log.Fatal("arena: -ticks and -units must be 1 or more, and there are no arguments; see -help")
	}
	if err := run(os.Stdout, battle.Config{Units: *units, Seed: *seed}); err != nil {
		log.Fatal("arena: ", err)
	}
}

// run picks the mode.
func run(out io.Writer, config battle.Config) error {
	return playOffline(out, config, *ticks)
}
