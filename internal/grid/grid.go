// Package grid rounds floating-point fields to the multiples of a step, so that
// deltas can send them as small integers.
package grid

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/orrery/orrery/internal/wire"
)

// Grid is the values (First+code)*Step for each code up to Last. The zero Grid
// stands for a field that is sent exactly. Its methods work on little-endian
// floats of width 4 or 8.
type Grid struct {
	First int64
	Last  uint32
	Step  float64
}

// New returns the grid that covers low to high for floats of the given width.
func New(low, high, step float64, width int) (Grid, error) {
	if !(low < high && step > 0) || math.IsInf(high-low+step, 0) {
		return Grid{}, errors.New("the range must be finite and rising, and the precision above 0")
	}
	// Two spare bits make a rounded value round to itself again.
	finest, largest := 0x1p-50, math.MaxFloat64
	if width == 4 {
		finest, largest = 0x1p-22, math.MaxFloat32
	}
	first, last, reach := math.Floor(low/step), math.Ceil(high/step), max(-low, high)+step
	if step < reach*finest || step < 1/largest*8 || reach > largest {
		return Grid{}, fmt.Errorf("a float%d cannot hold steps of %v over that range", 8*width, step)
	}
	if last-first > math.MaxUint32 {
		return Grid{}, errors.New("the range has more than 2^32 steps")
	}
	return Grid{int64(first), uint32(last - first), step}, nil
}

// Exact reports whether g is the zero Grid.
func (g Grid) Exact() bool { return g.Step == 0 }

// Elem returns the smallest typed array that holds every code.
func (g Grid) Elem() wire.Elem {
	switch {
	case g.Last <= math.MaxUint8:
		return wire.Uint8
	case g.Last <= math.MaxUint16:
		return wire.Uint16
	}
	return wire.Uint32
}

// Code returns that of the nearest value of the grid, unless v lies outside it.
func (g Grid) Code(v float64) (code uint32, ok bool) {
	// Adding this rounds to even, and leaves the integer in the low bits. Grids lie
	// within 2^50 steps of 0; anything larger, and NaN, lands outside them.
	const rounder = 3 << 51
	steps := math.Float64bits(v/g.Step+rounder) - math.Float64bits(rounder) - uint64(g.First)
	return uint32(steps), steps <= uint64(g.Last)
}

// Value returns the one that a code stands for.
func (g Grid) Value(code uint32) float64 { return float64(g.First+int64(code)) * g.Step }

// Round moves each float to the nearest value of the grid. Those outside it stay.
func (g Grid) Round(floats []byte, width int) {
	for ; width == 4 && len(floats) >= 4; floats = floats[4:] { // the loop below, with a width that the compiler knows
		if code, ok := g.Code(load(floats, 4)); ok {
			store(floats, 4, g.Value(code))
		}
	}
	for ; len(floats) > 0; floats = floats[width:] {
		if code, ok := g.Code(load(floats, width)); ok {
			store(floats, width, g.Value(code))
		}
	}
}

// Encode fills codes from floats, or returns false if one is outside the grid.
func (g Grid) Encode(codes, floats []byte, width int) bool {
	for size := g.Elem().Size(); len(floats) > 0; codes, floats = codes[size:], floats[width:] {
		code, ok := g.Code(load(floats, width))
		if !ok {
			return false
		}
		for i := range size {
			codes[i] = byte(code >> (8 * i))
		}
	}
	return true
}

// Decode fills floats from codes, or returns false if one is past the last.
func (g Grid) Decode(floats, codes []byte, width int) bool {
	for size := g.Elem().Size(); len(floats) > 0; codes, floats = codes[size:], floats[width:] {
		var code uint32
		for i := range size {
			code |= uint32(codes[i]) << (8 * i)
		}
		if code > g.Last {
			return false
		}
		store(floats, width, g.Value(code))
	}
	return true
}

func load(b []byte, width int) float64 {
	if width == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(b))
}

func store(b []byte, width int, v float64) {
	if width == 4 {
		binary.LittleEndian.PutUint32(b, math.Float32bits(float32(v)))
	} else {
		binary.LittleEndian.PutUint64(b, math.Float64bits(v))
	}
}

// ToNumber turns the bits of a rounded float into a number that is small for those
// of the grid: its code. Any other float keeps its bits, unless those would be taken
// for a code; it then gets the bits that the float of that code has given up.
func (g Grid) ToNumber(bits uint64, width int) uint64 {
	if code, ok := g.Code(fromBits(bits, width)); ok {
		return uint64(code)
	}
	if bits <= uint64(g.Last) {
		return toBits(g.Value(uint32(bits)), width)
	}
	return bits
}

// FromNumber is the inverse of ToNumber.
func (g Grid) FromNumber(n uint64, width int) uint64 {
	if n <= uint64(g.Last) {
		return toBits(g.Value(uint32(n)), width)
	}
	if code, ok := g.Code(fromBits(n, width)); ok {
		return uint64(code)
	}
	return n
}

func fromBits(bits uint64, width int) float64 {
	if width == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func toBits(v float64, width int) uint64 {
	if width == 4 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}
