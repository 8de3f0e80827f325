package battle

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/schedule"
)

// Bodies declares what every unit is made of.
var Bodies = schedule.Plugin{
	Name:  "bodies",
	World: "core",
	Types: []member.Definition{
		member.Define[Position]("position", member.Quantize("", 0, Width, 1.0/16)), // sent in 4 bytes, saved exactly
		member.Define[Health]("health"),
		member.Define[Team]("team"),
		member.DefineTag[Leader]("leader"),
		// Saved, but no client needs them.
		member.Define[Velocity]("velocity", member.Private()),
		member.Define[Goal]("goal", member.Private()),
		relation.Define[Post]("post", relation.Cascade, member.Private()),
	},
}

// Position is where a unit stands. It never leaves the field.
type Position struct{ Vec }

// Velocity is how far a unit goes in a second.
type Velocity struct{ Vec }

// Health is what a unit has left. It dies at 0.
type Health struct{ Now, Max int16 }

// Team is a unit's side, from 0 up to Teams.
type Team uint8

// Teams is how many sides there are. Each comes from a corner of the field.
const Teams = 4

// Leader tags the head of a squad. The others have a Post that names it.
type Leader struct{}

// Goal is where a leader is going.
type Goal struct{ Vec }

// Post is the relation from a follower to its leader, with whom it dies.
type Post struct {
	Vec    // its place, seen from the leader
	Leader entity.ID
}
