package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// The errors of a [Reader]. The others all wrap ErrMalformed, except ErrDepth.
var (
	ErrMalformed  = errors.New("malformed data")
	ErrTruncated  = fmt.Errorf("%w: it ends too soon", ErrMalformed)
	ErrIndefinite = fmt.Errorf("%w: an item of indefinite length", ErrMalformed)
	ErrDepth      = errors.New("nested too deeply")
)

// Reader reads items of definite length from memory. Its first error sticks:
// every later read returns zero, so check Err once after a run of reads.
// Slices that it returns are part of the input. Copy a Reader to look ahead.
type Reader struct {
	data []byte
	pos  int
	err  error
}

// NewReader returns a reader at the start of data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Fail records err, unless an error came before it, and stops the reader.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.pos = len(r.data)
}

// Failf is Fail with an error that wraps [ErrMalformed].
func (r *Reader) Failf(format string, args ...any) {
	if r.err == nil {
		r.Fail(fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...)))
	}
}

// Len returns the number of unread bytes.
func (r *Reader) Len() int { return len(r.data) - r.pos }

// Rest returns the unread bytes without reading them.
func (r *Reader) Rest() []byte { return r.data[r.pos:] }

// End fails if bytes are left, and returns the first error.
func (r *Reader) End() error {
	if r.Len() > 0 {
		r.Failf("%d bytes follow the end", r.Len())
	}
	return r.err
}

// PeekByte returns the initial byte of the next item, or 0xff at the end.
func (r *Reader) PeekByte() byte {
	if r.pos >= len(r.data) {
		return endMark
	}
	return r.data[r.pos]
}

// Peek returns the major type of the next item, or Simple at the end.
func (r *Reader) Peek() Major { return Major(r.PeekByte() >> 5) }

// Take reads n raw bytes.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(r.Len()) {
		r.Fail(ErrTruncated)
		return nil
	}
	start := r.pos
	r.pos += int(n)
	return r.data[start:r.pos:r.pos]
}

// Head reads a head. The argument of a float is its bits.
func (r *Reader) Head() (Major, uint64) {
	if r.pos >= len(r.data) {
		r.Fail(ErrTruncated)
		return 0, 0
	}
	first := r.data[r.pos]
	r.pos++
	major, info := Major(first>>5), first&31
	switch {
	case info < 24:
		return major, uint64(info)
	case info == 31 && major >= Bytes && major <= Map:
		r.Fail(ErrIndefinite)
		return 0, 0
	case info > 27:
		r.Failf("no item starts with the byte %#x", first)
		return 0, 0
	}
	switch arg := r.Take(1 << (info - 24)); len(arg) {
	case 1:
		if major == Simple && arg[0] < 32 {
			r.Failf("simple value %d in two bytes", arg[0])
			return 0, 0
		}
		return major, uint64(arg[0])
	case 2:
		return major, uint64(binary.BigEndian.Uint16(arg))
	case 4:
		return major, uint64(binary.BigEndian.Uint32(arg))
	case 8:
		return major, binary.BigEndian.Uint64(arg)
	}
	return 0, 0
}

// Expect reads a head of type want and returns its argument.
func (r *Reader) Expect(want Major) uint64 {
	major, n := r.Head()
	if major != want {
		r.Failf("found %v in place of %v", major, want)
		return 0
	}
	return n
}

// Uint reads an unsigned integer.
func (r *Reader) Uint() uint64 { return r.Expect(Uint) }

// UintMax reads an unsigned integer of at most limit.
func (r *Reader) UintMax(limit uint64) uint64 {
	n := r.Uint()
	if n > limit {
		r.Failf("%d is more than %d", n, limit)
		return 0
	}
	return n
}

// Int reads an integer that fits int64.
func (r *Reader) Int() int64 {
	if r.Peek() != Negative {
		return int64(r.UintMax(math.MaxInt64))
	}
	n := r.Expect(Negative)
	if n > math.MaxInt64 || r.err != nil {
		r.Failf("an integer does not fit 64 bits")
		return 0
	}
	return ^int64(n)
}

// Ints fills values with as many integers, and returns it.
func (r *Reader) Ints(values []int64) []int64 {
	data, pos := r.data, r.pos
	for i := range values {
		if rest := data[pos:]; len(rest) >= 3 {
			first := rest[0]
			if sign := -int64(first >> 5); first&^0x20 < 24 {
				values[i], pos = int64(first&31)^sign, pos+1
				continue
			} else if first&^0x20 == 25 {
				values[i], pos = int64(binary.BigEndian.Uint16(rest[1:]))^sign, pos+3
				continue
			}
		}
		r.pos = pos
		values[i] = r.Int()
		pos = r.pos
	}
	r.pos = pos
	return values
}

// Bytes reads a byte string.
func (r *Reader) Bytes() []byte { return r.Take(r.Expect(Bytes)) }

// Text reads a text string, without checking that it is UTF-8.
func (r *Reader) Text() []byte { return r.Take(r.Expect(Text)) }

// Array reads the head of an array. The count is never more than the bytes left.
func (r *Reader) Array() int { return r.count(Array, 1) }

// ArrayOf reads the head of an array that must have n items.
func (r *Reader) ArrayOf(n int) {
	if got := r.Array(); got != n {
		r.Failf("an array has %d items in place of %d", got, n)
	}
}

// Map reads the head of a map. The count is never more than half the bytes left.
func (r *Reader) Map() int { return r.count(Map, 2) }

func (r *Reader) count(major Major, bytesEach int) int {
	n := r.Expect(major)
	if n > uint64(r.Len()/bytesEach) {
		r.Fail(ErrTruncated)
		return 0
	}
	return int(n)
}

// Null reads the next item if it is null, and reports whether it was.
func (r *Reader) Null() bool {
	if r.PeekByte() != Null {
		return false
	}
	r.pos++
	return true
}

// Bool reads true or false.
func (r *Reader) Bool() bool {
	first := r.PeekByte()
	if major, _ := r.Head(); first != True && first != False {
		r.Failf("found %v in place of a boolean", major)
	}
	return first == True
}

// Item reads one whole item and returns its encoding. It does not recurse, so
// any nesting is safe.
func (r *Reader) Item() []byte {
	start := r.pos
	for pending := 1; pending > 0 && r.err == nil; pending-- {
		switch r.Peek() {
		case Bytes, Text:
			_, n := r.Head()
			r.Take(n)
		case Array:
			pending += r.Array()
		case Map:
			pending += 2 * r.Map()
		case Tag:
			r.Head()
			pending++
		default:
			r.Head()
		}
		if pending-1 > r.Len() {
			r.Fail(ErrTruncated)
		}
	}
	if r.err != nil {
		return nil
	}
	return r.data[start:r.pos:r.pos]
}
