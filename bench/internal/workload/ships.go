package workload

import (
	"fmt"
	"math"
)

// The steps below make up the long loop bodies. The compiler inlines all but Wind,
// so each library's loop is about twenty lines of the same code with one real call.

// TopSpeed is more than the speed of Unit.
const TopSpeed = 10

// Wind returns the force at a position.
//
//go:noinline
func Wind(pos *Position) (x, y float64) { return -pos.X * 0.001, -pos.Y * 0.001 }

// Accelerate adds a force to a velocity, and limits the speed.
func Accelerate(vel *Velocity, x, y, topSpeed float64) {
	vel.X += x
	vel.Y += y
	if square := vel.X*vel.X + vel.Y*vel.Y; square > topSpeed*topSpeed {
		scale := topSpeed / math.Sqrt(square)
		vel.X *= scale
		vel.Y *= scale
	}
}

// Advance moves a position, and bounces off the edge of the world.
func Advance(pos *Position, vel *Velocity) {
	const edge = 1e12
	pos.X += vel.X
	pos.Y += vel.Y
	if pos.X < -edge || pos.X > edge {
		vel.X = -vel.X
	}
	if pos.Y < -edge || pos.Y > edge {
		vel.Y = -vel.Y
	}
}

// Seek returns the force toward a goal, less the drag.
func Seek(pos *Position, vel *Velocity, goal *Goal) (x, y float64) {
	return (goal.X-pos.X)*0.01 - vel.X*0.1, (goal.Y-pos.Y)*0.01 - vel.Y*0.1
}

// Turn eases a heading toward the goal.
func Turn(heading *Heading, goal *Goal, stats *Stats) {
	heading.X += (goal.X - heading.X) * stats.Turn
	heading.Y += (goal.Y - heading.Y) * stats.Turn
}

// Heal gives health back, up to the most.
func Heal(health *Health, stats *Stats) {
	health.Points += stats.Regeneration
	if health.Points > health.Most {
		health.Points = health.Most
	}
}

// Ship is the eight components that the long loop bodies use.
type Ship struct {
	Position Position
	Velocity Velocity
	Goal     Goal
	Stats    Stats
	Health   Health
	Heading  Heading
	Thrust   C0
	Current  C1
}

const kindsOfShip = 16

// NewShip returns the i'th ship as it starts.
func NewShip(i int) Ship {
	kind := float64(i%kindsOfShip + 1)
	return Ship{
		Velocity: Unit,
		Goal:     Goal{10 * kind, -7 * kind},
		Stats:    Stats{TopSpeed: 1 + kind, Turn: 0.1, Regeneration: 0.5},
		Health:   Health{1, 10 * kind},
		Thrust:   C0{0.01, 0.02},
		Current:  C1{0.03, 0.01},
	}
}

// fly is the loop body with 3, 6 or 8 elements, on a plain struct.
func (s *Ship) fly(elements int) {
	windX, windY := Wind(&s.Position)
	x, y := Seek(&s.Position, &s.Velocity, &s.Goal)
	if elements == 8 {
		x, y = x+s.Thrust.X+s.Current.X, y+s.Thrust.Y+s.Current.Y
	}
	topSpeed := float64(TopSpeed)
	if elements > 3 {
		topSpeed = s.Stats.TopSpeed
		Turn(&s.Heading, &s.Goal, &s.Stats)
		Heal(&s.Health, &s.Stats)
	}
	Accelerate(&s.Velocity, x+windX, y+windY, topSpeed)
	Advance(&s.Position, &s.Velocity)
}

// AllFlew returns the check that the ships are where plain structs get to with the
// body of that many elements. It allows for fused multiplications.
func AllFlew[E any](ships []E, elements int, position func(E) Position, heading func(E) Heading, health func(E) Health) func(int) error {
	return func(runs int) error {
		var models [kindsOfShip]Ship
		for i := range models {
			models[i] = NewShip(i)
			for range runs {
				models[i].fly(elements)
			}
		}
		for i, e := range ships {
			want := &models[i%kindsOfShip]
			if !near(pair(position(e)), pair(want.Position)) || !near(pair(heading(e)), pair(want.Heading)) || health(e) != want.Health {
				return fmt.Errorf("ship %d: got %v %v %v, want %+v", i, position(e), heading(e), health(e), *want)
			}
		}
		return nil
	}
}

func near(a, b pair) bool { return math.Abs(a.X-b.X)+math.Abs(a.Y-b.Y) < 1e-6 }
