package deltafile

// This file turns the little-endian values of a field into numbers in the rows of
// a slab, and back.

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/orrery/orrery/internal/codec"
)

func loadWide(rows []uint32, at int) uint64 { return uint64(rows[at]) | uint64(rows[at+1])<<32 }

func storeWide(rows []uint32, at int, v uint64) { rows[at], rows[at+1] = uint32(v), uint32(v>>32) }

// Load writes the numbers of some of 64 values into the same of 64 rows.
func (f *Field) Load(rows []uint32, values []byte, slots uint64) {
	stride, size := len(rows)/64, int(f.Size)
	for i := range f.Numbers {
		to, from := rows[f.Column+i*f.words():], values[i*f.width:]
		switch {
		case f.width != 4:
			f.loadAny(to, stride, from, slots)
		case !f.Grid.Exact():
			f.loadCodes(to, stride, from, slots)
		case slots == math.MaxUint64 && size == 4:
			loadAllWords(to, stride, (*[256]byte)(from))
		default:
			for slot := range Bits(slots) {
				to[slot*stride] = binary.LittleEndian.Uint32(from[slot*size:])
			}
		}
	}
}

func loadAllWords(to []uint32, stride int, from *[256]byte) {
	for i, at := 0, 0; i <= len(from)-8; i, at = i+8, at+2*stride {
		two := binary.LittleEndian.Uint64(from[i : i+8])
		to[at], to[at+stride] = uint32(two), uint32(two>>32)
	}
}

// loadCodes is loadAny for a quantized float32.
func (f *Field) loadCodes(to []uint32, stride int, from []byte, slots uint64) {
	g, size := f.Grid, int(f.Size)
	for ; slots != 0; slots &= slots - 1 {
		slot := bits.TrailingZeros64(slots)
		v := binary.LittleEndian.Uint32(from[slot*size : slot*size+4])
		code, ok := g.Code(float64(math.Float32frombits(v)))
		if !ok {
			code = uint32(f.Grid.ToNumber(uint64(v), 4))
		}
		to[slot*stride] = code
	}
}

func (f *Field) loadAny(to []uint32, stride int, from []byte, slots uint64) {
	size := int(f.Size)
	for ; slots != 0; slots &= slots - 1 {
		slot := bits.TrailingZeros64(slots)
		value := from[slot*size:]
		if f.wide() {
			v := binary.LittleEndian.Uint64(value)
			if !f.Grid.Exact() {
				v = f.Grid.ToNumber(v, 8)
			}
			storeWide(to, slot*stride, v)
			continue
		}
		v := uint64(value[0])
		if f.width == 2 {
			v |= uint64(value[1]) << 8
		}
		if f.Kind.Signed() {
			v = uint64(codec.SignExtend(f.Kind, v))
		}
		to[slot*stride] = uint32(v)
	}
}

// store is the inverse of Load: it fills adjacent values from the chosen rows.
func (f *Field) store(values []byte, rows []uint32, stride int, chosen []uint16) {
	size, le := int(f.Size), binary.LittleEndian
	for i := range f.Numbers {
		to, from := values[i*f.width:], rows[f.Column+i*f.words():]
		switch {
		case f.width == 4 && f.Grid.Exact():
			storeWords(to, size, from, stride, chosen)
		case f.width == 4:
			f.storeCodes(to, from, stride, chosen)
		case f.wide():
			for j, row := range chosen {
				v := loadWide(from, int(row)*stride)
				if !f.Grid.Exact() {
					v = f.Grid.FromNumber(v, 8)
				}
				le.PutUint64(to[j*size:], v)
			}
		case f.width == 2:
			for j, row := range chosen {
				le.PutUint16(to[j*size:], uint16(from[int(row)*stride]))
			}
		default:
			for j, row := range chosen {
				to[j*size] = byte(from[int(row)*stride])
			}
		}
	}
}

func storeWords(to []byte, size int, from []uint32, stride int, chosen []uint16) {
	at := 0
	for _, row := range chosen {
		binary.LittleEndian.PutUint32(to[at:at+4], from[int(row)*stride])
		at += size
	}
}

// storeCodes is storeWords for a quantized float32.
func (f *Field) storeCodes(to []byte, from []uint32, stride int, chosen []uint16) {
	g, size, at := f.Grid, int(f.Size), 0
	for _, row := range chosen {
		n := from[int(row)*stride]
		v := math.Float32bits(float32(g.Value(n)))
		if n > g.Last {
			v = uint32(f.Grid.FromNumber(uint64(n), 4))
		}
		binary.LittleEndian.PutUint32(to[at:at+4], v)
		at += size
	}
}
