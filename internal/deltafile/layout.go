package deltafile

import (
	"encoding/binary"
	"math/bits"

	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/grid"
)

// longestNumbers is the longest array that format 2 sends as numbers. A longer one is a string.
const longestNumbers = 16

// Component is a type in format 2, with the baselines of its values.
type Component struct {
	Type
	*baseline.Table
	Number   uint64 // stands for the type once the replica has it
	Fields   []Field
	Variable bool // values vary in size, and the one field is their encoding

	label string // Name
}

// Field is a leaf of a component, as columns of numbers or as one of strings.
type Field struct {
	codec.Leaf
	Grid    grid.Grid
	Column  int // the first
	Numbers int // how many columns; 0 for a string

	width int // the bytes of one number in a value
}

// NewComponent returns a component with no values, in a history. It keeps t.
func NewComponent(h *baseline.History, number uint64, t Type, d Description) *Component {
	leaves, fixed := d.Shape.Leaves()
	c := &Component{Type: t, Number: number, Variable: !fixed, label: string(t.Name)}
	var numbers, strings int
	if !fixed {
		c.Fields, strings = []Field{{}}, 1
	}
	for i, leaf := range leaves {
		f := Field{Leaf: leaf, Column: strings, width: leaf.Kind.Size()}
		if leaf.Kind.Float() {
			f.Grid = d.Grid(i)
		}
		if leaf.Kind == codec.Handle {
			f.width = 4 // an index and a generation change apart
		}
		if leaf.Count > longestNumbers {
			strings++
		} else {
			f.Column, f.Numbers = numbers, int(leaf.Size)/f.width
			numbers += f.Numbers
		}
		c.Fields = append(c.Fields, f)
	}
	c.Table = h.NewTable(numbers, strings)
	return c
}

// plainBits returns what one number of the field takes in format 1.
func (f *Field) plainBits() int {
	if f.Grid.Exact() {
		return 8 * f.width
	}
	return 8 * f.Grid.Elem().Size()
}

// Load returns, in the memory of list, number i of some of 64 little-endian values.
func (f *Field) Load(list *[64]uint64, values []byte, i int, slots uint64) []uint64 {
	size, n := int(f.Size), bits.OnesCount64(slots)
	values = values[i*f.width:]
	switch {
	case size == 4 && f.width == 4 && n == 64:
		packed := (*[256]byte)(values)
		for j := range list {
			list[j] = uint64(binary.LittleEndian.Uint32(packed[j*4:]))
		}
	default:
		for j := range list[:n] {
			list[j] = loadNumber(values[bits.TrailingZeros64(slots)*size:], f.width)
			slots &= slots - 1
		}
	}
	if !f.Grid.Exact() {
		f.Grid.ToNumbers(list[:n], f.width)
	} else if f.Kind.Signed() {
		for j, v := range list[:n] {
			list[j] = uint64(codec.SignExtend(f.Kind, v))
		}
	}
	return list[:n]
}

func loadNumber(b []byte, width int) uint64 {
	switch width {
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case 8:
		return binary.LittleEndian.Uint64(b)
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	}
	return uint64(b[0])
}

// store is the inverse of Load, for adjacent values. The numbers of a quantized
// field must have been turned into floats.
func (f *Field) store(values []byte, i int, list []uint64) {
	size, at, le := int(f.Size), i*f.width, binary.LittleEndian
	switch f.width {
	case 4:
		for j, v := range list {
			le.PutUint32(values[at+j*size:], uint32(v))
		}
	case 8:
		for j, v := range list {
			le.PutUint64(values[at+j*size:], v)
		}
	case 2:
		for j, v := range list {
			le.PutUint16(values[at+j*size:], uint16(v))
		}
	default:
		for j, v := range list {
			values[at+j*size] = byte(v)
		}
	}
}

// StringOf returns a new string for a value. That of a quantized array is its
// codes, or if some float has none, the floats and one byte more.
func (f *Field) StringOf(value []byte) []byte {
	if f.Grid.Exact() || len(value) == 0 {
		return append([]byte(nil), value...)
	}
	codes := make([]byte, f.codesSize())
	if f.Grid.Encode(codes, value, f.width) {
		return codes
	}
	return append(append(codes[:0], value...), 0)
}

func (f *Field) codesSize() int { return f.Count * f.Grid.Elem().Size() }

// appendValue is the inverse of StringOf for a leaf. It reports whether the string is one of this field.
func (f *Field) appendValue(buf, s []byte) ([]byte, bool) {
	switch {
	case f.Grid.Exact():
		return append(buf, s...), len(s) == int(f.Size)
	case len(s) == int(f.Size)+1:
		return append(buf, s[:f.Size]...), true
	case len(s) != f.codesSize():
		return buf, false
	}
	start := len(buf)
	buf = append(buf, make([]byte, f.Size)...)
	return buf, f.Grid.Decode(buf[start:], s, f.width)
}
