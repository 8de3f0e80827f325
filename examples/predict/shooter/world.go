// Package shooter is a small top-down shooter. rules.go is what both ends run,
// referee.go what only the server does, and server.go and client.go are its netcode.
package shooter

import (
	"math"
	"time"

	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

// The measures of the game. Lengths are in pixels, and times in ticks.
const (
	Step       = time.Second / 30
	Width      = 800
	Height     = 600
	Radius     = 16
	FullHealth = 5

	walkSpeed, bulletSpeed = 5, 20
	reloadTime, bulletLife = 8, 30
	downTime               = 30
	knockback              = 6
	medkits                = 4
)

// Input is a player's controls in one tick.
type Input struct {
	X, Y int8   // the direction to walk in, each -1, 0 or 1
	Aim  uint16 // a whole turn is 65,536
	Fire bool
	// Uncompensated asks for the shot to be judged by where its targets are, and not by
	// where they were seen. It is there to show the difference.
	Uncompensated bool
}

// Position is the centre of a fighter, a bullet or a medkit.
type Position struct{ X, Y float64 }

// Fighter is a player.
type Fighter struct {
	Health, Score int16
	Reload        uint8 // ticks until it can fire
	Down          uint8 // ticks until it starts again, having lost all its health
}

// Bullet flies straight until it meets something.
type Bullet struct {
	Aim           uint16
	Fired         uint64
	Uncompensated bool
}

// Medkit heals the first fighter to reach it.
type Medkit struct{}

// Wall stops fighters and bullets.
type Wall struct{ X, Y, W, H float64 }

// Sound is an event of one machine.
type Sound string

var world = schedule.Plugin{Name: "shooter", World: "shooter", Types: []member.Definition{
	member.Define[Position]("position", member.Quantize("X", -64, 1024, 1.0/32), member.Quantize("Y", -64, 1024, 1.0/32)),
	member.Define[Fighter]("fighter"),
	member.Define[Bullet]("bullet"),
	member.Define[Medkit]("medkit"),
	member.Define[Wall]("wall"),
}}

var walls = []Wall{{180, 130, 20, 120}, {600, 350, 20, 120}, {340, 290, 120, 20}, {520, 120, 120, 20}, {160, 460, 120, 20}}

var starts = []Position{{60, 60}, {740, 540}, {740, 60}, {60, 540}, {400, 60}, {400, 540}, {60, 300}, {740, 300}}

// blend glides from a to b, unless that is a fighter's jump to a new start.
func blend(a, b Position, t float64) Position {
	if a.distance(b) > 8*bulletSpeed {
		return a
	}
	return Position{a.X + (b.X-a.X)*t, a.Y + (b.Y-a.Y)*t}
}

func (p Position) distance(to Position) float64 { return math.Hypot(to.X-p.X, to.Y-p.Y) }

func (p Position) moved(aim uint16, by float64) Position {
	sin, cos := math.Sincos(float64(aim) * 2 * math.Pi / 65536)
	return Position{p.X + cos*by, p.Y + sin*by}
}

// AimAt returns the aim from p to a target.
func (p Position) AimAt(target Position) uint16 {
	return uint16(int(math.Round(math.Atan2(target.Y-p.Y, target.X-p.X) * 65536 / (2 * math.Pi))))
}

// passing returns how far ahead of a bullet at p a target is, and how far to the side of its path.
func (p Position) passing(aim uint16, target Position) (ahead, aside float64) {
	along := Position{}.moved(aim, 1)
	dx, dy := target.X-p.X, target.Y-p.Y
	return dx*along.X + dy*along.Y, math.Abs(dx*along.Y - dy*along.X)
}

func (w Wall) touches(p Position, radius float64) bool {
	return p.X > w.X-radius && p.X < w.X+w.W+radius && p.Y > w.Y-radius && p.Y < w.Y+w.H+radius
}
