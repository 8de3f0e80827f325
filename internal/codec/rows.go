package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/wire"
)

// Rows reads a column of n values of shape s and calls visit with each one as
// plain CBOR, which is valid only during the call. An error about one value is
// a [*RowError].
func (s *Shape) Rows(r *wire.Reader, n int, visit func(row int, value []byte) error) error {
	next := r.Item
	if s.longNames() > mostLongNames {
		r.Fail(fmt.Errorf("%w: the names of the fields take over %d MiB in each value", ErrGrowth, mostLongNames>>20))
		return r.Err()
	}
	if t := s.template(); t != nil {
		next = t.unpacker(r, n)
	} else {
		r.ArrayOf(n)
	}
	for row := 0; row < n && r.Err() == nil; row++ {
		if value := next(); r.Err() == nil {
			if err := visit(row, value); err != nil {
				r.Fail(&RowError{row, err})
			}
		}
	}
	return r.Err()
}

// Unpacking a column repeats the names of fields in every row, so a small file with
// long names could cost any memory and time.
const (
	usualName     = 1024     // bytes
	mostLongNames = 64 << 20 // of longNames
)

// longNames returns by how many bytes the names in one unpacked value exceed the usual.
func (s *Shape) longNames() uint64 {
	if parts, _ := s.packedSize(); parts > maxPackedParts {
		return 0 // a column that is not packed has its names already
	}
	return s.excessOfNames()
}

func (s *Shape) excessOfNames() (excess uint64) {
	if s.Kind == Array && s.Len > 0 {
		return uint64(s.Len) * s.Elem.excessOfNames()
	}
	for _, f := range s.Fields {
		excess += uint64(max(len(f.Name)-usualName, 0)) + f.Shape.excessOfNames()
	}
	return excess
}

// MinRowSize returns the fewest bytes that a value takes in a column.
func (s *Shape) MinRowSize() uint64 {
	if parts, size := s.packedSize(); parts <= maxPackedParts {
		return size
	}
	return s.minPlainSize()
}

// CheckColumn checks a column of n values of shape s, in time that follows its
// bytes and not n.
func (s *Shape) CheckColumn(r *wire.Reader, n, depth int) error {
	if leaves, fixed := s.Leaves(); fixed {
		readLeaves(r, leaves, n, nil)
		return r.Err()
	}
	return s.Rows(r, n, func(_ int, value []byte) error { return s.Check(value, depth) })
}

func (s *Shape) minPlainSize() uint64 {
	const ceiling = 1 << 32 // keeps the products from wrapping
	size := uint64(1)
	if s.Kind == Variant {
		return size
	}
	if s.Kind == Array {
		size += uint64(s.Len) * s.Elem.minPlainSize()
	}
	for _, f := range s.Fields {
		size += f.Shape.minPlainSize()
	}
	return min(size, ceiling)
}

// SortedFields returns the indices of the fields in the order of their keys.
func (s *Shape) SortedFields() []int {
	order := make([]int, len(s.Fields))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := s.Fields[i].Name, s.Fields[j].Name
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	return order
}

// template is the plain encoding of a fixed shape, with gaps for the leaves.
type template struct {
	leaves []Leaf
	pieces []piece
}

// piece is bytes that are the same in every value, or the gap for a leaf.
type piece struct {
	literal []byte
	leaf    int
	raw     bool // the leaf is the body of a byte string
}

// template returns nil unless s is fixed.
func (s *Shape) template() *template {
	leaves, fixed := s.Leaves()
	if !fixed {
		return nil
	}
	return &template{leaves, s.pieces(new(int))}
}

// pieces numbers the leaves in the order of declaration, as Leaves does.
func (s *Shape) pieces(leaves *int) []piece {
	gap := func(raw bool) piece {
		*leaves++
		return piece{leaf: *leaves - 1, raw: raw}
	}
	switch s.Kind {
	case Struct:
		byField := make([][]piece, len(s.Fields))
		for i, f := range s.Fields {
			byField[i] = f.Shape.pieces(leaves)
		}
		all := []piece{{literal: wire.AppendMap(nil, len(s.Fields))}}
		for _, i := range s.SortedFields() {
			all = append(append(all, piece{literal: s.Fields[i].key()}), byField[i]...)
		}
		return all
	case Array:
		all := []piece{{literal: wire.AppendArray(nil, s.Len)}}
		if s.IsBytes() {
			all[0].literal = wire.AppendHead(nil, wire.Bytes, uint64(s.Len))
		}
		if s.Elem.Kind.Scalar() && s.Len > 0 {
			return append(all, gap(s.IsBytes()))
		}
		return append(all, s.piecesOfElements(leaves)...)
	}
	return []piece{gap(false)}
}

// piecesOfElements lets the elements of an array share the memory of their names.
func (s *Shape) piecesOfElements(leaves *int) (all []piece) {
	if s.Len == 0 {
		return nil
	}
	before := *leaves
	first := s.Elem.pieces(leaves)
	each := *leaves - before
	for i := range s.Len {
		for _, p := range first {
			p.leaf += i * each
			all = append(all, p)
		}
	}
	*leaves = before + s.Len*each
	return all
}

func (f Field) key() []byte { return wire.AppendText(nil, f.Name) }

// unpacker reads a packed column and returns a function that gives its values in turn.
func (t *template) unpacker(r *wire.Reader, n int) func() []byte {
	bodies := make([][]byte, len(t.leaves))
	readLeaves(r, t.leaves, n, bodies)
	var value []byte
	return func() []byte {
		value = value[:0]
		for _, p := range t.pieces {
			if p.literal != nil {
				value = append(value, p.literal...)
				continue
			}
			leaf := &t.leaves[p.leaf]
			value = appendLeaf(value, leaf.Kind, bodies[p.leaf][:leaf.Size], p.raw)
			bodies[p.leaf] = bodies[p.leaf][leaf.Size:]
		}
		return value
	}
}

func appendLeaf(buf []byte, k Kind, body []byte, raw bool) []byte {
	if raw {
		return append(buf, body...)
	}
	for size := k.Size(); len(body) > 0; body = body[size:] {
		var bits [8]byte
		copy(bits[:], body[:size])
		buf = AppendScalar(buf, k, binary.LittleEndian.Uint64(bits[:]))
	}
	return buf
}

// Packer is the inverse of [Shape.Rows]: it builds a column from plain values.
type Packer struct {
	template *template
	bodies   [][]byte // of each leaf, or the values themselves
	rows     int
}

// NewPacker returns an empty column of shape s.
func NewPacker(s *Shape) *Packer {
	p := &Packer{template: s.template(), bodies: make([][]byte, 1)}
	if p.template != nil {
		p.bodies = make([][]byte, len(p.template.leaves))
	}
	return p
}

// Add adds a value, encoded exactly as [Codec.Append] would.
// After an error the column is of no use.
func (p *Packer) Add(value []byte) error {
	p.rows++
	if p.template == nil {
		p.bodies[0] = append(p.bodies[0], value...)
		return nil
	}
	r := wire.NewReader(value)
	for _, piece := range p.template.pieces {
		switch {
		case piece.literal != nil:
			if !bytes.Equal(r.Take(uint64(len(piece.literal))), piece.literal) {
				r.Failf("a value is not in canonical form")
			}
		case piece.raw:
			p.bodies[piece.leaf] = append(p.bodies[piece.leaf], r.Take(uint64(p.template.leaves[piece.leaf].Size))...)
		default:
			p.addLeaf(&r, piece.leaf)
		}
	}
	return r.End()
}

func (p *Packer) addLeaf(r *wire.Reader, i int) {
	leaf := &p.template.leaves[i]
	for n := 0; n < leaf.Count && r.Err() == nil; n++ {
		bits, err := ReadScalar(r, leaf.Kind)
		if err != nil {
			r.Fail(err)
		}
		end := len(p.bodies[i]) + leaf.Kind.Size()
		p.bodies[i] = binary.LittleEndian.AppendUint64(p.bodies[i], bits)[:end]
	}
}

// Append appends the column, as [Codec.AppendColumn] would.
func (p *Packer) Append(buf []byte) []byte {
	if p.template == nil {
		return append(wire.AppendArray(buf, p.rows), p.bodies[0]...)
	}
	buf = wire.AppendArray(buf, len(p.bodies))
	for i, leaf := range p.template.leaves {
		buf = wire.AppendBytes(wire.AppendHead(buf, wire.Tag, uint64(leaf.Kind.Elem())), p.bodies[i])
	}
	return buf
}
