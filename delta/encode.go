package delta

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/wire"
)

// appendPlain appends the planned delta in format 1.
func (e *encoder) appendPlain(buf []byte, s *Source) []byte {
	start := len(buf)
	described := e.header.From == 0 || s.recording
	buf = deltafile.AppendEntities(e.header.Append(buf), e.gone, e.whole, e.generations)
	buf = wire.AppendArray(buf, len(e.components))
	for _, c := range e.components {
		buf = e.appendComponent(buf, c, described)
	}
	buf = wire.AppendArray(buf, len(e.tags))
	for _, c := range e.tags {
		buf = deltafile.AppendTag(buf, c.Name, c.Removed, c.Set)
	}
	buf = wire.AppendArray(buf, len(e.resources))
	for _, r := range e.resources {
		buf = r.Append(buf, described)
		e.noteCost(r.label, "", len(r.Value))
	}
	return wire.Seal(buf, start)
}

// plainSize returns about how many bytes the planned delta takes in format 1.
func (e *encoder) plainSize() int {
	size := len(e.generations)
	for _, c := range e.components {
		for i, part := range c.Parts {
			for k := range c.fields {
				size += c.fields[k].sizeOf(c.block(part.Page), c.mask(i, k))
			}
		}
	}
	for _, r := range e.resources {
		size += len(r.Value)
	}
	return size
}

func (e *encoder) appendComponent(buf []byte, c *section, described bool) []byte {
	buf = c.Append(wire.AppendArray(buf, 6), described)
	buf = c.Set.Append(c.Removed.Append(buf))
	rows := c.Set.Len()
	if c.variable {
		before := len(buf)
		buf = c.appendValues(wire.AppendArray(buf, rows), 0)
		e.noteCost(c.component.Name, "", len(buf)-before)
		return buf
	}
	buf = wire.AppendArray(buf, len(c.fields))
	for k := range c.fields {
		before := len(buf)
		buf = e.appendField(buf, c, k, rows)
		if len(buf) > before+1 {
			e.noteCost(c.component.Name, c.fields[k].Path, len(buf)-before)
		}
	}
	return buf
}

// appendField appends null if none of the section's rows needs field k, a typed
// array if all do, and otherwise a bit for each row and then a typed array.
func (e *encoder) appendField(buf []byte, c *section, k, rows int) []byte {
	f, n := &c.fields[k], 0
	for i := range c.Parts {
		n += bits.OnesCount64(c.mask(i, k))
	}
	switch {
	case n == 0 && rows > 0:
		return wire.AppendNull(buf)
	case n < rows:
		buf = c.appendChoice(wire.AppendArray(buf, 2), k, rows)
	}
	if !f.grid.Exact() {
		e.floats = c.appendValues(slices.Grow(e.floats[:0], n*int(f.Size)), k)
		coded, codes := wire.AppendTyped(buf, f.grid.Elem(), n*f.Count)
		if f.grid.Encode(codes, e.floats, f.Kind.Size()) {
			return coded
		}
	}
	buf, body := wire.AppendTyped(buf, f.Kind.Elem(), n*f.Count)
	return c.appendValues(buf[:len(buf)-len(body)], k)
}

func (c *section) appendChoice(buf []byte, k, rows int) []byte {
	buf = wire.AppendHead(buf, wire.Bytes, uint64(rows+7)/8)
	row := 0
	for i := range c.Parts {
		mask := c.mask(i, k)
		for bit := range deltafile.Bits(c.Parts[i].Slots) {
			if row%8 == 0 {
				buf = append(buf, 0)
			}
			buf[len(buf)-1] |= byte(mask>>bit&1) << (row % 8)
			row++
		}
	}
	return buf
}

// appendValues appends field k of the rows that need it.
func (c *section) appendValues(buf []byte, k int) []byte {
	for i := range c.Parts {
		buf = c.fields[k].appendValues(buf, c.block(c.Parts[i].Page), c.mask(i, k))
	}
	return buf
}
