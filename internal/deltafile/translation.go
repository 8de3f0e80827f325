package deltafile

import (
	"encoding/binary"
	"fmt"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/grid"
	"github.com/orrery/orrery/internal/wire"
)

// Translation is a [Projection] for the columns of a delta. It is immutable.
type Translation struct {
	*Projection
	Theirs Type

	ours, theirs []codec.Leaf // if both shapes are fixed
	sources      []int        // for each of theirs, the one of ours
	fixed        bool
}

// NewTranslation returns the translation of a type from one description to another.
func NewTranslation(name string, from, to Description) (*Translation, error) {
	p, err := NewProjection(from.Shape, to.Shape)
	if err != nil {
		return nil, err
	}
	if from.Version != to.Version {
		return nil, fmt.Errorf("version %d here, but %d there", from.Version, to.Version)
	}
	t := &Translation{Projection: p, Theirs: to.Named(name)}
	t.ours, t.fixed = from.Shape.Leaves()
	t.theirs, _ = to.Shape.Leaves()
	byPath := map[string]int{}
	for i, leaf := range t.ours {
		byPath[leaf.Path] = i
	}
	for i, leaf := range t.theirs {
		source := byPath[leaf.Path]
		if from.Grid(source) != to.Grid(i) {
			return nil, fmt.Errorf("field %s is quantized in one way here and in another there", leaf.Path)
		}
		t.sources = append(t.sources, source)
	}
	return t, nil
}

// Grid returns that of a leaf.
func (d Description) Grid(leaf int) grid.Grid {
	if leaf < len(d.Grids) {
		return d.Grids[leaf]
	}
	return grid.Grid{}
}

// AppendColumn appends the values of a section as the reader needs them.
func (t *Translation) AppendColumn(buf []byte, s *Section) ([]byte, error) {
	r := wire.NewReader(s.Values)
	switch {
	case t.same:
		return append(buf, s.Values...), nil
	case t.fixed:
		return t.appendLeaves(buf, &r)
	}
	column := codec.NewPacker(t.to)
	var value []byte
	err := t.from.Rows(&r, s.Set.Len(), func(_ int, ours []byte) (err error) {
		if value, err = t.Append(value[:0], ours); err != nil {
			return err
		}
		return column.Add(value)
	})
	return column.Append(buf), err
}

func (t *Translation) appendLeaves(buf []byte, r *wire.Reader) (_ []byte, err error) {
	r.ArrayOf(len(t.ours))
	items := make([][]byte, len(t.ours))
	for i := range items {
		items[i] = r.Item()
	}
	buf = wire.AppendArray(buf, len(t.theirs))
	for i, leaf := range t.theirs {
		item, kind := items[t.sources[i]], t.ours[t.sources[i]].Kind
		if kind == leaf.Kind {
			buf = append(buf, item...)
		} else if buf, err = appendResized(buf, item, kind, leaf.Kind); err != nil {
			return buf, codec.InField(leaf.Path, err)
		}
	}
	return buf, r.End()
}

// appendResized appends the item of one leaf with integers of another width.
func appendResized(buf, item []byte, from, to codec.Kind) ([]byte, error) {
	r := wire.NewReader(item)
	if r.Null() {
		return wire.AppendNull(buf), nil
	}
	if r.Peek() == wire.Array {
		r.ArrayOf(2)
		buf = wire.AppendBytes(wire.AppendArray(buf, 2), r.Bytes())
	}
	numbers := r.Typed(from.Elem())
	buf, body := wire.AppendTyped(buf, to.Elem(), len(numbers)/from.Size())
	for ; len(numbers) > 0; numbers, body = numbers[from.Size():], body[to.Size():] {
		var word [8]byte
		copy(word[:], numbers[:from.Size()])
		n := binary.LittleEndian.Uint64(word[:])
		negative := from.Signed() && codec.SignExtend(from, n) < 0
		if negative {
			n = ^uint64(codec.SignExtend(from, n))
		}
		n, err := codec.FitInteger(to, n, negative)
		if err != nil {
			return buf, err
		}
		binary.LittleEndian.PutUint64(word[:], n)
		copy(body, word[:to.Size()])
	}
	return buf, r.End()
}
