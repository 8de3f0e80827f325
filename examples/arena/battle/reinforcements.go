package battle

import (
	"math/rand/v2"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

// Reinforcements deploys that many units, and keeps each team near its share.
func Reinforcements(units int) schedule.Plugin {
	return schedule.Plugin{
		Name:      "reinforcements",
		Needs:     []string{"combat"},
		Types:     []member.Definition{member.DefineResource[strength]("strength", member.Private())},
		Resources: []any{strength((units + Teams - 1) / Teams)},
		Systems: []schedule.System{
			schedule.Startup.System("deploy", deploy),
			schedule.PostUpdate.System("reinforce", reinforce).After("bury"),
		},
	}
}

// strength is how many units a team should have.
type strength int

// SquadSize is the number of units in a fresh squad, its leader included.
const SquadSize = 10

const (
	squadRadius    = 14
	leaderHealth   = 300
	followerHealth = 100
	// How far from its corner a squad appears, as a fraction of the field.
	deployDepth = 0.46
	campDepth   = 0.2
)

func deploy(s *schedule.Setup) schedule.Func    { return muster(s, deployDepth) }
func reinforce(s *schedule.Setup) schedule.Func { return muster(s, campDepth) }

// muster raises squads until no team is short of units.
func muster(s *schedule.Setup, depth float32) schedule.Func {
	units := join.New1[join.Read[Team]](s.Group)
	wanted := schedule.ReadResource[strength](s)
	camp := newCamp(s)
	return func(schedule.Time) error {
		var counts [Teams]strength
		for _, row := range units.All() {
			team := row.Get()
			counts[team.Get()]++
		}
		for team := range Team(Teams) {
			for n := counts[team]; n < wanted.Get(); n += SquadSize {
				camp.raiseSquad(team, depth)
			}
		}
		return nil
	}
}

// follower is a bundle: each field is a component.
type follower struct {
	Position Position
	Velocity Velocity
	Health   Health
	Team     Team
	Post     Post
}

// camp queues the spawning of squads.
type camp struct {
	commands  *group.Commands
	followers *group.Bundle[follower]
	leaders   *tags.Set
	dice      *rand.Rand
}

func newCamp(s *schedule.Setup) camp {
	return camp{s.ReservingCommands(), group.NewBundle[follower](s.Group), tags.Of[Leader](s.Group), s.Random()}
}

func (c camp) raiseSquad(team Team, depth float32) {
	at := team.fromCorner(anywhere(c.dice).times(depth))
	leader := c.commands.Reserve(Position{at}, Velocity{}, Health{leaderHealth, leaderHealth}, team, Goal{anywhere(c.dice)})
	c.commands.Tag(leader, c.leaders)
	for range SquadSize - 1 {
		post := within(squadRadius, c.dice)
		c.followers.QueueSpawn(c.commands, follower{
			Position: Position{at.plus(post).onField()},
			Health:   Health{followerHealth, followerHealth},
			Team:     team,
			Post:     Post{post, leader},
		})
	}
}

// fromCorner mirrors a point near the top left to the team's own corner.
func (t Team) fromCorner(p Vec) Vec {
	if t%2 == 1 {
		p.X = Width - p.X
	}
	if t >= 2 {
		p.Y = Height - p.Y
	}
	return p
}
