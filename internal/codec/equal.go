package codec

import (
	"bytes"
	"time"
	"unsafe"
)

// Equal reports whether *a and *b have the same encoding: floats are compared
// by their bits, and nil differs from empty. A value that cannot be encoded,
// such as one that contains itself, may equal nothing.
func (c *Codec) Equal(a, b unsafe.Pointer) bool {
	if c.dense {
		return bytes.Equal(bytesAt(a, c.root.size), bytesAt(b, c.root.size))
	}
	return c.root.equal(a, b, DefaultDepth)
}

func (n *node) equal(a, b unsafe.Pointer, depth int) bool {
	switch {
	case n.kind.Scalar():
		return loadBits(a, n.size) == loadBits(b, n.size)
	case n.kind == foreign:
		return bytes.Equal(bytesAt(a, n.size), bytesAt(b, n.size))
	case n.kind == String:
		return *as[string](a) == *as[string](b)
	case n.kind == Time:
		return InstantOf(*as[time.Time](a)) == InstantOf(*as[time.Time](b))
	case n.kind.Own():
		return n.pointerFree && bytes.Equal(bytesAt(a, n.size), bytesAt(b, n.size)) || n.sameEncoding(a, b, depth)
	case n.kind.Nullable() && (isNil(a) || isNil(b)):
		return isNil(a) == isNil(b)
	case !n.shape.Nests():
		return n.elem.equal(*as[unsafe.Pointer](a), *as[unsafe.Pointer](b), depth)
	case depth == 0:
		return false
	case n.kind == Pointer:
		return n.elem.equal(*as[unsafe.Pointer](a), *as[unsafe.Pointer](b), depth-1)
	case n.kind == Variant:
		return n.equalVariants(a, b, depth-1)
	case n.kind == Map:
		return n.equalMaps(a, b, depth)
	case n.kind == Struct:
		for _, f := range n.sorted {
			if !f.node.equal(f.in(a), f.in(b), depth-1) {
				return false
			}
		}
		return true
	}
	return n.equalSequences(a, b, depth-1)
}

func (n *node) equalSequences(a, b unsafe.Pointer, depth int) bool {
	a, length := n.elements(a)
	b, otherLength := n.elements(b)
	if length != otherLength {
		return false
	}
	if n.elem.kind.Scalar() {
		size := uintptr(length) * n.elem.size
		return bytes.Equal(bytesAt(a, size), bytesAt(b, size))
	}
	for i := range length {
		if !n.elem.equal(n.elem.index(a, i), n.elem.index(b, i), depth) {
			return false
		}
	}
	return true
}

func (n *node) equalMaps(a, b unsafe.Pointer, depth int) bool {
	other := n.at(b)
	if n.at(a).Len() != other.Len() {
		return false
	}
	if k := n.key.kind; k.Float() || k > String { // Go's == on such keys is not ours
		return n.sameEncoding(a, b, depth)
	}
	theirs := n.elem.allocate()
	return n.entries(a, func(key, ours unsafe.Pointer) error {
		found := other.MapIndex(n.key.at(key))
		if !found.IsValid() {
			return ErrMismatch
		}
		if n.elem.at(theirs).Set(found); !n.elem.equal(ours, theirs, depth-1) {
			return ErrMismatch
		}
		return nil
	}) == nil
}

func (n *node) sameEncoding(a, b unsafe.Pointer, depth int) bool {
	var first, second encoder
	return first.value(n, a, depth) == nil && second.value(n, b, depth) == nil && bytes.Equal(first.buf, second.buf)
}
