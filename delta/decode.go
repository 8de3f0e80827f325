package delta

// Staged values are reached through unsafe pointers. Each points into memory that
// store.Layout.Allocate made for the type at hand, with room for all that is staged.

import (
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/grid"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// keptBytes is the most staging memory that a component keeps for smaller deltas.
const keptBytes = 4 << 20

// reading is how the values of a delta's type become those of a declared one.
type reading struct {
	fingerprint uint32
	upgrade     *codec.Upgrade // nil if the types are the same
	leastBytes  uint64         // that all the fields of one value take in a delta
}

// home is where a delta's component goes.
type home struct {
	*store.Component
	reading

	section   *deltafile.Section // nil unless the delta at hand has one
	values    unsafe.Pointer     // one for each of section.Set
	n, room   int
	partial   []byte // a bit for each of those that lacks some field; empty if none does
	anyAbsent bool   // partial is not empty, and the group lacks the component at some of those
	floats    []byte
}

func (h *home) at(i int) unsafe.Pointer { return unsafe.Add(h.values, uintptr(i)*h.Size) }

func (h *home) release() {
	if h.n > 0 {
		h.Release(h.values, h.n)
	}
	if uintptr(h.room)*h.Size > keptBytes && h.n < h.room/16 {
		h.values, h.room, h.floats = nil, 0, nil
	}
	h.n = 0
}

// match returns how to read t into d, which may be nil.
func (r *Replica) match(role store.Role, t deltafile.Type, d *store.Definition) (reading, error) {
	switch {
	case d == nil:
		return reading{}, failf(ErrSchema, "%v %.80q is not declared here", role, t.Name)
	case !sends(d, r.replay):
		return reading{}, failf(ErrSchema, "%v %q is sent there, but is private or transient here", role, d.Name)
	}
	ours := describe(d, r.replay)
	if ours.Named(d.Name).Fingerprint == t.Fingerprint {
		return reading{t.Fingerprint, nil, ours.LeastBytes()}, nil
	}
	if t.Description == nil {
		return reading{}, failf(ErrSchema, "%v %q is not the same here and there; CheckSchema says how", role, d.Name)
	}
	theirs, err := deltafile.ParseDescription(t.Description)
	if err != nil {
		return reading{}, unreadable(role.String(), d.Name, err)
	}
	if !r.replay || theirs.Grids != nil {
		return reading{}, failf(ErrSchema, "%v %q differs: %s", role, d.Name, ours.Diff(theirs))
	}
	upgrade, err := d.Codec.Upgrade(theirs.Shape, theirs.Version, &d.Evolution)
	if errors.Is(err, codec.ErrVersion) {
		return reading{}, failf(ErrNewer, "%v %q: %w", role, d.Name, err)
	} else if err != nil {
		return reading{}, failf(ErrSchema, "%v %q: %w", role, d.Name, err)
	}
	upgrade.Allowance = &r.memory
	return reading{t.Fingerprint, upgrade, theirs.LeastBytes()}, nil
}

func (r *Replica) homeOf(t deltafile.Type) (*home, error) {
	if h := r.homes[string(t.Name)]; h != nil && h.fingerprint == t.Fingerprint {
		return h, nil
	}
	h := &home{}
	var d *store.Definition
	for _, c := range r.group.Components {
		if c.Declared && r.answers(c.Definition, t.Name) {
			h.Component, d = c, c.Definition
		}
	}
	var err error
	if h.reading, err = r.match(store.AsComponent, t, d); err != nil {
		return nil, err
	}
	r.homes[string(t.Name)] = h
	return h, nil
}

// describe returns the description of a component that the replica declares alike.
func (r *Replica) describe(t deltafile.Type) (deltafile.Description, error) {
	h, err := r.homeOf(t)
	if err != nil {
		return deltafile.Description{}, err
	}
	return describe(h.Definition, false), nil
}

func (r *Replica) stageComponent(s *deltafile.Section) error {
	if r.ignores(store.AsComponent, s.Name) {
		return nil
	}
	h, err := r.homeOf(s.Type)
	if err != nil {
		return err
	}
	if r.replay && slices.ContainsFunc(r.columns, func(other *home) bool { return other.Component == h.Component }) {
		return failf(ErrSchema, "two components would both be replayed as %q; drop one", h.Name)
	}
	if err := r.checkLiving(s.Set); err != nil {
		return err
	}
	n := s.Set.Len()
	if least := uint64(r.countWhole(s.Set)) * h.leastBytes; least > uint64(len(s.Values)) {
		return failf(ErrCorrupt, "component %q has too few values for its entities", h.Name)
	}
	if r.unpacked.Spend(n, h.Size) != nil {
		return failf(ErrLimit, "with component %q the delta unpacks to more than Limits.Bytes, %d", h.Name, r.limits.Bytes)
	}
	if err := r.memory.Spend(n, h.Size); err != nil {
		return unreadable("component", h.Name, err)
	}
	if n > h.room {
		h.room = n + n/4
		h.values = h.Allocate(h.room)
	}
	h.section, h.n, h.partial, h.anyAbsent = s, n, h.partial[:0], false
	r.columns = append(r.columns, h)
	if err := r.decode(h); err != nil {
		return unreadable("component", h.Name, err)
	}
	return r.checkComplete(h)
}

func (r *Replica) countWhole(rows deltafile.Rows) (n int) {
	for _, w := range rows {
		n += bits.OnesCount64(w.Bits & r.message.Whole.At(w.Page))
	}
	return n
}

// checkComplete returns an error unless each whole entity has got every field.
func (r *Replica) checkComplete(h *home) error {
	if len(h.partial) == 0 || len(r.message.Whole) == 0 {
		return nil
	}
	first := 0
	for _, w := range h.section.Set {
		for bit := range deltafile.Bits(w.Bits & r.message.Whole.At(w.Page)) {
			if h.lacksField(first + bits.OnesCount64(w.Bits&(1<<bit-1))) {
				return failf(ErrCorrupt, "component %q lacks a field on the whole entity at index %d", h.Name, int(w.Page)*64+bit)
			}
		}
		first += bits.OnesCount64(w.Bits)
	}
	return nil
}

func (r *Replica) decode(h *home) error {
	in := wire.NewReader(h.section.Values)
	if h.upgrade == nil && h.Codec.Fixed() {
		in.ArrayOf(len(h.Codec.Leaves()))
		for k := 0; k < len(h.Codec.Leaves()) && in.Err() == nil; k++ {
			r.decodeField(&in, h, k)
		}
		return in.End()
	}
	if h.n > 0 {
		h.Zero(h.values, h.n)
	}
	column := in // these paths make their reader escape
	if h.upgrade != nil {
		return h.upgrade.ReadColumn(&column, h.values, h.n, codec.DefaultDepth)
	}
	return h.Codec.ReadColumnWithin(&column, h.values, h.n, codec.DefaultDepth, &r.memory)
}

// decodeField reads what encoder.appendField wrote.
func (r *Replica) decodeField(in *wire.Reader, h *home, k int) {
	leaf := &h.Codec.Leaves()[k]
	if in.Peek() == wire.Tag {
		if body := r.readValues(in, h, k, h.n); len(body) > 0 {
			leaf.Scatter(body, h.values, h.Size)
		}
		return
	}
	if len(h.partial) == 0 {
		r.fillFromGroup(h, k)
	}
	if in.Null() {
		for i := range h.partial {
			h.partial[i] = 0xff
		}
		return
	}
	in.ArrayOf(2)
	choice, n := in.Bytes(), 0
	if len(choice) != len(h.partial) || h.n%8 != 0 && choice[h.n/8]>>(h.n%8) != 0 {
		in.Failf("a field's choice of entities has the wrong length")
		return
	}
	for i, chosen := range choice {
		n, h.partial[i] = n+bits.OnesCount8(chosen), h.partial[i]|^chosen
	}
	body := r.readValues(in, h, k, n)
	if len(body) > 0 {
		leaf.ScatterChosen(body, choice, h.values, h.Size)
	}
}

// fillFromGroup gives the staged values the fields from k on that the group has now.
func (r *Replica) fillFromGroup(h *home, k int) {
	size := (h.n + 7) / 8
	h.partial = slices.Grow(h.partial, size)[:size]
	clear(h.partial)
	start, i := h.Codec.Leaves()[k].Offset, 0
	for _, w := range h.section.Set {
		for bit := range deltafile.Bits(w.Bits) {
			var now unsafe.Pointer
			if e := r.group.Entities.Occupant(w.Page*64 + uint32(bit)); !e.IsZero() {
				now = h.Pointer(e)
			}
			switch {
			case now == nil:
				h.anyAbsent = true
			case k == 0:
				h.Copy(h.at(i), now)
			default:
				copy(unsafe.Slice((*byte)(h.at(i)), h.Size)[start:], unsafe.Slice((*byte)(now), h.Size)[start:])
			}
			i++
		}
	}
}

// readValues returns n checked values of field k, or nil if in has failed.
func (r *Replica) readValues(in *wire.Reader, h *home, k, n int) (body []byte) {
	leaf, ahead := &h.Codec.Leaves()[k], *in
	var g grid.Grid
	if h.Grids != nil && !r.replay {
		g = h.Grids[k]
	}
	if g.Exact() || ahead.Expect(wire.Tag) == uint64(leaf.Kind.Elem()) {
		body = in.TypedOf(leaf.Kind.Elem(), n*leaf.Count)
	} else if codes := in.TypedOf(g.Elem(), n*leaf.Count); in.Err() == nil {
		h.floats = slices.Grow(h.floats[:0], n*int(leaf.Size))
		body = h.floats[:n*int(leaf.Size)]
		if !g.Decode(body, codes, leaf.Kind.Size()) {
			in.Failf("a quantized value is out of its range")
		}
	}
	if err := leaf.Check(body); err != nil {
		in.Fail(err)
	}
	if in.Err() != nil {
		return nil
	}
	return body
}
