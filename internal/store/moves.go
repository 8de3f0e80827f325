package store

import (
	"slices"

	"github.com/orrery/orrery/entity"
)

// Moves lists the entities whose rows or tags changed lately, so that a join
// can mend its index instead of building it again.
type Moves struct {
	On       bool // some join keeps an index
	entities []entity.ID
	dropped  uint64 // how many came before entities[0]
}

// Past this many, building an index again costs little more than mending it.
func movesLimit(living int) int { return 1024 + living/2 }

// NoteMove lists e, if anyone is reading.
func (g *Group) NoteMove(e entity.ID) {
	if g.Moves.On {
		g.NoteMovePair(e, e)
	}
}

// NoteMovePair lists two entities, which may be the same, while Moves.On.
func (g *Group) NoteMovePair(a, b entity.ID) {
	m := &g.Moves
	if cap(m.entities)-len(m.entities) < 2 {
		m.makeRoom(movesLimit(g.Entities.Len()))
	}
	n := len(m.entities)
	m.entities = m.entities[:n+2]
	m.entities[n], m.entities[n+1] = a, b
	if a == b {
		m.entities = m.entities[:n+1]
	}
}

// makeRoom forgets the older half of a list that has reached its limit, and lets a shorter one grow.
func (m *Moves) makeRoom(limit int) {
	if len(m.entities) >= limit {
		half := len(m.entities) / 2
		m.dropped += uint64(half)
		m.entities = m.entities[:copy(m.entities, m.entities[half:])]
	}
	m.entities = slices.Grow(m.entities, 2)
}

// NoteMoves lists many entities, or has every index built again if they are too many.
func (g *Group) NoteMoves(entities []entity.ID) {
	switch {
	case !g.Moves.On:
	case len(entities) > movesLimit(g.Entities.Len())/2:
		g.Moves.Forget()
	default:
		for _, e := range entities {
			g.NoteMovePair(e, e)
		}
	}
}

// Forget has every index built again.
func (m *Moves) Forget() {
	m.dropped = m.End() + 1
	m.entities = m.entities[:0]
}

// Trim forgets the list and gives its memory back.
func (m *Moves) Trim() {
	m.Forget()
	m.entities = nil
}

// End returns the position after the last entry.
func (m *Moves) End() uint64 { return m.dropped + uint64(len(m.entities)) }

// Since returns the entries from a position on, or false if some are forgotten.
func (m *Moves) Since(position uint64) ([]entity.ID, bool) {
	if position < m.dropped {
		return nil, false
	}
	return m.entities[position-m.dropped:], true
}
