package codec

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// PairSpan is where a key and its value lie in a buffer.
type PairSpan struct{ Start, Middle, End int }

// pairSorter is the scratch memory for putting one map in order.
type pairSorter struct {
	pairs       []PairSpan
	keys, spare []sortKey
	sorted      []byte
}

// sortKey is eight bytes of the key of a pair, and zeros past its end.
type sortKey struct {
	digits uint64
	pair   uint64 // its position; or for a number, its value if that is a scalar
}

var pairSorters = sync.Pool{New: func() any { return new(pairSorter) }}

// mapping has an encoder of its own so that e need not live on the heap.
func (e *encoder) mapping(n *node, p unsafe.Pointer, depth int) error {
	length := n.at(p).Len()
	if err := e.room.spendOnMap(n, length); err != nil {
		return err
	}
	inner := encoder{wire.AppendMap(e.buf, length), e.shared, e.room, e.memo}
	s := pairSorters.Get().(*pairSorter)
	defer pairSorters.Put(s)
	if e.memo != nil {
		if buf, ok := e.memo.appendEntries(inner.buf, n, p, length, depth, s); ok {
			e.buf = buf
			return nil
		}
	}
	if k := n.key.kind; length >= manyEntries && k > Bool && k.Scalar() && !k.Float() {
		err := inner.entriesByNumber(n, p, s, depth)
		e.buf = inner.buf
		return err
	}
	s.pairs = slices.Grow(s.pairs[:0], length)
	err := n.entries(p, func(key, value unsafe.Pointer) error {
		start := len(inner.buf)
		if err := inner.value(n.key, key, depth); err != nil {
			return InField("[key]", err)
		}
		middle := len(inner.buf)
		if err := inner.value(n.elem, value, depth); err != nil {
			return InField(fmt.Sprintf("[%v]", n.key.at(key)), err)
		}
		s.pairs = append(s.pairs, PairSpan{start, middle, len(inner.buf)})
		return nil
	})
	if err == nil && !s.sort(inner.buf) {
		err = Problemf(ErrValue, "two keys of a map have the same encoding")
	}
	e.buf = inner.buf
	return err
}

// manyEntries is the size of a map from which it pays to copy its values out.
const manyEntries = 64

// entriesByNumber appends the entries of a map whose keys are integers or handles.
// It sorts the numbers first, and so encodes each entry in its place.
func (e *encoder) entriesByNumber(n *node, p unsafe.Pointer, s *pairSorter, depth int) error {
	const negative = 1 << 63 // CBOR has these after the others, by rising magnitude
	m, signed := n.at(p), n.key.kind.Signed()
	scalar, room := n.elem.kind.Scalar(), m.Len()
	if scalar { // each travels with its key, which saves a cache miss
		room = 1
	}
	keys, values := slices.Grow(s.keys[:0], m.Len()), reflect.MakeSlice(reflect.SliceOf(n.elem.typ), room, room)
	first, only := values.UnsafePointer(), values.Index(0)
	key := n.key.allocate()
	keyValue, differing := n.key.at(key), uint64(0)
	for it := m.MapRange(); it.Next(); {
		keyValue.SetIterKey(it)
		pair := uint64(len(keys))
		if scalar {
			only.SetIterValue(it)
			pair = loadBits(first, n.elem.size)
		} else {
			values.Index(len(keys)).SetIterValue(it)
		}
		digits := loadBits(key, n.key.size)
		if signed && SignExtend(n.key.kind, digits) < 0 {
			digits = negative | ^uint64(SignExtend(n.key.kind, digits))
		}
		keys = append(keys, sortKey{digits, pair})
		differing |= digits ^ keys[0].digits
	}
	s.keys, s.spare = keys, slices.Grow(s.spare[:0], len(keys))[:len(keys)]
	sortByDigits(keys, s.spare, differing)
	for _, k := range keys {
		if signed && k.digits >= negative {
			k.digits = ^(k.digits - negative)
		}
		storeBits(key, n.key.size, k.digits)
		if err := e.value(n.key, key, depth); err != nil {
			return InField("[key]", err)
		}
		value := first
		if scalar {
			storeBits(value, n.elem.size, k.pair)
		} else {
			value = n.elem.index(first, int(k.pair))
		}
		if err := e.value(n.elem, value, depth); err != nil {
			return InField(fmt.Sprintf("[%v]", keyValue), err)
		}
	}
	return nil
}

// SortPairs puts the adjacent pairs at the end of buf in the order of their
// keys, and reports whether the keys are distinct.
func SortPairs(buf []byte, pairs []PairSpan) bool { return (&pairSorter{pairs: pairs}).sort(buf) }

func (s *pairSorter) sort(buf []byte) bool {
	if len(s.pairs) < 2 {
		return true
	}
	if s.order(buf) == nil {
		return false
	}
	start := s.pairs[0].Start
	sorted := slices.Grow(s.sorted[:0], len(buf)-start)
	for _, key := range s.keys {
		pair := &s.pairs[key.pair]
		sorted = append(sorted, buf[pair.Start:pair.End]...)
	}
	copy(buf[start:], sorted)
	s.sorted = sorted
	return true
}

// order returns the positions of the pairs in the order of their keys, or nil if two are the same.
func (s *pairSorter) order(buf []byte) []sortKey {
	n := len(s.pairs)
	s.keys, s.spare = slices.Grow(s.keys[:0], n)[:n], slices.Grow(s.spare[:0], n)[:n]
	for i := range s.keys {
		s.keys[i].pair = uint64(i)
	}
	if n > 1 && !s.sortFrom(buf, s.keys, 0) {
		return nil
	}
	return s.keys
}

// sortFrom sorts keys that agree before an offset, and reports whether they are distinct.
func (s *pairSorter) sortFrom(buf []byte, keys []sortKey, offset int) bool {
	var differing uint64
	longer := true // some key goes on past the offset
	for ; differing == 0 && longer; offset += 8 {
		longer = false
		for i := range keys {
			pair := &s.pairs[keys[i].pair]
			keys[i].digits = digitsOf(buf, pair.Start+offset, pair.Middle)
			differing |= keys[i].digits ^ keys[0].digits
			longer = longer || pair.Start+offset+8 < pair.Middle
		}
	}
	sortByDigits(keys, s.spare[:len(keys)], differing)
	for len(keys) > 0 {
		n := 1
		for n < len(keys) && keys[n].digits == keys[0].digits {
			n++
		}
		if n > 1 && (!longer || !s.sortFrom(buf, keys[:n], offset)) {
			return false
		}
		keys = keys[n:]
	}
	return true
}

func digitsOf(buf []byte, from, end int) uint64 {
	switch {
	case from >= end:
		return 0
	case from+8 <= len(buf):
		return binary.BigEndian.Uint64(buf[from:]) &^ (^uint64(0) >> (8 * uint(end-from)))
	}
	var digits [8]byte
	copy(digits[:], buf[from:end])
	return binary.BigEndian.Uint64(digits[:])
}

// sortByDigits is a radix sort over the bits in which the keys differ.
func sortByDigits(keys, spare []sortKey, differing uint64) {
	const fewKeys = 48
	if len(keys) <= fewKeys {
		for i, key := range keys {
			for ; i > 0 && keys[i-1].digits > key.digits; i-- {
				keys[i] = keys[i-1]
			}
			keys[i] = key
		}
		return
	}
	from, to := keys, spare
	for differing != 0 {
		shift := bits.TrailingZeros64(differing)
		distribute(to, from, shift)
		from, to = to, from
		differing &^= (radix - 1) << shift
	}
	copy(keys, from)
}

const radix = 1 << 9

// distribute copies keys in the order of one digit, and otherwise as they are.
func distribute(to, from []sortKey, shift int) {
	var places [radix]int
	for _, key := range from {
		places[key.digits>>(shift&63)%radix]++
	}
	next := 0
	for digit, count := range places {
		places[digit] = next
		next += count
	}
	for _, key := range from {
		place := &places[key.digits>>(shift&63)%radix]
		to[*place] = key
		*place++
	}
}
