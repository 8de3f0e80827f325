// Package game is the realm's rules: two lands side by side, whose people walk about and
// pay each other. Only travel.go knows that the lands are zones of a cluster.
package game

import (
	"time"

	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// The zones. West has the places with a negative X, and East the rest.
const (
	West = "west"
	East = "east"
)

const (
	// Step is the time of a tick.
	Step = time.Second / 20
	// Reach is how far the realm goes from its middle.
	Reach = 30
	// Sight is how far a player sees.
	Sight = 20
	// SightMargin is how much further an entity that was seen stays in sight.
	SightMargin = 4
	// StartingGold is in each new character's pouch.
	StartingGold = 100

	stride = 1.0
)

// Position is where a character stands, or its pouch hangs.
type Position struct{ X, Y float64 }

// Character is the figure of a player, and stays when the player leaves.
type Character struct {
	Name     string
	Goal     Position
	Journeys int // from one zone to the other
}

// Seat says which client plays a character.
type Seat struct{ Client netsync.ClientID }

// Pouch is the component of a character's child.
type Pouch struct{ Gold int }

// Chronicle is a private resource, which lists the processes that have played the zone.
type Chronicle struct{ Reigns []Reign }

// Reign is a process, and the first tick that it played.
type Reign struct {
	Process string
	From    uint64
}

// Walk is a player's order to its character.
type Walk struct{ Goal Position }

// Pay is a player's order to give gold to another character in the same zone.
type Pay struct {
	To   string
	Gold int
}

// Events are those that cross the network.
var Events = []netsync.Event{netsync.FromClient[Walk]("walk"), netsync.FromClient[Pay]("pay")}

// World declares the types, for clients too.
var World = schedule.Plugin{
	Name: "world",
	Types: []member.Definition{
		member.Define[Position]("position"),
		member.Define[Character]("character"),
		member.Define[Seat]("seat"),
		member.Define[Pouch]("pouch"),
		member.DefineResource[Chronicle]("chronicle", member.Private()),
		identity.Define(member.Private()),
	},
	Resources: []any{Chronicle{}},
}

// ZoneAt returns the zone that a place is in.
func ZoneAt(p Position) string {
	if p.X < 0 {
		return West
	}
	return East
}

// Home returns the zone in which a player's character is made.
func Home(player string) string {
	if player != "" && player[len(player)-1]%2 == 0 {
		return West
	}
	return East
}
