// Package nearby keeps track of which entities are near which eyes, on a plane.
//
// The plane is cut into cells as wide as an eye sees. An entity that moves is checked
// against the eyes around its cell, and an eye that moves against the entities around its own.
package nearby

import (
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
)

// Viewer is told what comes into an eye's sight, and what leaves it.
type Viewer interface {
	Enter(entity.ID)
	Leave(entity.ID)
}

// Grid holds entities and eyes. In each round, call Look, then Move, then Settle.
type Grid struct {
	enter, leave float64 // distances
	cells        map[key]*cell
	spots        map[entity.ID]*spot
	moved        []*Eye
	closing      []*Eye
}

type key struct{ x, y int64 }

type point struct{ x, y float64 }

type cell struct {
	key   key
	spots []*spot
	eyes  []*Eye // in it and in the eight around it
}

type spot struct {
	entity entity.ID
	at     point
	cell   *cell
	index  int // in the cell's spots
}

// Eye is a point that sees.
type Eye struct {
	viewer Viewer
	at     point
	cells  []*cell // that list it; the first is its own
	sees   map[*spot]struct{}
	moved  bool // in this round
}

// NewGrid returns a grid in which an eye begins to see what is within radius, and
// ceases to beyond radius plus margin.
func NewGrid(radius, margin float64) *Grid {
	return &Grid{enter: radius, leave: radius + margin, cells: map[key]*cell{}, spots: map[entity.ID]*spot{}}
}

// NewEye returns an eye that is nowhere yet.
func NewEye(viewer Viewer) *Eye { return &Eye{viewer: viewer, sees: map[*spot]struct{}{}} }

func (p point) isFinite() bool { return !math.IsNaN(p.x-p.x) && !math.IsNaN(p.y-p.y) }

func (g *Grid) keyOf(p point) key {
	const farthest = 1 << 62
	along := func(v float64) int64 { return int64(min(max(math.Floor(v/g.leave), -farthest), farthest)) }
	return key{along(p.x), along(p.y)}
}

func (g *Grid) cellAt(k key) *cell {
	c := g.cells[k]
	if c == nil {
		c = &cell{key: k}
		g.cells[k] = c
	}
	return c
}

func (g *Grid) dropIfEmpty(c *cell) {
	if len(c.spots)+len(c.eyes) == 0 {
		delete(g.cells, c.key)
	}
}

// Look moves an eye. It stays where it is if the point is not finite.
func (g *Grid) Look(eye *Eye, x, y float64) {
	to := point{x, y}
	if !to.isFinite() || to == eye.at && eye.cells != nil {
		return
	}
	eye.at = to
	if !eye.moved {
		eye.moved, g.moved = true, append(g.moved, eye)
	}
}

// Close has the next Settle take an eye out, after others have taken in what it sees. It ignores nil.
func (g *Grid) Close(eye *Eye) {
	if eye != nil {
		g.closing = append(g.closing, eye)
	}
}

// Move adds or moves an entity. One at a point that is not finite is removed.
func (g *Grid) Move(e entity.ID, x, y float64) {
	to, s := point{x, y}, g.spots[e]
	switch {
	case !to.isFinite():
		g.Remove(e)
		return
	case s == nil:
		s = &spot{entity: e}
		g.spots[e] = s
	case s.at == to:
		return
	}
	s.at = to
	if k := g.keyOf(to); s.cell == nil || s.cell.key != k {
		if s.cell != nil {
			g.checkStillEyes(s)
			g.lift(s)
		}
		s.cell = g.cellAt(k)
		s.index, s.cell.spots = len(s.cell.spots), append(s.cell.spots, s)
	}
	g.checkStillEyes(s)
}

// checkStillEyes leaves the eyes that have moved to Settle.
func (g *Grid) checkStillEyes(s *spot) {
	for _, eye := range s.cell.eyes {
		if !eye.moved {
			g.check(eye, s)
		}
	}
}

func (g *Grid) lift(s *spot) {
	c := s.cell
	last := c.spots[len(c.spots)-1]
	c.spots[s.index], last.index = last, s.index
	c.spots = slices.Delete(c.spots, len(c.spots)-1, len(c.spots))
	g.dropIfEmpty(c)
}

// Remove takes an entity out, if it is there.
func (g *Grid) Remove(e entity.ID) {
	s := g.spots[e]
	if s == nil {
		return
	}
	s.at = point{math.NaN(), math.NaN()} // beyond even an eye whose squared radius is infinite
	for _, eye := range s.cell.eyes {
		g.check(eye, s)
	}
	g.lift(s)
	delete(g.spots, e)
}

func (g *Grid) check(eye *Eye, s *spot) {
	dx, dy := s.at.x-eye.at.x, s.at.y-eye.at.y
	switch squared := dx*dx + dy*dy; {
	case squared <= g.enter*g.enter:
		if _, seen := eye.sees[s]; !seen {
			eye.sees[s] = struct{}{}
			eye.viewer.Enter(s.entity)
		}
	case squared > g.leave*g.leave || math.IsNaN(squared):
		if _, seen := eye.sees[s]; seen {
			delete(eye.sees, s)
			eye.viewer.Leave(s.entity)
		}
	}
}

// Settle ends a round: the eyes that have moved look around, and those that were closed go.
func (g *Grid) Settle() {
	for _, eye := range g.moved {
		eye.moved = false
		g.enlist(eye)
		for s := range eye.sees {
			g.check(eye, s)
		}
		for _, c := range eye.cells {
			for _, s := range c.spots {
				g.check(eye, s)
			}
		}
	}
	for _, eye := range g.closing {
		g.delist(eye)
		for s := range eye.sees {
			eye.viewer.Leave(s.entity)
		}
	}
	g.moved, g.closing = slices.Delete(g.moved, 0, len(g.moved)), nil
}

func (g *Grid) enlist(eye *Eye) {
	home := g.keyOf(eye.at)
	if eye.cells != nil && eye.cells[0].key == home {
		return
	}
	g.delist(eye)
	for _, dx := range [...]int64{0, -1, 1} {
		for _, dy := range [...]int64{0, -1, 1} {
			c := g.cellAt(key{home.x + dx, home.y + dy})
			c.eyes, eye.cells = append(c.eyes, eye), append(eye.cells, c)
		}
	}
}

func (g *Grid) delist(eye *Eye) {
	for _, c := range eye.cells {
		c.eyes = slices.DeleteFunc(c.eyes, func(other *Eye) bool { return other == eye })
		g.dropIfEmpty(c)
	}
	eye.cells = nil
}
