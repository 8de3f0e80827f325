package deltafile

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/bitpack"
	"github.com/orrery/orrery/internal/patch"
	"github.com/orrery/orrery/internal/wire"
)

// Packer writes deltas of format 2. Its unexported fields are scratch memory.
type Packer struct {
	Costs []Cost // of the last delta

	clock   clock
	check   check
	largest Rows // of the sets so far
	w       bitpack.Writer
	differ  patch.Differ

	runs        bitpack.Runs
	toggled     Rows
	batch       batch
	fieldBits   []int64
	now         []uint32 // the memory of the batch's
	sampled     []uint16
	sample      []uint64
	differences []uint64
	outside     []bool // for each string of a quantized field: it has floats
	strings     []byte
}

// Append appends a delta.
func (p *Packer) Append(buf []byte, plan *Plan) []byte {
	p.clock, p.check = clock{history: plan.History, to: plan.To}, check{}
	p.largest, p.Costs = nil, p.Costs[:0]
	start := len(buf)
	buf = AppendEntities(plan.Append(buf), plan.Gone, plan.Whole, plan.Generations)
	buf = wire.AppendArray(buf, len(plan.Components))
	for i := range plan.Components {
		c := &plan.Components[i]
		buf = p.appendComponent(buf, c.Component, &c.Changes, plan.Described)
	}
	buf = wire.AppendArray(buf, len(plan.Tags))
	for _, t := range plan.Tags {
		buf = AppendTag(buf, t.Name, t.Removed, t.Set)
	}
	buf = wire.AppendArray(buf, len(plan.Resources))
	for i := range plan.Resources {
		r, before := &plan.Resources[i], len(buf)
		buf = p.appendResource(buf, r, plan.Described)
		p.Costs = append(p.Costs, Cost{Name: r.Label, Bits: 8 * int64(len(buf)-before)})
	}
	p.clock = clock{}
	return wire.Seal(wire.AppendUint(buf, uint64(p.check.value())), start)
}

// appendComponent appends a section. It names the type unless some row has a
// baseline, and may then describe it.
func (p *Packer) appendComponent(buf []byte, c *Component, changes *Changes, described bool) []byte {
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
		p.writeFields(c, changes)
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

// writeFields writes every field, for one batch of rows after another.
func (p *Packer) writeFields(c *Component, changes *Changes) {
	p.fieldBits = resized(p.fieldBits, len(c.Fields))
	clear(p.fieldBits)
	for parts, masks := changes.Parts, changes.Masks; len(parts) > 0; {
		parts = p.batch.take(parts)
		for k := range c.Fields {
			before := p.w.Len()
			p.writeField(c, k, masks)
			if len(p.batch.chosen) > 0 {
				p.fieldBits[k] += p.w.Len() - before
			}
		}
		masks = masks[len(p.batch.parts)*len(c.Fields):]
	}
	p.Costs = c.appendCosts(p.Costs, p.fieldBits)
}

// writeField writes field k of the batch, whose parts are the first that have masks.
func (p *Packer) writeField(c *Component, k int, masks []uint64) {
	b, row := &p.batch, uint32(0)
	p.runs = p.runs[:0]
	for i := range b.parts {
		mask, slots := masks[i*len(c.Fields)+k], b.parts[i].Slots
		rows := uint32(bits.OnesCount64(slots))
		if mask == slots {
			p.runs = p.runs.With(row, rows)
		} else {
			p.runs = p.runs.WithBits(row, extract(mask, slots))
		}
		row += rows
	}
	p.writeChoice(row)
	b.choose(p.runs)
	switch f := &c.Fields[k]; {
	case len(b.chosen) == 0:
	case f.Numbers == 0:
		p.writeStrings(c, f)
	default:
		p.writeNumbers(c, f)
	}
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
	for i, row := range p.batch.chosen {
		s := p.batch.subjectOf(row)
		v := *c.String(s.index, f.Column)
		if p.addPatch(v, s.base) {
			p.runs = p.runs.With(uint32(i), 1)
		} else {
			p.strings = append(p.strings, v.Data...)
			p.outside = append(p.outside, len(v.Data) > int(f.Size))
		}
	}
	p.writeChoice(uint32(len(p.batch.chosen)))
	if !f.Grid.Exact() {
		for _, outside := range p.outside {
			p.w.Flag(outside)
		}
	}
	p.w.Align()
	p.w.Append(p.strings)
}

// addPatch adds to p.strings a patch that makes v of what it was at a capture, if
// that is not 0 and the patch pays. It reports whether it did.
func (p *Packer) addPatch(v *baseline.Version, base uint64) bool {
	const leastSaving = 2
	if base == 0 {
		return false
	}
	from, start := v.At(base), len(p.strings)
	if from == nil || len(from.Data) == 0 {
		return false
	}
	p.strings = v.AppendPatch(p.strings, from, &p.differ)
	if len(p.strings)-start+leastSaving > len(v.Data) {
		p.strings = p.strings[:start]
		return false
	}
	p.check = p.check.with(uint64(v.Checksum))
	return true
}

// appendResource appends a resource as a patch if that pays, and otherwise in full.
func (p *Packer) appendResource(buf []byte, r *PlannedResource, described bool) []byte {
	buf = wire.AppendUint(wire.AppendArray(buf, 2), r.Number)
	p.strings = p.strings[:0]
	if p.addPatch(r.Version, r.Base) {
		return wire.AppendBytes(buf, p.strings)
	}
	return r.Append(buf, described)
}
