package codec

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/wire"
)

const (
	maxShapeParts = 1 << 16
	maxShapeDepth = 256
	maxCaseName   = 1024 // bytes
	enclosingName = "enclosing"
)

// Shape describes a type without naming any Go type. The shape of a recursive
// type points back to itself.
type Shape struct {
	Kind   Kind
	Len    int     // of an Array
	Key    *Shape  // of a Map
	Elem   *Shape  // of an Array, Slice, Map or Pointer
	Fields []Field // of a Struct, in the order of declaration; or the cases of a Variant, by name
	// Cases is the declaration of a Variant. It is nil in a shape that was read.
	Cases *Cases
}

// Field is one field of a struct, or one case of a variant.
type Field struct {
	Name    string
	Shape   *Shape
	Version uint64 // of a case
}

// Field returns the shape of the named field, or nil.
func (s *Shape) Field(name string) *Shape {
	if i := s.FieldIndex(name); i >= 0 {
		return s.Fields[i].Shape
	}
	return nil
}

// FieldIndex returns the position of the named field, or -1.
func (s *Shape) FieldIndex(name string) int {
	return slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
}

// IsBytes reports whether s is an array or a slice of bytes.
func (s *Shape) IsBytes() bool { return s.Kind.sequence() && s.Elem.Kind == Uint8 }

func (s *Shape) parts() []*Shape {
	var parts []*Shape
	for _, f := range s.Fields {
		parts = append(parts, f.Shape)
	}
	if s.Key != nil {
		parts = append(parts, s.Key)
	}
	if s.Elem != nil {
		parts = append(parts, s.Elem)
	}
	return parts
}

// HasVariant reports whether s or any part of it is a variant.
func (s *Shape) HasVariant() bool {
	seen := map[*Shape]bool{}
	var visit func(*Shape) bool
	visit = func(s *Shape) bool {
		first := !seen[s]
		seen[s] = true
		return s.Kind == Variant || first && slices.ContainsFunc(s.parts(), visit)
	}
	return visit(s)
}

// small reports whether ReadShape would accept s.
func (s *Shape) small() bool {
	count := 0
	var visit func(s *Shape, outer []*Shape) bool
	visit = func(s *Shape, outer []*Shape) bool {
		count++
		if count > maxShapeParts || len(outer) > maxShapeDepth {
			return false
		}
		return slices.Contains(outer, s) || !slices.ContainsFunc(s.parts(), func(part *Shape) bool {
			return !visit(part, append(outer, s))
		})
	}
	return visit(s, nil)
}

// Append appends s as CBOR: the name of a kind, or an array that starts with one.
func (s *Shape) Append(buf []byte) []byte { return s.append(buf, nil) }

func (s *Shape) append(buf []byte, outer []*Shape) []byte {
	if s.Kind < Struct {
		return wire.AppendText(buf, s.Kind.String())
	}
	if i := slices.Index(outer, s); i >= 0 {
		return wire.AppendUint(wire.AppendText(wire.AppendArray(buf, 2), enclosingName), uint64(len(outer)-i))
	}
	outer = append(outer, s)
	switch s.Kind {
	case Struct:
		buf = wire.AppendText(wire.AppendArray(buf, 1+len(s.Fields)), s.Kind.String())
		for _, f := range s.Fields {
			buf = f.Shape.append(wire.AppendText(wire.AppendArray(buf, 2), f.Name), outer)
		}
		return buf
	case Variant:
		buf = wire.AppendText(wire.AppendArray(buf, 1+len(s.Fields)), s.Kind.String())
		for _, f := range s.Fields {
			buf = f.Shape.append(wire.AppendUint(wire.AppendText(wire.AppendArray(buf, 3), f.Name), f.Version), outer)
		}
		return buf
	case Array:
		buf = wire.AppendUint(wire.AppendText(wire.AppendArray(buf, 3), s.Kind.String()), uint64(s.Len))
	case Map:
		buf = s.Key.append(wire.AppendText(wire.AppendArray(buf, 3), s.Kind.String()), outer)
	default:
		buf = wire.AppendText(wire.AppendArray(buf, 2), s.Kind.String())
	}
	return s.Elem.append(buf, outer)
}

// ReadShape reads what [Shape.Append] wrote. It returns nil if r has failed.
func ReadShape(r *wire.Reader) *Shape {
	p := shapeParser{r: r}
	if s := p.shape(nil); r.Err() == nil {
		return s
	}
	return nil
}

type shapeParser struct {
	r     *wire.Reader
	count int
}

func (p *shapeParser) shape(outer []*Shape) *Shape { return p.fill(&Shape{}, outer) }

// fill returns s, or the shape further out that stands in its place.
func (p *shapeParser) fill(s *Shape, outer []*Shape) *Shape {
	r := p.r
	p.count++
	if p.count > maxShapeParts || len(outer) > maxShapeDepth {
		r.Failf("a shape has more than %d parts or %d levels", maxShapeParts, maxShapeDepth)
	}
	items := 0
	if r.Peek() == wire.Array {
		items = r.Array()
	}
	name := string(r.Text())
	if name == enclosingName && items == 2 {
		return p.enclosing(outer)
	}
	s.Kind = Kind(slices.Index(kindNames[:], name))
	outer = append(outer, s)
	switch {
	case s.Kind < Struct && items == 0:
	case (s.Kind == Struct || s.Kind == Variant) && items > 0:
		p.fields(s, items-1, outer)
	case s.Kind == Array && items == 3:
		s.Len = int(r.UintMax(math.MaxInt32))
		s.Elem = p.shape(outer)
	case s.Kind == Map && items == 3:
		s.Key, s.Elem = p.shape(outer), p.shape(outer)
	case (s.Kind == Slice || s.Kind == Pointer) && items == 2:
		s.Elem = p.shape(outer)
	case items == 0:
		r.Failf("%.40q is not one of %s", name, strings.Join(kindNames[:Struct], ", "))
	default:
		r.Failf("%.40q followed by %d parts is not a shape", name, items-1)
	}
	return s
}

func (p *shapeParser) fields(s *Shape, n int, outer []*Shape) {
	seen := map[string]bool{}
	for ; n > 0 && p.r.Err() == nil; n-- {
		var version uint64
		items := p.r.Array()
		name := string(p.r.Text())
		if s.Kind == Variant {
			version, items = p.r.Uint(), items-1
		}
		if items != 2 {
			p.r.Failf("a field is a name and a shape, and a case has a version between them")
		}
		tooLong := s.Kind == Variant && len(name) > maxCaseName
		if seen[name] || name == "" || tooLong || !utf8.ValidString(name) {
			p.r.Failf("a %v cannot have the name %.40q, or has it twice", s.Kind, name)
		}
		seen[name] = true
		s.Fields = append(s.Fields, Field{name, p.shape(outer), version})
	}
}

// enclosing resolves a reference to a shape further out. As in Go, the way
// there must pass something that can be nil, or values would be infinite.
func (p *shapeParser) enclosing(outer []*Shape) *Shape {
	loop := outer[len(outer)-int(p.r.UintMax(uint64(len(outer)))):]
	if !slices.ContainsFunc(loop, func(s *Shape) bool { return s.Kind.Nullable() }) {
		p.r.Failf("a shape contains itself")
		return nil
	}
	return loop[0]
}

// MarshalCBOR returns what [Shape.Append] appends.
func (s *Shape) MarshalCBOR() ([]byte, error) { return s.Append(nil), nil }

// UnmarshalCBOR reads what [Shape.Append] appends.
func (s *Shape) UnmarshalCBOR(data []byte) error {
	p := shapeParser{r: new(wire.NewReader(data))}
	*s = Shape{}
	p.fill(s, nil)
	return p.r.End()
}

// Equal reports whether two shapes are the same, the order of fields included.
// It stops at the first difference: unfolded from an inner part, a peer's small shape can be vast.
func (s *Shape) Equal(other *Shape) bool { return equalShapes(s, other, nil, nil) }

func equalShapes(a, b *Shape, outerA, outerB []*Shape) bool {
	if a == nil || b == nil {
		return a == b
	}
	if i, j := slices.Index(outerA, a), slices.Index(outerB, b); i >= 0 || j >= 0 {
		return i == j
	}
	outerA, outerB = append(outerA, a), append(outerB, b)
	equal := func(a, b *Shape) bool { return equalShapes(a, b, outerA, outerB) }
	equalFields := func(a, b Field) bool {
		return a.Name == b.Name && a.Version == b.Version && equal(a.Shape, b.Shape)
	}
	return a.Kind == b.Kind && a.Len == b.Len && equal(a.Key, b.Key) && equal(a.Elem, b.Elem) &&
		slices.EqualFunc(a.Fields, b.Fields, equalFields)
}

var fingerprintSeed = maphash.MakeSeed()

// Fingerprint returns a hash that is the same for equal shapes within this process.
func (s *Shape) Fingerprint() uint64 {
	return maphash.Bytes(fingerprintSeed, s.Append(nil))
}
