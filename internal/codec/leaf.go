package codec

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// maxPackedParts bounds the fields and elements of a fixed type, counting an
// array of scalars as one. Larger types are encoded value by value.
const maxPackedParts = 4096

// maxPath cuts the paths of leaves, so that long names in a file cannot be multiplied.
const maxPath = 512

// Leaf is one scalar of a fixed type, or one array of scalars.
type Leaf struct {
	Path   string  // such as "Min.X" or "Slots[2].Count"; empty if the type is itself the leaf
	Kind   Kind    // Handle for an entity.ID
	Count  int     // adjacent scalars: 1 except in an array
	Offset uintptr // in the Go value; zero in the leaves of a Shape
	Size   uintptr // of all Count scalars
}

// Leaves lists the leaves of s in the order of declaration, and reports whether
// s is fixed: made only of scalars, structs and arrays.
func (s *Shape) Leaves() ([]Leaf, bool) { return flatten(s, nil) }

// packedSize returns the parts of s and the bytes of its leaves, in time that
// follows the length of its description. It is fixed unless the parts exceed
// maxPackedParts.
func (s *Shape) packedSize() (parts, size uint64) {
	const tooMany = maxPackedParts + 1
	switch {
	case s.Kind.Scalar():
		return 1, uint64(s.Kind.Size())
	case s.Kind == Array && s.Elem.Kind.Scalar():
		return 1, uint64(s.Len) * uint64(s.Elem.Kind.Size())
	case s.Kind == Array:
		parts, size = s.Elem.packedSize()
		parts, size = parts*uint64(s.Len), size*uint64(s.Len)
	case s.Kind == Struct:
		for _, field := range s.Fields {
			fieldParts, fieldSize := field.Shape.packedSize()
			parts, size = parts+fieldParts, size+fieldSize
		}
	default:
		return tooMany, 0
	}
	return min(1+parts, tooMany), size
}

// flatten takes offsets from n, if there is one.
func flatten(s *Shape, n *node) ([]Leaf, bool) {
	if parts, _ := s.packedSize(); parts > maxPackedParts {
		return nil, false
	}
	f := flattener{}
	f.visit(s, n, "", 0)
	return f.leaves, true
}

type flattener struct{ leaves []Leaf }

func (f *flattener) visit(s *Shape, n *node, path string, offset uintptr) {
	switch {
	case s.Kind.Scalar():
		f.leaves = append(f.leaves, Leaf{path, s.Kind, 1, offset, uintptr(s.Kind.Size())})
	case s.Kind == Struct:
		for i, field := range s.Fields {
			f.part(field.Shape, n, i, joinPath(path, field.Name[:min(len(field.Name), maxPath)]), offset)
		}
	case s.Len == 0:
	case s.Elem.Kind.Scalar():
		f.leaves = append(f.leaves, Leaf{path, s.Elem.Kind, s.Len, offset, uintptr(s.Len * s.Elem.Kind.Size())})
	default:
		for i, before := 0, len(f.leaves); i < s.Len && (i == 0 || len(f.leaves) > before); i++ { // empty elements cost nothing
			f.part(s.Elem, n, i, joinPath(path, indexStep(i)), offset)
		}
	}
}

// part visits field or element i of outer.
func (f *flattener) part(s *Shape, outer *node, i int, path string, offset uintptr) {
	path = path[:min(len(path), maxPath)]
	switch {
	case outer == nil:
		f.visit(s, nil, path, 0)
	case outer.kind == Struct:
		f.visit(s, outer.fields[i].node, path, offset+outer.fields[i].offset)
	default:
		f.visit(s, outer.elem, path, offset+uintptr(i)*outer.elem.size)
	}
}

func (c *Codec) layOut() {
	c.leaves, c.fixed = flatten(c.root.shape, c.root)
	covered := uintptr(0)
	for _, leaf := range c.leaves {
		covered += leaf.Size
	}
	c.dense = c.fixed && covered == c.root.size
}

// Fixed reports whether a value is nothing but its [Codec.Leaves]. A zero-size
// type is fixed and has none.
func (c *Codec) Fixed() bool { return c.fixed }

// Dense reports whether the type is fixed and has no padding, so that two
// values are equal exactly when their bytes are.
func (c *Codec) Dense() bool { return c.dense }

// Leaves lists the leaves of a fixed type. The caller must not change them.
func (c *Codec) Leaves() []Leaf { return c.leaves }

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Gather fills body, little-endian, with the leaf of len(body)/l.Size values
// that lie stride bytes apart from p on.
func (l *Leaf) Gather(body []byte, p unsafe.Pointer, stride uintptr) {
	offset := l.Offset
	switch {
	case littleEndian && stride == l.Size:
		copy(body, bytesAt(p, uintptr(len(body))))
	case l.Count == 1 && l.Size == 8:
		for ; len(body) >= 8; body, offset = body[8:], offset+stride {
			binary.LittleEndian.PutUint64(body, *as[uint64](unsafe.Add(p, offset)))
		}
	case l.Count == 1 && l.Size == 4:
		for ; len(body) >= 4; body, offset = body[4:], offset+stride {
			binary.LittleEndian.PutUint32(body, *as[uint32](unsafe.Add(p, offset)))
		}
	case l.Size == 1:
		for i := range body {
			body[i] = *as[byte](unsafe.Add(p, offset+uintptr(i)*stride))
		}
	default:
		for i := range uintptr(len(body)) / l.Size {
			l.transfer(body[i*l.Size:][:l.Size], bytesAt(unsafe.Add(p, offset+i*stride), l.Size))
		}
	}
}

// Scatter is the inverse of Gather. Call [Leaf.Check] first on outside data.
func (l *Leaf) Scatter(body []byte, p unsafe.Pointer, stride uintptr) {
	offset := l.Offset
	switch {
	case littleEndian && stride == l.Size:
		copy(bytesAt(p, uintptr(len(body))), body)
	case l.Count == 1 && l.Size == 8:
		for ; len(body) >= 8; body, offset = body[8:], offset+stride {
			*as[uint64](unsafe.Add(p, offset)) = binary.LittleEndian.Uint64(body)
		}
	case l.Count == 1 && l.Size == 4:
		for ; len(body) >= 4; body, offset = body[4:], offset+stride {
			*as[uint32](unsafe.Add(p, offset)) = binary.LittleEndian.Uint32(body)
		}
	case l.Size == 1:
		for i, b := range body {
			*as[byte](unsafe.Add(p, offset+uintptr(i)*stride)) = b
		}
	default:
		for i := range uintptr(len(body)) / l.Size {
			l.transfer(bytesAt(unsafe.Add(p, offset+i*stride), l.Size), body[i*l.Size:][:l.Size])
		}
	}
}

// ScatterChosen is Scatter into the values whose bits are set, the lowest of each byte first.
func (l *Leaf) ScatterChosen(body, choice []byte, p unsafe.Pointer, stride uintptr) {
	for first := 0; first < len(choice); first += 8 {
		var word [8]byte
		copy(word[:], choice[first:])
		for chosen := binary.LittleEndian.Uint64(word[:]); chosen != 0; chosen &= chosen - 1 {
			value := unsafe.Add(p, uintptr(8*first+bits.TrailingZeros64(chosen))*stride)
			if l.Count == 1 && l.Size == 4 {
				*as[uint32](unsafe.Add(value, l.Offset)) = binary.LittleEndian.Uint32(body)
			} else {
				l.Scatter(body[:l.Size], value, stride)
			}
			body = body[l.Size:]
		}
	}
}

// transfer copies scalars between this machine's byte order and little-endian.
func (l *Leaf) transfer(dst, src []byte) {
	if littleEndian {
		copy(dst, src)
		return
	}
	flip := l.Kind.Size() - 1
	for i := range dst {
		dst[i] = src[i^flip]
	}
}

// Check returns a [*RowError] if the gathered body has a local handle, or a
// bool that is neither 0 nor 1.
func (l *Leaf) Check(body []byte) error {
	switch l.Kind {
	case Bool:
		for i, b := range body {
			if b > 1 {
				return l.errorAt(i, Problemf(ErrMalformed, "%d is not a bool", b))
			}
		}
	case Handle:
		for i := 0; i+8 <= len(body); i += 8 {
			if body[i+3] >= 0x80 {
				return l.errorAt(i/8, CheckShared(binary.LittleEndian.Uint64(body[i:])))
			}
		}
	}
	return nil
}

func (l *Leaf) errorAt(scalar int, err error) error {
	if l.Count > 1 {
		err = atIndex(scalar%l.Count, err)
	}
	return &RowError{scalar / l.Count, InField(l.Path, err)}
}
