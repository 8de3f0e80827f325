// Package battle is the game of the arena: four teams of squads fight over a
// field for ever. It draws nothing and knows no network.
//
// Each plugin has its file:
//
//	bodies.go          the units and their squads, in the world "core"
//	effects.go         burning and chill, in "game"
//	rules.go           the score and the orders, in "game"
//	movement.go        leaders roam or rally, and their squads follow
//	combat.go          targets, blows, wounds and deaths
//	reinforcements.go  the first armies, and fresh squads for the fallen
//	healthbars.go      bars in "ui", which is never saved or sent
package battle

import (
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/schedule"
)

// Step is the game time of one tick.
const Step = time.Second / 20

// Config describes a battle.
type Config struct {
	Units   int // of all teams together, rounded up to whole squads
	Seed    uint64
	Workers int // 0 for one on each core
}

// New returns a battle that has yet to start, with any further plugins.
func New(c Config, more ...schedule.Plugin) (*schedule.App, error) {
	plugins := []schedule.Plugin{Bodies, Effects, Rules, Movement, Combat, Reinforcements(c.Units), HealthBars}
	config := schedule.Config{Step: Step, Seed: c.Seed, Workers: c.Workers}
	return schedule.New(group.New(), config, append(plugins, more...)...)
}

// NewView returns an app for a replica. It knows the types of a battle and keeps
// health bars of its own, but moves nothing.
func NewView(more ...schedule.Plugin) (*schedule.App, error) {
	plugins := []schedule.Plugin{Bodies, Effects, Rules, HealthBars}
	return schedule.New(group.New(), schedule.Config{Step: Step}, append(plugins, more...)...)
}
