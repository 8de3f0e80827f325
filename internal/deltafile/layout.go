package deltafile

import (
	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/grid"
)

// longestNumbers is the longest array that format 2 sends as numbers. A longer one is a string.
const longestNumbers = 16

// slabWords is how many words the fields that share a slab may have together. A
// change to one of them is remembered with the others, so it should be few.
const slabWords = 8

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
	Numbers int // how many columns; 0 for a string
	Slab    int // of its numbers
	Column  int // of its strings, or the first of its words in a row of the slab

	width int // the bytes of one number in a value
}

// NewComponent returns a component with no values, in a history. It keeps t.
func NewComponent(h *baseline.History, number uint64, t Type, d Description) *Component {
	leaves, fixed := d.Shape.Leaves()
	c := &Component{Type: t, Number: number, Variable: !fixed, label: string(t.Name)}
	var (
		widths  []int
		wide    bool // the last slab holds numbers of two words
		strings int
	)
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
			c.Fields = append(c.Fields, f)
			continue
		}
		f.Numbers = int(leaf.Size) / f.width
		words := f.Numbers * f.words()
		if len(widths) == 0 || wide != f.wide() || widths[len(widths)-1]+words > slabWords {
			widths, wide = append(widths, 0), f.wide()
		}
		f.Slab = len(widths) - 1
		f.Column = widths[f.Slab]
		widths[f.Slab] += words
		c.Fields = append(c.Fields, f)
	}
	c.Table = h.NewTable(widths, strings)
	return c
}

// wide reports whether the field's numbers have 64 bits, and not 32.
func (f *Field) wide() bool { return f.width == 8 }

// words returns how many one number takes in a row.
func (f *Field) words() int { return max(f.width/4, 1) }

// plainBits returns what one number of the field takes in format 1.
func (f *Field) plainBits() int {
	if f.Grid.Exact() {
		return 8 * f.width
	}
	return 8 * f.Grid.Elem().Size()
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
