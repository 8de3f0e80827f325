package delta

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/wire"
)

// pick is some entities of one page, for a delta to bring up to date.
type pick struct {
	page    uint32
	since   uint64 // the replica has them as of this capture or later
	visible uint64
	whole   uint64 // those of visible that it may not have at all
	owned   uint64
	gone    uint64 // indices at which it may have an entity that it should not
}

// encoder writes the delta for a list of picks in rising order. All its fields
// are scratch memory.
type encoder struct {
	picks  []pick
	since  uint64 // the earliest of any pick, or 0 if some entity is whole
	rows   deltafile.Rows
	set    deltafile.Rows
	parts  []part
	masks  []uint64 // for each part, for each field: the slots that need it
	floats []byte
}

// part is the slots of one block that a section has values for.
type part struct {
	block int
	slots uint64
}

func (e *encoder) append(buf []byte, v *View, stream, from uint64) []byte {
	s, start := v.source, len(buf)
	described := from == 0 || s.recording
	buf = deltafile.Header{Run: s.now.run, Epoch: s.now.epoch, Stream: stream, From: from, To: s.now.seq, Tick: s.tick}.Append(buf)
	buf = e.appendEntities(buf, s)
	for _, tracks := range [...][]*track{s.components, s.tags} {
		list, n := len(buf), 0
		for _, t := range tracks {
			if access := v.accessTo(t); t.latest > e.since && access != Hidden && e.plan(t, access, s.recording) {
				buf, n = e.appendSection(buf, t, described), n+1
			}
		}
		buf = insertArray(buf, list, n)
	}
	list, n := len(buf), 0
	for _, r := range s.resources {
		if r.changed > from && (from > 0 || len(r.Value) > 0) {
			buf, n = r.Append(buf, described), n+1
		}
	}
	return wire.Seal(insertArray(buf, list, n), start)
}

// insertArray puts the head of an array before the n items that start at buf[at].
func insertArray(buf []byte, at, n int) []byte {
	var room [9]byte
	return slices.Insert(buf, at, wire.AppendArray(room[:0], n)...)
}

func (e *encoder) appendEntities(buf []byte, s *Source) []byte {
	gone, whole, since := e.rows[:0], e.set[:0], s.now.seq
	for i := range e.picks {
		p := &e.picks[i]
		gone, whole, since = gone.With(p.page, p.gone), whole.With(p.page, p.whole), min(since, p.since)
	}
	if e.rows, e.set, e.since = gone, whole, since; len(whole) > 0 {
		e.since = 0
	}
	buf = wire.AppendArray(whole.Append(gone.Append(buf)), whole.Len())
	for _, index := range whole.All() {
		buf = wire.AppendUint(buf, uint64(s.generation(index)))
	}
	return buf
}

// plan works out a track's section, and reports whether there is anything in it.
func (e *encoder) plan(t *track, access Access, allFields bool) bool {
	e.rows, e.set, e.parts, e.masks = e.rows[:0], e.set[:0], e.parts[:0], e.masks[:0]
	for i := range e.picks {
		p := &e.picks[i]
		block := t.block(p.page)
		if block < 0 {
			continue
		}
		removed, full, held := t.changes(block, p, access)
		e.rows = e.rows.With(p.page, removed)
		first, slots := len(e.masks), full
		for k := range t.fields {
			mask := full | t.fields[k].since(block, p.since, held&^full)
			e.masks, slots = append(e.masks, mask), slots|mask
		}
		if slots == 0 {
			e.masks = e.masks[:first]
			continue
		}
		for k := first; allFields && k < len(e.masks); k++ {
			e.masks[k] = slots
		}
		e.set, e.parts = e.set.With(p.page, slots), append(e.parts, part{block, slots})
	}
	return len(e.rows)+len(e.set) > 0
}

func (e *encoder) appendSection(buf []byte, t *track, described bool) []byte {
	if t.component == nil {
		buf = append(wire.AppendHead(wire.AppendArray(buf, 3), wire.Text, uint64(len(t.Name))), t.Name...)
		return e.set.Append(e.rows.Append(buf))
	}
	buf = e.set.Append(e.rows.Append(t.Append(wire.AppendArray(buf, 6), described)))
	n := e.set.Len()
	if !t.variable {
		buf = wire.AppendArray(buf, len(t.fields))
		for k := range t.fields {
			buf = e.appendField(buf, t, k, n)
		}
		return buf
	}
	buf = wire.AppendArray(buf, n)
	for _, p := range e.parts {
		for rest := p.slots; rest != 0; rest &= rest - 1 {
			buf = append(buf, t.encoded[p.block*64+bits.TrailingZeros64(rest)]...)
		}
	}
	return buf
}

// appendField appends null if none of the section's rows needs field k, a typed
// array if all do, and otherwise a bit for each row and then a typed array.
func (e *encoder) appendField(buf []byte, t *track, k, rows int) []byte {
	f, n := &t.fields[k], 0
	for i := range e.parts {
		n += bits.OnesCount64(e.masks[i*len(t.fields)+k])
	}
	switch {
	case n == 0 && rows > 0:
		return wire.AppendNull(buf)
	case n < rows:
		buf = e.appendChoice(wire.AppendArray(buf, 2), t, k, rows)
	}
	if f.grid.Exact() {
		buf, body := wire.AppendTyped(buf, f.Kind.Elem(), n*f.Count)
		e.copyValues(body, t, k)
		return buf
	}
	e.floats = slices.Grow(e.floats[:0], n*int(f.Size))[:n*int(f.Size)]
	e.copyValues(e.floats, t, k)
	start := len(buf)
	buf, body := wire.AppendTyped(buf, f.grid.Elem(), n*f.Count)
	if !f.grid.Encode(body, e.floats, f.Kind.Size()) {
		buf, body = wire.AppendTyped(buf[:start], f.Kind.Elem(), n*f.Count)
		copy(body, e.floats)
	}
	return buf
}

func (e *encoder) appendChoice(buf []byte, t *track, k, rows int) []byte {
	buf = wire.AppendHead(buf, wire.Bytes, uint64(rows+7)/8)
	row := 0
	for i, p := range e.parts {
		for rest, mask := p.slots, e.masks[i*len(t.fields)+k]; rest != 0; rest &= rest - 1 {
			if row%8 == 0 {
				buf = append(buf, 0)
			}
			buf[len(buf)-1] |= byte(mask>>bits.TrailingZeros64(rest)&1) << (row % 8)
			row++
		}
	}
	return buf
}

func (e *encoder) copyValues(body []byte, t *track, k int) {
	f := &t.fields[k]
	size := int(f.Size)
	for i, p := range e.parts {
		values, rest := f.values[p.block*64*size:][:64*size], e.masks[i*len(t.fields)+k]
		if rest == ^uint64(0) {
			body = body[copy(body, values):]
			continue
		}
		for ; rest != 0; rest, body = rest&(rest-1), body[size:] {
			switch value := values[bits.TrailingZeros64(rest)*size:]; size {
			case 4:
				*(*[4]byte)(body) = [4]byte(value)
			case 8:
				*(*[8]byte)(body) = [8]byte(value)
			default:
				copy(body[:size], value)
			}
		}
	}
}
