package battle

import (
	"math"
	"math/rand/v2"
)

// The field reaches from 0, 0 at the top left to Width, Height.
const (
	Width  = 1600
	Height = 900
)

// Vec is a point of the field, or a way across it.
type Vec struct{ X, Y float32 }

func (v Vec) plus(w Vec) Vec      { return Vec{v.X + w.X, v.Y + w.Y} }
func (v Vec) minus(w Vec) Vec     { return Vec{v.X - w.X, v.Y - w.Y} }
func (v Vec) times(k float32) Vec { return Vec{v.X * k, v.Y * k} }
func (v Vec) length() float32     { return float32(math.Sqrt(float64(v.X*v.X + v.Y*v.Y))) }

// atMost shortens v to the limit, if it is longer.
func (v Vec) atMost(limit float32) Vec {
	if length := v.length(); length > limit {
		return v.times(limit / length)
	}
	return v
}

// onField returns the nearest point of the field.
func (v Vec) onField() Vec { return Vec{clamp(v.X, Width), clamp(v.Y, Height)} }

// clamp brings x between 0 and limit. It gives 0 for NaN.
func clamp(x, limit float32) float32 {
	switch {
	case x > limit:
		return limit
	case x > 0:
		return x
	}
	return 0
}

// within returns a random way no longer than radius.
func within(radius float32, dice *rand.Rand) Vec {
	for {
		if v := (Vec{2*dice.Float32() - 1, 2*dice.Float32() - 1}); v.length() <= 1 {
			return v.times(radius)
		}
	}
}

// anywhere returns a random point of the field.
func anywhere(dice *rand.Rand) Vec { return Vec{dice.Float32() * Width, dice.Float32() * Height} }
