package wire

import "slices"

// Elem is the RFC 8746 tag of a little-endian typed array.
type Elem uint8

// The element types.
const (
	Uint8   Elem = 64
	Uint16  Elem = 69
	Uint32  Elem = 70
	Uint64  Elem = 71
	Int8    Elem = 72
	Int16   Elem = 77
	Int32   Elem = 78
	Int64   Elem = 79
	Float32 Elem = 85
	Float64 Elem = 86
)

// Size returns the bytes in one element.
func (e Elem) Size() int {
	const floatBit = 16
	if e&floatBit != 0 {
		return 2 << (e & 3)
	}
	return 1 << (e & 3)
}

// AppendTyped appends a typed array of n elements, and also returns its body,
// all of which the caller must overwrite before appending again.
func AppendTyped(buf []byte, e Elem, n int) (grown, body []byte) {
	size := n * e.Size()
	buf = AppendHead(AppendHead(buf, Tag, uint64(e)), Bytes, uint64(size))
	start := len(buf)
	buf = slices.Grow(buf, size)[:start+size]
	return buf, buf[start:]
}

// Typed reads a typed array of e and returns its body, a whole number of elements.
func (r *Reader) Typed(e Elem) []byte {
	if tag := r.Expect(Tag); tag != uint64(e) {
		r.Failf("found tag %d in place of typed array %d", tag, e)
	}
	body := r.Bytes()
	if len(body)%e.Size() != 0 {
		r.Failf("a typed array ends inside an element")
		return nil
	}
	return body
}

// TypedOf is Typed for an array that must have n elements.
func (r *Reader) TypedOf(e Elem, n int) []byte {
	body := r.Typed(e)
	if got := len(body) / e.Size(); got != n {
		r.Failf("a typed array has %d elements in place of %d", got, n)
		return nil
	}
	return body
}
