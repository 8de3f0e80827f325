package delta

import "math/bits"

// marks records, for each slot of a track, the last capture in which something
// about it differed. That is all the history there is, so memory does not grow
// with the number of cursors.
//
// The slots that changed last are kept as a mask, and get a number of their own
// only when a later capture leaves them out. What moves on every tick therefore
// costs one word for 64 slots.
type marks struct {
	blocks []markBlock
	older  []uint64 // by slot
}

type markBlock struct {
	at      uint64 // the last capture that changed any slot
	slots   uint64 // those that it changed
	before  uint64 // no other slot is later
	pending uint64 // changed by the capture in progress
}

func (m *marks) grow() {
	m.blocks = append(m.blocks, markBlock{})
	m.older = extended(m.older, 64)
}

// extended returns s with n more zero elements. It must never have been longer.
func extended[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = append(make([]T, 0, len(s)+len(s)/2+n), s...)
	}
	return s[:len(s)+n]
}

func (m *marks) note(slot int) { m.blocks[uint(slot)/64].pending |= 1 << (uint(slot) % 64) }

// commit gives a block's pending changes their capture, and returns them.
func (m *marks) commit(block int, seq uint64) (changed uint64) {
	b := &m.blocks[block]
	if b.pending == 0 {
		return 0
	}
	for rest := b.slots &^ b.pending; rest != 0; rest &= rest - 1 {
		m.older[block*64+bits.TrailingZeros64(rest)], b.before = b.at, b.at
	}
	b.at, b.slots, b.pending = seq, b.pending, 0
	return b.slots
}

// mayDiffer is a quick test that is false only if since would find nothing.
func (m *marks) mayDiffer(block int, seq, among uint64) bool {
	b := &m.blocks[block]
	return b.slots&among != 0 || b.before > seq
}

// since returns those of the given slots of a block that changed after seq.
func (m *marks) since(block int, seq, among uint64) uint64 {
	b := &m.blocks[block]
	switch {
	case b.at <= seq:
		return 0
	case b.before <= seq:
		return b.slots & among
	}
	return b.slots&among | m.olderSince(block, seq, among&^b.slots)
}

func (m *marks) olderSince(block int, seq, among uint64) (changed uint64) {
	older := (*[64]uint64)(m.older[block*64:])
	for ; among != 0; among &= among - 1 {
		i := bits.TrailingZeros64(among) & 63
		changed |= (seq - older[i]) >> 63 << i
	}
	return changed
}
