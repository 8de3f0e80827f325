package deltafile

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/bitpack"
	"github.com/orrery/orrery/internal/wire"
)

// expand reads what [Packer.AppendComponent] packed into the Set and Values of a section.
func (x *Expander) expand(in *bitpack.Reader, c *Component, s *Section) {
	x.readSet(in, s)
	rows, start := s.Set.Len(), len(x.values)
	if c.Variable {
		x.values = wire.AppendArray(x.values, rows)
	} else {
		x.values = wire.AppendArray(x.values, len(c.Fields))
	}
	x.staged.sections = append(x.staged.sections, c)
	x.parts = x.parts[:0]
	if rows > 0 && len(c.Fields) > 0 {
		x.readBaselines(in, c, s.Set, rows)
	}
	for k := 0; k < len(c.Fields) && !in.Failed(); k++ {
		f, before := &c.Fields[k], in.Offset()
		if rows == 0 && !c.Variable {
			x.values, _ = wire.AppendTyped(x.values, f.Kind.Elem(), 0)
		} else if rows > 0 && x.readField(in, c, f, rows) {
			x.costs = append(x.costs, Cost{c.label, f.Path, in.Offset() - before})
		}
	}
	s.Values = x.values[start:]
}

func (x *Expander) readSet(in *bitpack.Reader, s *Section) {
	toggles := in.Flag()
	x.runs = in.Runs(x.runs, math.MaxInt32)
	var rows int64
	for _, run := range x.runs {
		rows += int64(run.End - run.Start)
	}
	if entities := int64(x.bounds.Entities) + int64(len(x.m.Generations)); rows > 2*entities {
		x.fail(in, ErrBaseline)
	}
	if !x.spend(in, int(rows/32)+2*len(x.runs)+2*len(x.largest), unsafe.Sizeof(Word{})) {
		return
	}
	if toggles {
		x.toggled = appendRuns(x.toggled[:0], x.runs)
		s.Set = appendToggled(s.Set, x.toggled, x.largest)
	} else {
		s.Set = appendRuns(s.Set, x.runs)
	}
	if s.Set.End()-1 > x.bounds.Index {
		x.fail(in, errIndex(s.Set.End()-1, x.bounds.Index))
	}
	if s.Set.Len() > x.largest.Len() {
		x.largest = s.Set
	}
}

func appendRuns(rows Rows, runs bitpack.Runs) Rows {
	for _, run := range runs {
		for at := run.Start; at < run.End; {
			n := min(run.End-at, 64-at%64)
			rows = rows.With(at/64, (1<<n-1)<<(at%64))
			at += n
		}
	}
	return rows
}

// readBaselines splits a set into parts.
func (x *Expander) readBaselines(in *bitpack.Reader, c *Component, set Rows, rows int) {
	var current, last Baseline
	run := 0
	for _, w := range set {
		for w.Bits != 0 && !in.Failed() {
			if run == 0 {
				run = readRunLength(in, rows)
				if !in.Flag() {
					last = x.readBaseline(in)
				}
				current, last = last, current
				rows -= run
			}
			slots := Lowest(w.Bits, run)
			x.parts = append(x.parts, Part{w.Page, slots, current})
			w.Bits &^= slots
			run -= bits.OnesCount64(slots)
			if current.Base != 0 && !c.Has(w.Page) {
				x.fail(in, ErrBaseline)
			}
		}
		if !c.Has(w.Page) {
			x.spend(in, 1, c.PageBytes())
		}
	}
	x.spend(in, len(x.parts), 2*unsafe.Sizeof(Part{}))
}

func readRunLength(in *bitpack.Reader, left int) int {
	if in.Flag() {
		return left
	}
	n := in.Number(1)
	if n >= uint64(left) {
		in.Fail()
		return left
	}
	return int(n) + 1
}

func (x *Expander) readBaseline(in *bitpack.Reader) Baseline {
	age := in.Number(2)
	if age == 0 {
		return Baseline{}
	}
	earlier := in.Number(2)
	if age > x.m.To || earlier > x.m.To-age {
		in.Fail()
		return Baseline{}
	}
	b := Baseline{Base: x.m.To - age + 1}
	if earlier > 0 {
		b.Prior = b.Base - earlier
	}
	if b.Base-earlier < x.reading.history.Floor() {
		x.fail(in, ErrBaseline)
	}
	return b
}

// readChoice reads which of so many rows are chosen, as runs, and returns how many are.
func (x *Expander) readChoice(in *bitpack.Reader, rows int) (chosen int) {
	x.runs = x.runs[:0]
	switch in.Number(0) {
	case noRows:
	case allRows:
		x.runs = x.runs.With(0, uint32(rows))
	case listedRows:
		x.runs = in.Runs(x.runs, uint32(rows))
	default:
		in.Fail()
	}
	for _, run := range x.runs {
		chosen += int(run.End - run.Start)
	}
	return chosen
}

// readField appends the item of a field in format 1, and reports whether any row gets it.
func (x *Expander) readField(in *bitpack.Reader, c *Component, f *Field, rows int) bool {
	n, parts := x.readChoice(in, rows), x.parts
	if c.Variable && n < rows {
		in.Fail()
	}
	if n == 0 {
		x.values = wire.AppendNull(x.values)
		return false
	}
	if n < rows && x.spend(in, rows/8+len(parts), 1) {
		parts = x.choose(rows)
	}
	if f.Numbers == 0 {
		x.readStrings(in, c, f, parts, n)
	} else if x.spend(in, n, f.Size+8*uintptr(f.Numbers)) && x.spend(in, len(parts), uintptr(f.Numbers)*unsafe.Sizeof(numbersWrite{})) {
		x.readNumbers(in, c, f, parts, n)
	}
	return true
}

// choose appends the runs as the choice of format 1, and returns the parts that they take.
func (x *Expander) choose(rows int) []Part {
	x.values = wire.AppendHead(wire.AppendArray(x.values, 2), wire.Bytes, uint64(rows+7)/8)
	start := len(x.values)
	x.values = append(x.values, make([]byte, (rows+7)/8)...)
	choice, runs, row := x.values[start:], x.runs, uint32(0)
	x.chosen = x.chosen[:0]
	for _, p := range x.parts {
		var slots uint64
		for bit := range Bits(p.Slots) {
			if len(runs) > 0 && row >= runs[0].Start {
				slots |= 1 << bit
				choice[row/8] |= 1 << (row % 8)
				if row+1 == runs[0].End {
					runs = runs[1:]
				}
			}
			row++
		}
		if slots != 0 {
			p.Slots = slots
			x.chosen = append(x.chosen, p)
		}
	}
	return x.chosen
}

func (x *Expander) readNumbers(in *bitpack.Reader, c *Component, f *Field, parts []Part, n int) {
	var body []byte
	x.values, body = wire.AppendTyped(x.values, f.Kind.Elem(), n*f.Count)
	b := &x.batch
	for len(parts) > 0 && !in.Failed() {
		parts = b.take(parts)
		for i := range f.Numbers {
			list := x.staged.addNumbers(c, f.Column+i, b.parts, b.relative+b.fresh)
			x.readColumn(in, c, f.Column+i, list)
			if !f.Grid.Exact() {
				x.floats = append(x.floats[:0], list...)
				list = x.floats
				f.Grid.FromNumbers(list, f.width)
			}
			f.store(body, i, list)
		}
		body = body[(b.relative+b.fresh)*int(f.Size):]
	}
}

// readColumn fills a list with one number for each row of the batch.
func (x *Expander) readColumn(in *bitpack.Reader, c *Component, column int, list []uint64) {
	b := &x.batch
	relative, fresh := list[:b.relative], list[b.relative:]
	if b.relative > 0 {
		x.readList(in, c, column, relative, fromMotion)
		x.check.add(relative...)
	}
	if b.fresh > 0 {
		x.readList(in, c, column, fresh, fromLastRow)
	}
	if b.relative == 0 || b.fresh == 0 {
		return
	}
	b.now = append(b.now[:0], list...)
	relative, fresh = b.now[:b.relative], b.now[b.relative:]
	for _, p := range b.parts {
		from, n := &relative, bits.OnesCount64(p.Slots)
		if p.Base == 0 {
			from = &fresh
		}
		copy(list, (*from)[:n])
		list, *from = list[n:], (*from)[n:]
	}
}

func (x *Expander) readList(in *bitpack.Reader, c *Component, column int, list []uint64, last predictor) {
	by := predictor(in.Bits(2))
	in.List(list)
	switch {
	case by > last:
		in.Fail()
	case by == fromLastRow:
		for i := 1; i < len(list); i++ {
			list[i] += list[i-1]
		}
	case by != fromZero:
		x.batch.gather(c.Table, column, &x.clock, false, by == fromMotion)
		predicted := x.batch.base
		if by == fromMotion {
			predicted = x.batch.moved
		}
		for i, v := range predicted[:len(list)] {
			list[i] += v
		}
	}
}

func (x *Expander) readStrings(in *bitpack.Reader, c *Component, f *Field, parts []Part, n int) {
	literals := n - x.readChoice(in, n)
	flags := *in // of the literals, if the field is quantized
	for i := 0; i < literals && !f.Grid.Exact() && !in.Failed(); i++ {
		in.Flag()
	}
	if !c.Variable {
		x.values = wire.AppendHead(x.values, wire.Tag, uint64(f.Kind.Elem()))
		x.values = wire.AppendHead(x.values, wire.Bytes, uint64(n)*uint64(f.Size))
	}
	patched, row := x.runs, uint32(0)
	for _, p := range parts {
		for bit := range Bits(p.Slots) {
			index := p.Page*64 + uint32(bit)
			if len(patched) > 0 && row == patched[0].End {
				patched = patched[1:]
			}
			var s []byte
			switch {
			case !x.spend(in, 1, stringSize+f.Size):
				return
			case len(patched) == 0 || row < patched[0].Start:
				s = x.readLiteral(in, c, f, &flags)
			case p.Base == 0:
				in.Fail()
			default:
				s = x.readPatch(in, *c.String(index, f.Column), p.Base)
			}
			x.addString(in, c, f, index, s)
			row++
		}
	}
}

// stringSize is about what a string takes besides its bytes, staged and as a version.
const stringSize = 128

func (x *Expander) readLiteral(in *bitpack.Reader, c *Component, f *Field, flags *bitpack.Reader) []byte {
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

func (x *Expander) addString(in *bitpack.Reader, c *Component, f *Field, index uint32, s []byte) {
	ok := !in.Failed()
	if ok && c.Variable {
		x.values, ok = append(x.values, s...), isOneItem(s)
	} else if ok {
		x.values, ok = f.appendValue(slices.Grow(x.values, len(s)), s)
	}
	if !ok {
		in.Fail()
	}
	x.staged.strings = append(x.staged.strings, stringWrite{c, index, f.Column, s})
}
