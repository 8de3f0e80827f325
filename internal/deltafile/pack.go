package deltafile

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/bitpack"
	"github.com/orrery/orrery/internal/patch"
	"github.com/orrery/orrery/internal/wire"
)

// Changes is what a delta holds of one component.
type Changes struct {
	Removed, Set Rows
	Parts        []Part   // Set, in order
	Masks        []uint64 // for each part, for each field: the slots that get it
}

// Packer writes the parts of a delta that are particular to format 2. Between
// deltas, all its fields are scratch memory.
type Packer struct {
	Costs []Cost // of the delta so far

	clock   clock
	check   check
	largest Rows // of the sets so far
	w       bitpack.Writer
	differ  patch.Differ

	runs        bitpack.Runs
	toggled     Rows
	chosen      []Part
	batch       batch
	sample      []uint64
	differences []uint64
	outside     []bool // for each string of a quantized field: it has floats
	strings     []byte
}

// Start begins a delta that ends at the last capture of a history.
func (p *Packer) Start(h *baseline.History) {
	p.clock, p.check = clock{history: h, to: h.Latest()}, check{}
	p.largest, p.Costs = nil, p.Costs[:0]
}

// AppendCheck appends the item that follows the resources.
func (p *Packer) AppendCheck(buf []byte) []byte {
	p.clock = clock{}
	return wire.AppendUint(buf, uint64(p.check.value()))
}

// AppendComponent appends a section, which must stay as it is until the delta ends.
// It names the type unless some row has a baseline, and may then describe it.
func (p *Packer) AppendComponent(buf []byte, c *Component, changes *Changes, described bool) []byte {
	if slices.ContainsFunc(changes.Parts, func(part Part) bool { return part.Base != 0 }) {
		buf = wire.AppendUint(wire.AppendArray(buf, 3), c.Number)
	} else {
		buf = c.Append(wire.AppendUint(wire.AppendArray(buf, 6), c.Number), described)
	}
	p.w.Reset()
	rows := changes.Set.Len()
	p.writeSet(changes.Set, rows)
	if rows > 0 && len(c.Fields) > 0 {
		p.writeBaselines(changes.Parts)
		for k := range c.Fields {
			p.writeField(c, changes, k)
		}
	}
	return wire.AppendBytes(changes.Removed.Append(buf), p.w.Bytes())
}

// writeSet writes a set, or how it differs from the largest before it. What moves
// often turns too, and then pays once for its indices.
func (p *Packer) writeSet(set Rows, rows int) {
	written, largest := set, p.largest.Len()
	toggles := 2*rows > largest && largest > 0
	if toggles {
		p.toggled = appendToggled(p.toggled[:0], set, p.largest)
		toggles = p.toggled.Len() < rows
	}
	if toggles {
		written = p.toggled
	}
	if rows > largest {
		p.largest = set
	}
	p.runs = p.runs[:0]
	for _, w := range written {
		p.runs = p.runs.WithBits(w.Page*64, w.Bits)
	}
	p.w.Flag(toggles)
	p.w.Runs(p.runs)
}

// writeBaselines writes each run of rows that have one baseline.
func (p *Packer) writeBaselines(parts []Part) {
	var last, beforeLast Baseline
	for len(parts) > 0 {
		b, rows := parts[0].Baseline, 0
		for ; len(parts) > 0 && parts[0].Baseline == b; parts = parts[1:] {
			rows += bits.OnesCount64(parts[0].Slots)
		}
		p.w.Flag(len(parts) == 0)
		if len(parts) > 0 {
			p.w.Number(uint64(rows-1), 1)
		}
		p.w.Flag(b == beforeLast)
		if b != beforeLast {
			p.writeBaseline(b)
		}
		last, beforeLast = b, last
	}
}

func (p *Packer) writeBaseline(b Baseline) {
	if b.Base == 0 {
		p.w.Number(0, 2)
		return
	}
	p.w.Number(p.clock.to-b.Base+1, 2)
	if b.Prior == 0 {
		p.w.Number(0, 2)
	} else {
		p.w.Number(b.Base-b.Prior, 2)
	}
}

// Which of some rows a choice takes.
const (
	noRows = iota
	allRows
	listedRows
)

// writeChoice writes which of so many rows the runs take.
func (p *Packer) writeChoice(rows uint32) {
	switch {
	case len(p.runs) == 0:
		p.w.Number(noRows, 0)
	case p.runs[0] == bitpack.Run{End: rows}:
		p.w.Number(allRows, 0)
	default:
		p.w.Number(listedRows, 0)
		p.w.Runs(p.runs)
	}
}

func (p *Packer) writeField(c *Component, changes *Changes, k int) {
	f, before := &c.Fields[k], p.w.Len()
	p.runs, p.chosen = p.runs[:0], p.chosen[:0]
	row := uint32(0)
	for i, part := range changes.Parts {
		mask, rows := changes.Masks[i*len(c.Fields)+k], uint32(bits.OnesCount64(part.Slots))
		if mask == part.Slots {
			p.runs = p.runs.With(row, rows)
		} else {
			p.runs = p.runs.WithBits(row, extract(mask, part.Slots))
		}
		if mask != 0 {
			part.Slots = mask
			p.chosen = append(p.chosen, part)
		}
		row += rows
	}
	p.writeChoice(row)
	if len(p.chosen) == 0 {
		return
	}
	if f.Numbers == 0 {
		p.writeStrings(c, f)
	} else {
		p.writeNumbers(c, f)
	}
	p.Costs = append(p.Costs, Cost{c.label, f.Path, p.w.Len() - before})
}

// extract returns, next to each other, the bits of mask in the places that among has.
func extract(mask, among uint64) (packed uint64) {
	for ; mask != 0; mask &= mask - 1 {
		packed |= 1 << bits.OnesCount64(among&(mask&-mask-1))
	}
	return packed
}

func (p *Packer) writeStrings(c *Component, f *Field) {
	p.runs, p.strings = p.runs[:0], p.strings[:0]
	p.outside = p.outside[:0]
	row := uint32(0)
	for _, part := range p.chosen {
		for bit := range Bits(part.Slots) {
			v := *c.String(part.Page*64+uint32(bit), f.Column)
			var patched bool
			if p.strings, patched = p.appendPatch(p.strings, v, part.Base); patched {
				p.runs = p.runs.With(row, 1)
			} else {
				p.strings = append(p.strings, v.Data...)
				p.outside = append(p.outside, len(v.Data) > int(f.Size))
			}
			row++
		}
	}
	p.writeChoice(row)
	if !f.Grid.Exact() {
		for _, outside := range p.outside {
			p.w.Flag(outside)
		}
	}
	p.w.Align()
	p.w.Append(p.strings)
}

// appendPatch appends a patch that makes v of what it was at a capture, if that pays.
func (p *Packer) appendPatch(buf []byte, v *baseline.Version, base uint64) ([]byte, bool) {
	const leastSaving = 2
	from, start := v.At(base), len(buf)
	if base == 0 || from == nil || len(from.Data) == 0 {
		return buf, false
	}
	buf = v.AppendPatch(buf, from, &p.differ)
	if len(buf)-start+leastSaving > len(v.Data) {
		return buf[:start], false
	}
	p.check.add(uint64(v.Checksum))
	return buf, true
}

// AppendResource appends a resource whose value is v: as a patch of its value at a
// capture, if that is not 0 and pays, and otherwise in full.
func (p *Packer) AppendResource(buf []byte, number uint64, r Resource, v *baseline.Version, base uint64, described bool) []byte {
	var patched bool
	if p.strings, patched = p.appendPatch(p.strings[:0], v, base); patched {
		return wire.AppendBytes(wire.AppendUint(wire.AppendArray(buf, 2), number), p.strings)
	}
	return r.Append(wire.AppendUint(wire.AppendArray(buf, 2), number), described)
}
