package delta

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/grid"
)

// largestPacked is the most bytes of a field whose blocks have room for all 64 values.
const largestPacked = 256

// field is one leaf of a track's component, or all of one that varies in size.
type field struct {
	codec.Leaf
	marks
	grid  grid.Grid
	apart bool // each value has memory of its own, in slices
	start int  // the bytes of the fields before it that are not apart

	values []byte   // Size for each slot
	slices [][]byte // by slot
}

func (f *field) grow() {
	f.marks.grow()
	if f.apart {
		f.slices = extended(f.slices, 64)
	} else {
		f.values = extended(f.values, 64*int(f.Size))
	}
}

func (f *field) value(slot int) []byte {
	if f.apart {
		return f.slices[slot]
	}
	return f.values[slot*int(f.Size):][:f.Size]
}

// replace stores a value of a field that is apart, and notes if it differs.
func (f *field) replace(slot int, value []byte) {
	if !bytes.Equal(value, f.slices[slot]) {
		f.slices[slot] = append(f.slices[slot][:0], value...)
		f.note(slot)
	}
}

// update stores one value from fresh in each slot, and notes those that differ.
func (f *field) update(slots []int, fresh []byte) {
	values, le := f.values, binary.LittleEndian
	switch size := int(f.Size); size {
	case 4:
		for len(slots) > 0 {
			block := slots[0] / 64
			n, differing := updateWords((*[256]byte)(values[block*256:]), block*64, slots, fresh)
			f.blocks[block].pending |= differing
			slots, fresh = slots[n:], fresh[4*n:]
		}
	case 8:
		for i, slot := range slots {
			if v, old := le.Uint64(fresh[i*8:i*8+8]), values[slot*8:slot*8+8]; v != le.Uint64(old) {
				le.PutUint64(old, v)
				f.note(slot)
			}
		}
	default:
		for i, slot := range slots {
			if v, old := fresh[i*size:][:size], values[slot*size:][:size]; !bytes.Equal(v, old) {
				copy(old, v)
				f.note(slot)
			}
		}
	}
}

// updateWords is update for values of 4 bytes, as long as the slots are in the block
// that starts at first. It returns how many were, and which of them differed.
func updateWords(block *[256]byte, first int, slots []int, fresh []byte) (n int, differing uint64) {
	fresh = fresh[:4*len(slots)]
	for ; n < len(slots) && uint(slots[n]-first) < 64; n++ {
		slot := (slots[n] - first) & 63
		v, old := binary.LittleEndian.Uint32(fresh[4*n:4*n+4]), block[4*slot:4*slot+4]
		differing |= -uint64(v^binary.LittleEndian.Uint32(old)) >> 63 << slot
		binary.LittleEndian.PutUint32(old, v)
	}
	return n, differing
}

// appendValues appends the values in some slots of a block.
func (f *field) appendValues(buf []byte, block int, slots uint64) []byte {
	if f.apart {
		for bit := range deltafile.Bits(slots) {
			buf = append(buf, f.slices[block*64+bit]...)
		}
		return buf
	}
	size := int(f.Size)
	values := f.values[block*64*size:][:64*size]
	if slots == ^uint64(0) {
		return append(buf, values...)
	}
	for bit := range deltafile.Bits(slots) {
		switch value := values[bit*size:]; size {
		case 4:
			buf = append(buf, value[:4]...)
		case 8:
			buf = append(buf, value[:8]...)
		default:
			buf = append(buf, value[:size]...)
		}
	}
	return buf
}

// sizeOf returns the bytes that the values in some slots of a block take in format 1.
func (f *field) sizeOf(block int, slots uint64) (size int) {
	switch {
	case !f.grid.Exact():
		return bits.OnesCount64(slots) * f.Count * f.grid.Elem().Size()
	case !f.apart:
		return bits.OnesCount64(slots) * int(f.Size)
	}
	for bit := range deltafile.Bits(slots) {
		size += len(f.slices[block*64+bit])
	}
	return size
}
