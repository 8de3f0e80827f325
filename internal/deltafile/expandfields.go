package deltafile

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/bitpack"
	"github.com/orrery/orrery/internal/wire"
)

// expandedField is one field of a section in format 1, as far as it has been read.
type expandedField struct {
	choice []byte // a bit for each row of the section
	values []byte
	rows   int // that get it
}

// readFields reads what [Packer.writeFields] wrote into x.fields.
func (x *Expander) readFields(in *bitpack.Reader, c *Component, rows int) {
	if !x.spend(in, len(c.Fields), uintptr(rows+7)/8) {
		return
	}
	for len(x.fields) < len(c.Fields) {
		x.fields = append(x.fields, expandedField{})
	}
	for k := range c.Fields {
		out := &x.fields[k]
		*out = expandedField{choice: resized(out.choice, (rows+7)/8), values: out.values[:0]}
		clear(out.choice)
	}
	x.fieldBits = resized(x.fieldBits, len(c.Fields))
	clear(x.fieldBits)
	b := &x.batch
	for parts, first := x.parts, 0; len(parts) > 0 && !in.Failed(); first += b.rows {
		parts = b.take(parts)
		for k := 0; k < len(c.Fields) && !in.Failed(); k++ {
			before := in.Offset()
			x.readField(in, c, k, first)
			if len(b.chosen) > 0 {
				x.fieldBits[k] += in.Offset() - before
			}
		}
	}
	x.costs = c.appendCosts(x.costs, x.fieldBits)
}

// readField reads field k of the batch, which starts at a row of the section.
func (x *Expander) readField(in *bitpack.Reader, c *Component, k, first int) {
	b, f, out := &x.batch, &c.Fields[k], &x.fields[k]
	n := x.readChoice(in, b.rows)
	if c.Variable && n < b.rows {
		in.Fail()
	}
	b.choose(x.runs)
	if n == 0 || !x.spend(in, n, 2*f.Size) {
		return
	}
	out.rows += n
	for _, run := range x.runs {
		setBits(out.choice, first+int(run.Start), first+int(run.End))
	}
	if f.Numbers == 0 {
		x.readStrings(in, c, f, out)
	} else {
		x.readNumbers(in, c, f, out)
	}
}

// setBits sets those from start up to end.
func setBits(set []byte, start, end int) {
	for start < end {
		n := min(end-start, 8-start&7)
		set[start>>3] |= byte(uint(1)<<(n&15)-1) << (start & 7)
		start += n
	}
}

// appendFields appends the values of a section, as format 1 has them.
func (x *Expander) appendFields(c *Component, rows int) {
	if c.Variable {
		x.values = append(wire.AppendArray(x.values, rows), x.fields[0].values...)
		return
	}
	x.values = wire.AppendArray(x.values, len(c.Fields))
	for k := range c.Fields {
		out := &x.fields[k]
		if out.rows == 0 && rows > 0 {
			x.values = wire.AppendNull(x.values)
			continue
		}
		if out.rows < rows {
			x.values = wire.AppendBytes(wire.AppendArray(x.values, 2), out.choice)
		}
		x.values = wire.AppendHead(x.values, wire.Tag, uint64(c.Fields[k].Kind.Elem()))
		x.values = wire.AppendBytes(x.values, out.values)
	}
}

func (x *Expander) readNumbers(in *bitpack.Reader, c *Component, f *Field, out *expandedField) {
	b := &x.batch
	if b.slab != f.Slab {
		width := c.Width(f.Slab)
		if !x.spend(in, b.rows, 4*uintptr(width)) || !x.spend(in, len(b.parts), unsafe.Sizeof(rowsWrite{})) {
			return
		}
		b.gather(c.Table, f.Slab, x.staged.addRows(c.Table, f.Slab, b.parts, b.rows*width))
	}
	for i := range f.Numbers {
		if len(b.relative) > 0 {
			x.check = x.readList(in, c, b.column(f, i), b.relative, fromMotion)
		}
		if len(b.fresh) > 0 {
			x.readList(in, c, b.column(f, i), b.fresh, fromLastRow)
		}
	}
	start, size := len(out.values), len(b.chosen)*int(f.Size)
	out.values = slices.Grow(out.values, size)[:start+size]
	f.store(out.values[start:], b.now, b.stride, b.chosen)
}

// readList reads the numbers of some rows by a predictor up to last, and returns the
// delta's check with them added.
func (x *Expander) readList(in *bitpack.Reader, c *Component, into column, rows []uint16, last predictor) check {
	by := predictor(in.Bits(2))
	if by > last {
		in.Fail()
		return x.check
	}
	x.list = resized(x.list, len(rows))
	in.List(x.list)
	if by == fromLastRow {
		sum := uint64(0)
		for i, v := range x.list {
			sum += v
			x.list[i] = sum
		}
	}
	return into.add(x.list, rows, x.batch.predictions(c.Table, &x.clock, by, into.wide), x.check)
}

// stringSize is about what a string takes besides its bytes, staged and as a version.
const stringSize = 128

func (x *Expander) readStrings(in *bitpack.Reader, c *Component, f *Field, out *expandedField) {
	b := &x.batch
	literals := len(b.chosen) - x.readChoice(in, len(b.chosen))
	flags := *in // of the literals, if the field is quantized
	for i := 0; i < literals && !f.Grid.Exact(); i++ {
		in.Flag()
	}
	patched := x.runs
	for i, row := range b.chosen {
		if len(patched) > 0 && uint32(i) == patched[0].End {
			patched = patched[1:]
		}
		var s []byte
		switch subject := b.subjectOf(row); {
		case !x.spend(in, 1, stringSize):
			return
		case len(patched) == 0 || uint32(i) < patched[0].Start:
			s = readLiteral(in, c, f, &flags)
		case subject.base == 0:
			in.Fail()
		default:
			s = x.readPatch(in, *c.String(subject.index, f.Column), subject.base)
		}
		if in.Failed() || !out.addString(c, f, s) {
			in.Fail()
			return
		}
		x.staged.strings = append(x.staged.strings, stringWrite{c, b.subjectOf(row).index, f.Column, s})
	}
}

func readLiteral(in *bitpack.Reader, c *Component, f *Field, flags *bitpack.Reader) []byte {
	r := wire.NewReader(in.Rest())
	var s []byte
	switch {
	case c.Variable:
		s = r.Item()
	case f.Grid.Exact():
		s = r.Take(uint64(f.Size))
	case flags.Flag():
		s = r.Take(uint64(f.Size) + 1)
	default:
		s = r.Take(uint64(f.codesSize()))
	}
	in.Skip(len(s))
	return bytes.Clone(s)
}

// addString adds the value that a string stands for, and reports whether it is one of the field.
func (out *expandedField) addString(c *Component, f *Field, s []byte) (ok bool) {
	if c.Variable {
		out.values = append(out.values, s...)
		return isOneItem(s)
	}
	out.values, ok = f.appendValue(out.values, s)
	return ok
}
