package netsync

import (
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// The handshake has agreed on each event's shape, so the names of fields say nothing.
// In the compact spelling a struct is an array of its fields, in the order of the shape.

// compact returns a plain value in the compact spelling.
func compact(shape *codec.Shape, plain []byte) []byte {
	s := respeller{Reader: wire.NewReader(plain), compacting: true}
	s.value(shape, codec.DefaultDepth)
	return s.out
}

// expand returns a value as plain CBOR, whichever spelling each struct in it has. It
// grows by at most the longest name of a field for each byte. What does not fit the
// shape is left for the decoder to refuse.
func expand(shape *codec.Shape, value []byte) ([]byte, error) {
	s := respeller{Reader: wire.NewReader(value)}
	s.value(shape, codec.DefaultDepth)
	return s.out, s.End()
}

type respeller struct {
	wire.Reader
	compacting bool
	out        []byte
}

func (s *respeller) value(shape *codec.Shape, depth int) {
	switch major := s.Peek(); {
	case shape == nil || major != wire.Array && major != wire.Map:
		s.copyItem()
	case shape.Kind == codec.Pointer && !shape.Nests():
		s.value(shape.Elem, depth)
	case depth == 0:
		s.Fail(wire.ErrDepth)
	case shape.Kind == codec.Struct && major == wire.Array:
		s.expandStruct(shape, depth-1)
	case shape.Kind == codec.Struct && s.compacting:
		s.compactStruct(shape, depth-1)
	case major == wire.Map:
		s.entries(shape, depth-1)
	default:
		n := s.Array()
		s.out = wire.AppendArray(s.out, n)
		for range n {
			s.value(shape.Elem, depth-1)
		}
	}
}

func (s *respeller) copyItem() { s.out = append(s.out, s.Item()...) }

// entries is for a map, and for a struct or a variant, whose keys are names.
func (s *respeller) entries(shape *codec.Shape, depth int) {
	n := s.Map()
	s.out = wire.AppendMap(s.out, n)
	for range n {
		inner := shape.Elem
		if ahead := s.Reader; shape.Kind != codec.Map {
			inner = shape.Field(string(ahead.Text()))
		}
		s.value(shape.Key, depth)
		s.value(inner, depth)
	}
}

func (s *respeller) expandStruct(shape *codec.Shape, depth int) {
	s.ArrayOf(len(shape.Fields))
	if s.Err() != nil {
		return
	}
	s.out = wire.AppendMap(s.out, len(shape.Fields))
	for _, field := range shape.Fields {
		s.out = wire.AppendText(s.out, field.Name)
		s.value(field.Shape, depth)
	}
}

// compactStruct reads what this program has encoded, which has every field once.
func (s *respeller) compactStruct(shape *codec.Shape, depth int) {
	before := s.out
	fields := make([][]byte, s.Map())
	for range fields {
		i := shape.FieldIndex(string(s.Text()))
		s.out = nil
		s.value(shape.Fields[i].Shape, depth)
		fields[i] = s.out
	}
	s.out = wire.AppendArray(before, len(fields))
	for _, field := range fields {
		s.out = append(s.out, field...)
	}
}
