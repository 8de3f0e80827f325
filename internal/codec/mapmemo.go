package codec

import (
	"bytes"
	"reflect"
	"slices"
	"sort"
	"unsafe"
)

// mapMemo is the entries of one map. Each has a slot. The slots are in the order in
// which Go last gave the entries, which it keeps but for where it starts and a few jumps.
type mapMemo struct {
	node       *node
	depth      int
	met, pause int
	uses       int // since it was last built

	keys, values reflect.Value // slices, by slot
	states       []slotState
	live         int
	mapEncoding
	spare mapEncoding // the memory of the next
}

type mapEncoding struct {
	encoded []byte
	entries []memoEntry // in the order of encoded
}

type slotState uint8

const (
	vacant  slotState = iota
	unseen            // in this pass
	same              // it has been seen, and is as it was
	written           // it is new or changed, and among the edits
)

type memoEntry struct {
	start int // in encoded
	slot  int32
}

// edits is the encoded entries that are new or changed.
type edits struct {
	encoder
	*pairSorter
	slots []int32 // of the pairs
}

// append appends the entries of the map at p, and reports whether it could. If not,
// the plain way must be taken, which also names any error.
func (m *mapMemo) append(buf []byte, p unsafe.Pointer, s *pairSorter) ([]byte, bool) {
	source := m.node.at(p)
	e := edits{encoder: encoder{shared: true}, pairSorter: s}
	ok := m.live > 0 && m.compare(p, &e)
	if !ok && (m.live == 0 || m.uses > 1) {
		m.reset(source.Len())
		ok = m.compare(p, &e)
	}
	if !ok {
		*m = mapMemo{node: m.node, depth: m.depth, met: m.met, pause: memoPause}
		return buf, false
	}
	m.merge(&e, source.Len())
	m.uses++
	return append(buf, m.encoded...), true
}

func (m *mapMemo) reset(length int) {
	room := length + length/memoMisses
	m.keys = reflect.MakeSlice(reflect.SliceOf(m.node.key.typ), room, room)
	m.values = reflect.MakeSlice(reflect.SliceOf(m.node.elem.typ), room, room)
	m.states, m.entries, m.encoded = make([]slotState, 0, room), nil, nil
	m.live, m.uses = 0, 0
}

// compare sets the state of each slot, and fills e. It reports whether the memo was
// near enough to the map, and all could be encoded.
func (m *mapMemo) compare(p unsafe.Pointer, e *edits) bool {
	k, v := m.node.key, m.node.elem
	keys, values := m.keys.UnsafePointer(), m.values.UnsafePointer()
	e.buf, e.pairs, e.slots = e.buf[:0], e.pairs[:0], e.slots[:0]
	misses, slot := 0, -1
	return walkOf(m.node)(p, func(key, value unsafe.Pointer) bool {
		slot++
		sameKey := slot < len(m.states) && m.states[slot] == unseen && sameBytes(key, k.index(keys, slot), k.size)
		if sameKey && sameBytes(value, v.index(values, slot), v.size) {
			m.states[slot] = same
			return true
		}
		misses++
		if m.live > 0 && misses > m.live/memoMisses {
			return false
		}
		slot = m.note(key, value, e)
		return slot >= 0
	})
}

func sameBytes(a, b unsafe.Pointer, size uintptr) bool {
	switch size { // the usual ones, without a call
	case 4:
		return *as[[4]byte](a) == *as[[4]byte](b)
	case 8:
		return *as[[8]byte](a) == *as[[8]byte](b)
	case 16:
		return *as[[16]byte](a) == *as[[16]byte](b)
	}
	return string(bytesAt(a, size)) == string(bytesAt(b, size))
}

// note records an entry that is not the one that was expected. It returns its slot, or -1 if it cannot.
func (m *mapMemo) note(key, value unsafe.Pointer, e *edits) (slot int) {
	k, v, start := m.node.key, m.node.elem, len(e.buf)
	if e.value(k, key, m.depth) != nil {
		return -1
	}
	middle := len(e.buf)
	rank, found := m.search(e.buf[start:], 0)
	switch {
	case found:
		slot = int(m.entries[rank].slot)
	case len(m.states) == cap(m.states):
		return -1
	default:
		slot, m.states = len(m.states), append(m.states, vacant)
	}
	kept := v.index(m.values.UnsafePointer(), slot)
	k.assign(k.index(m.keys.UnsafePointer(), slot), key)
	if found && sameBytes(value, kept, v.size) {
		m.states[slot], e.buf = same, e.buf[:start]
		return slot
	}
	if e.value(v, value, m.depth) != nil {
		return -1
	}
	v.assign(kept, value)
	m.states[slot] = written
	e.pairs, e.slots = append(e.pairs, PairSpan{start, middle, len(e.buf)}), append(e.slots, int32(slot))
	return slot
}

// search returns the first entry, from a rank on, whose key is not before an encoded
// one. No item of CBOR starts with another, so the bytes after a key do not matter.
func (m *mapMemo) search(key []byte, from int) (rank int, found bool) {
	order := func(rank int) int {
		rest := m.encoded[m.entries[rank].start:]
		return bytes.Compare(rest[:min(len(rest), len(key))], key)
	}
	rank = from + sort.Search(len(m.entries)-from, func(i int) bool { return order(from+i) >= 0 })
	return rank, rank < len(m.entries) && order(rank) == 0
}

// merge makes the encoding of the entries that are the same, and of the edits.
func (m *mapMemo) merge(e *edits, length int) {
	if len(e.pairs) > 0 || length != m.live {
		next := mapEncoding{slices.Grow(m.spare.encoded[:0], len(m.encoded)+len(e.buf)), slices.Grow(m.spare.entries[:0], length)}
		rank := 0
		for _, key := range e.order(e.buf) {
			pair := e.pairs[key.pair]
			until, _ := m.search(e.buf[pair.Start:pair.Middle], rank)
			m.copySame(&next, rank, until)
			next.entries = append(next.entries, memoEntry{len(next.encoded), e.slots[key.pair]})
			next.encoded = append(next.encoded, e.buf[pair.Start:pair.End]...)
			rank = until
		}
		m.copySame(&next, rank, len(m.entries))
		m.mapEncoding, m.spare, m.live = next, m.mapEncoding, length
	}
	nextState := [4]slotState{same: unseen, written: unseen}
	for slot, state := range m.states {
		m.states[slot] = nextState[state%4]
	}
}

// copySame appends to next those of the entries from rank up to end that have not changed.
func (m *mapMemo) copySame(next *mapEncoding, rank, end int) {
	for ; rank < end; rank++ {
		from, entries := m.entries[rank].start, next.entries
		shift := len(next.encoded) - from
		for ; rank < end && m.states[m.entries[rank].slot] == same; rank++ {
			entries = append(entries, memoEntry{m.entries[rank].start + shift, m.entries[rank].slot})
		}
		to := len(m.encoded)
		if rank < len(m.entries) {
			to = m.entries[rank].start
		}
		next.encoded, next.entries = append(next.encoded, m.encoded[from:to]...), entries
	}
}
