package deltafile

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/orrery/orrery/internal/bitpack"
)

// expand reads what [Packer.appendComponent] packed into the Set and Values of a section.
func (x *Expander) expand(in *bitpack.Reader, c *Component, s *Section) {
	x.readSet(in, s)
	x.staged.sections = append(x.staged.sections, c)
	rows, start := s.Set.Len(), len(x.values)
	x.parts = x.parts[:0]
	if rows > 0 && len(c.Fields) > 0 {
		x.readBaselines(in, c, s.Set, rows)
	}
	x.readFields(in, c, rows)
	if !in.Failed() {
		x.appendFields(c, rows)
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
	x.spend(in, c.ReachBytes(set[len(set)-1].Page), 1)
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

// readChoice reads which of so many rows are chosen, into x.runs, and returns how many are.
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
