package codec

// Go cannot say what has changed in a map, but reading one takes a fraction of the
// time of encoding and sorting it. A Memo keeps a large map's entries with their
// encoding, and encodes only those that differ.

import (
	"maps"
	"unsafe"
)

const (
	memoEntries = 1024 // the fewest that a map must have to be remembered
	memoRounds  = 256  // how long a map that is not met again is remembered, at least
	// One entry in so many may differ or be out of order. Beyond that it is quicker to start again.
	memoMisses = 32
	// A map of which more than that has changed at once is encoded plainly so many times.
	memoPause = 32
)

// Memo remembers large maps between calls of [Codec.AppendRemembering]. For each entry it
// keeps a copy, the encoding twice, and 33 bytes. The zero value is empty.
type Memo struct {
	maps  map[mapName]*mapMemo
	round int
}

// mapName is only a hint: another map at the same address differs in its entries.
type mapName struct {
	address uintptr
	node    *node
	depth   int
}

// AppendRemembering is [Codec.AppendShared], and gives the same bytes. It is quicker
// for a large map that m has met before.
func (c *Codec) AppendRemembering(buf []byte, p unsafe.Pointer, m *Memo) ([]byte, error) {
	return c.append(encoder{buf: buf, shared: true, memo: m}, p, DefaultDepth)
}

// EndRound counts one pass over all values, and forgets the maps that have long not been met.
func (m *Memo) EndRound() {
	m.round++
	if m.round%memoRounds == 0 {
		maps.DeleteFunc(m.maps, func(_ mapName, known *mapMemo) bool { return known.met < m.round-memoRounds })
	}
}

// appendEntries appends the entries of the map at p, and reports false if they are to be encoded plainly.
func (m *Memo) appendEntries(buf []byte, n *node, p unsafe.Pointer, length, depth int, s *pairSorter) ([]byte, bool) {
	known := m.of(n, p, length, depth)
	if known == nil {
		return buf, false
	}
	return known.append(buf, p, s)
}

// of returns the memo of the map at p, or nil if it is to be encoded plainly. One that
// is met once, as when a game makes a new map for each change, costs no more than a note.
func (m *Memo) of(n *node, p unsafe.Pointer, length, depth int) *mapMemo {
	exactKeys := n.key.kind == String || n.key.kind.Scalar() && !n.key.kind.Float()
	if length < memoEntries || !exactKeys {
		return nil
	}
	name := mapName{*as[uintptr](p), n, depth}
	known := m.maps[name]
	if known == nil {
		if n.elem.reaches(mayChangeUnseen) {
			return nil
		}
		if m.maps == nil {
			m.maps = map[mapName]*mapMemo{}
		}
		known = &mapMemo{node: n, depth: depth, pause: 1}
		m.maps[name] = known
	}
	known.met = m.round
	if known.pause > 0 {
		known.pause--
		return nil
	}
	return known
}

// mayChangeUnseen reports whether the same bytes in memory can have another encoding later.
func mayChangeUnseen(n *node) bool {
	return !n.kind.Scalar() && n.kind != String && n.kind != Struct && n.kind != Array
}
