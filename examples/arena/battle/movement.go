package battle

import (
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

// Movement has leaders roam, or rally where an [Order] says, and their squads follow.
var Movement = schedule.Plugin{
	Name:      "movement",
	Needs:     []string{"bodies", "effects", "rules"},
	Resources: []any{newGrid()},
	Systems: []schedule.System{
		schedule.PreUpdate.System("survey", survey),
		schedule.PreUpdate.System("obey", obey),
		schedule.Update.System("lead", lead),
		schedule.Update.System("follow", follow),
		schedule.Update.System("move", move).After("lead", "follow"),
	},
}

const (
	marchSpeed  = 70
	runSpeed    = 110
	rallyRadius = 130
	pushSpeed   = marchSpeed / 8.0 // into an enemy
	// Close to where it is going, a unit's speed is the distance times this.
	leaderHaste   = 4
	followerHaste = 6
)

// obey notes the players' orders, and points each leader at its team's rally.
func obey(s *schedule.Setup) schedule.Func {
	orders := schedule.NewReader[Order](s)
	rallies := schedule.Resource[Rallies](s)
	leaders := join.New2[Goal, join.Read[Team]](s.Group)
	dice := s.Random()
	return func(t schedule.Time) error {
		for _, order := range orders.Consume() {
			if order.Team >= Teams {
				continue
			}
			rallies[order.Team] = Rally{At: order.To.onField(), Until: t.Tick + RallyTicks}
		}
		for _, row := range leaders.All() {
			goal, team := row.Get()
			if rally := rallies[team.Get()]; t.Tick < rally.Until && goal.minus(rally.At).length() > rallyRadius {
				goal.Vec = rally.At.plus(within(rallyRadius, dice)).onField()
			}
		}
		return nil
	}
}

// lead sends each leader towards its goal, slowly where an enemy bars the way.
func lead(s *schedule.Setup) schedule.Func {
	leaders := join.New4[Velocity, Goal, join.Read[Position], join.Read[Team]](s.Group)
	field := schedule.ReadResource[grid](s)
	dice := s.Random()
	return func(schedule.Time) error {
		for _, row := range leaders.All() {
			velocity, goal, position, team := row.Get()
			here := position.Get().Vec
			if goal.minus(here).length() < cellSize {
				goal.Vec = anywhere(dice)
			}
			way := goal.minus(here)
			speed := float32(marchSpeed)
			if _, barred := field.Get().enemyAt(here.plus(way.atMost(cellSize)), team.Get()); barred {
				speed = pushSpeed
			}
			velocity.Vec = way.times(leaderHaste).atMost(speed)
		}
		return nil
	}
}

// follow sends each follower towards its post beside its leader.
func follow(s *schedule.Setup) schedule.Func {
	followers := join.New3[Velocity, join.Read[Position], join.Read[Post]](s.Group)
	positions := schedule.ReadKey[Position](s)
	return func(schedule.Time) error {
		for _, row := range followers.All() {
			velocity, position, post := row.Get()
			if leader, ok := positions.Get(post.Get().Leader); ok {
				way := leader.plus(post.Get().Vec).minus(position.Get().Vec)
				velocity.Vec = way.times(followerHaste).atMost(runSpeed)
			}
		}
		return nil
	}
}

// move joins two worlds: it writes bodies in "core" and reads effects in "game".
func move(s *schedule.Setup) schedule.Func {
	bodies := join.New3[Position, join.Read[Velocity], join.Maybe[Chilled]](s.Group)
	return func(t schedule.Time) error {
		dt := float32(t.Delta.Seconds())
		for _, row := range bodies.All() {
			position, velocity, chilled := row.Get()
			step := velocity.Get().times(dt)
			if chilled != nil {
				step = step.times(0.5)
			}
			position.Vec = position.plus(step).onField()
		}
		return nil
	}
}
