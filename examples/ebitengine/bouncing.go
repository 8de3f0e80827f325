package main

import (
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

const width, height, gravity = 640, 480, 500

// Ball is a position and a velocity, in pixels and seconds.
type Ball struct{ X, Y, VX, VY float32 }

// Throw asks for a new ball.
type Throw struct{ X, Y float32 }

// bouncing is the whole game. It knows nothing of Ebitengine, so it also runs
// in a test or on a server.
var bouncing = schedule.Plugin{
	Name:  "bouncing",
	Types: []member.Definition{member.Define[Ball]("ball")},
	Systems: []schedule.System{
		schedule.Update.System("throw", throw),
		schedule.Update.System("bounce", bounce),
	},
}

func throw(s *schedule.Setup) schedule.Func {
	throws, commands, random := schedule.NewReader[Throw](s), s.Commands(), s.Random()
	return func(schedule.Time) error {
		for _, at := range throws.Consume() {
			commands.Spawn(Ball{X: at.X, Y: at.Y, VX: random.Float32()*400 - 200})
		}
		return nil
	}
}

func bounce(s *schedule.Setup) schedule.Func {
	balls := join.New1[Ball](s.Group)
	return func(t schedule.Time) error {
		dt := float32(t.Delta.Seconds())
		for _, row := range balls.All() {
			ball := row.Get()
			ball.VY += gravity * dt
			ball.X, ball.VX = rebound(ball.X+ball.VX*dt, ball.VX, width)
			ball.Y, ball.VY = rebound(ball.Y+ball.VY*dt, ball.VY, height)
		}
		return nil
	}
}

// rebound keeps a coordinate between 0 and limit.
func rebound(at, speed, limit float32) (float32, float32) {
	if inside := min(max(at, 0), limit); inside != at {
		return inside, -speed
	}
	return at, speed
}
