package sim

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const usualSeeds = 24

// rareSteps are notes that the usual seeds must reach between them, lest a feature test nothing.
var rareSteps []string

var (
	seeds     = flag.Uint64("seeds", usualSeeds, "how many seeds to simulate")
	onlySeed  = flag.Uint64("seed", 0, "the one seed to simulate")
	showSteps = flag.Bool("steps", false, "print every step")
)

func TestAWholeGameKeepsTheRules(t *testing.T) {
	first, last := uint64(1), *seeds
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	unreached := slices.Clone(rareSteps)
	for seed := first; seed <= last; seed++ {
		s := simulate(t, seed, features)
		unreached = slices.DeleteFunc(unreached, s.reached)
		if *showSteps {
			t.Log("\n" + strings.Join(s.trace, "\n"))
		}
		if s.failure != "" {
			t.Fatalf("seed %d: %s\nafter\n\t%s\nreplay with: go test ./internal/modeltest/sim -run WholeGame -seed %d -steps",
				seed, s.failure, strings.Join(s.trace[max(0, len(s.trace)-6):], "\n\t"), seed)
		}
	}
	if last-first+1 >= usualSeeds {
		assert.Empty(t, unreached, "no seed has these steps")
	}
}

func (s *sim) reached(note string) bool {
	return slices.ContainsFunc(s.trace, func(step string) bool { return strings.HasSuffix(step, note) })
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range max(*seeds/12, 1) {
		assert.Equal(t, simulate(t, 7+seed, features).trace, simulate(t, 7+seed, features).trace, "seed %d", 7+seed)
	}
}

func TestAWriteThatTheModelMissesIsFound(t *testing.T) {
	cheat := func(s *sim) {
		s.afterTick = append(s.afterTick, func(bool) { s.server.Spawn(health{Points: 1}) })
	}
	s := simulate(t, 1, append(slices.Clone(features), cheat))
	assert.Contains(t, s.failure, "on the server the living are")
}
