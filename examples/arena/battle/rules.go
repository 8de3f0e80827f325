package battle

import (
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

// Rules declares the state of the battle as a whole.
var Rules = schedule.Plugin{
	Name: "rules",
	Types: []member.Definition{
		member.DefineResource[Score]("score"),
		member.DefineResource[Rallies]("rallies"),
	},
	Resources: []any{Score{}, Rallies{}},
}

// Score counts the units that each team has felled, squads that died with their
// leader included.
type Score struct{ Kills [Teams]int }

// Order is the event by which a player calls a team to a point for RallyTicks.
// One for an unknown team is ignored, and a point outside the field is moved onto it.
type Order struct {
	Team Team
	To   Vec
}

// RallyTicks is how long an order holds.
const RallyTicks = 300

// Rallies has the last order of each team.
type Rallies [Teams]Rally

// Rally holds while the tick is less than Until.
type Rally struct {
	At    Vec
	Until uint64
}
