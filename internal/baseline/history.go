// Package baseline remembers the values that deltas of format 2 are differences
// from. A source and a replica each keep a [History]: the present values, as the
// wire has them, and what undoes each recent capture.
package baseline

import (
	"cmp"
	"slices"
)

// History is the undo records of some [Table] values. Any number of goroutines
// may read it while none writes.
type History struct {
	layers []layer // oldest first
	first  uint64  // the serial number of layers[0], from 1
	floor  uint64  // the earliest capture that can be read
	bytes  int
	held   int64   // the memory of the present values
	spare  []layer // the memory of a few forgotten layers
}

// layer undoes one capture.
type layer struct {
	seq      uint64
	words    []uint32   // the rows that it replaced
	blocks   []blockRef // that have a record of those, once for each
	versions []*Version // those that it began
	bytes    int        // of the versions that those replaced
}

type blockRef struct {
	table *Table
	index int
}

// A link is the serial number of a layer, and below that a place in its words.
const placeBits = 29

// MostBytes is the largest limit that a history can be held to.
const MostBytes = 1 << 30

// About what a [Version] takes besides its data, and a record besides its rows.
const (
	versionSize = 80
	recordSize  = 48
)

// New returns a history that starts at a capture. What is written before the first
// [History.Begin] is the state then.
func New(seq uint64) *History { return &History{first: 1, floor: seq} }

// Floor returns the earliest capture that can be read.
func (h *History) Floor() uint64 { return h.floor }

// Latest returns the last capture.
func (h *History) Latest() uint64 {
	if len(h.layers) == 0 {
		return h.floor
	}
	return h.layers[len(h.layers)-1].seq
}

// Captures returns how many can be undone.
func (h *History) Captures() int { return len(h.layers) }

// Bytes returns the memory that it takes to undo them.
func (h *History) Bytes() int { return h.bytes }

// Held returns about how much memory the present values of its tables and strings take.
func (h *History) Held() int64 { return h.held }

// Holds reports whether a capture was recorded and can still be read.
func (h *History) Holds(seq uint64) bool {
	_, found := h.search(seq)
	return found || seq == h.floor
}

func (h *History) search(seq uint64) (int, bool) {
	return slices.BinarySearchFunc(h.layers, seq, func(l layer, seq uint64) int { return cmp.Compare(l.seq, seq) })
}

// Point is a moment of a history: the least link of the records after it.
type Point uint64

// Now is the point after every capture.
const Now = ^Point(0)

// At returns the point at which the captures up to seq, and no others, had been
// recorded. That must not be before the floor.
func (h *History) At(seq uint64) Point {
	at, found := h.search(seq)
	if found {
		at++
	}
	return Point((h.first + uint64(at)) << placeBits)
}

// Begin starts the record of a later capture.
func (h *History) Begin(seq uint64) {
	h.layers = append(h.layers, layer{seq: seq})
}

// log makes room in the last layer for n words of a block, and returns the link to them.
func (h *History) log(block blockRef, n int) (link uint64, ok bool) {
	l := &h.layers[len(h.layers)-1]
	if last := len(h.spare) - 1; l.words == nil && last >= 0 {
		l.words, l.blocks = h.spare[last].words[:0], h.spare[last].blocks[:0]
		h.spare = slices.Delete(h.spare, last, last+1)
	}
	place := len(l.words)
	if place > MostBytes/4 { // End will drop the layer
		return 0, false
	}
	l.words = slices.Grow(l.words, n)[:place+n]
	l.blocks = append(l.blocks, block)
	return (h.first+uint64(len(h.layers)-1))<<placeBits | uint64(place), true
}

// End ends the record of a capture, and forgets the oldest until the rest take at
// most so many bytes.
func (h *History) End(limit int) {
	if len(h.layers) == 0 {
		return
	}
	l := &h.layers[len(h.layers)-1]
	if cap(l.words) > 2*len(l.words)+1024 { // it took over the memory of a larger one
		l.words = slices.Clone(l.words)
	}
	if cap(l.blocks) > 2*len(l.blocks)+256 {
		l.blocks = slices.Clone(l.blocks)
	}
	l.bytes += 4*cap(l.words) + recordSize*cap(l.blocks) + versionSize*len(l.versions)
	h.bytes += l.bytes
	for len(h.layers) > 0 && uint(h.bytes) > uint(min(limit, MostBytes)) {
		h.ForgetOldest()
	}
}

// ForgetBefore forgets what only captures before seq need.
func (h *History) ForgetBefore(seq uint64) {
	for len(h.layers) > 0 && h.layers[0].seq <= seq {
		h.ForgetOldest()
	}
}

// ForgetOldest moves the floor on by one capture.
func (h *History) ForgetOldest() {
	l := h.layers[0]
	for _, v := range l.versions {
		v.older = nil
	}
	for _, b := range l.blocks {
		b.table.blocks[b.index].expireOldest()
	}
	if l.words != nil && len(h.spare) < 2 {
		h.spare = append(h.spare, layer{words: l.words, blocks: l.blocks})
	}
	h.layers = slices.Delete(h.layers, 0, 1)
	h.first++
	h.floor = l.seq
	h.bytes -= l.bytes
}

// wordsAt returns the words of a layer from a link on.
func (h *History) wordsAt(link uint64) []uint32 {
	return h.layers[link>>placeBits-h.first].words[link&(1<<placeBits-1):]
}
