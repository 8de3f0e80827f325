package wire

import "bytes"

const (
	tagDateText       = 0
	tagDateNumber     = 1
	tagBignum         = 2
	tagNegativeBignum = 3

	undefined = 0xf7
	halfFloat = 0xf9
)

// AnyUint reads whatever fxamacker/cbor decodes into a uint64, without linking that
// package: an unsigned integer, a bignum that fits, or a simple value with no meaning,
// under any tags that allow it. Null and undefined are 0.
func (r *Reader) AnyUint() uint64 {
	for r.Peek() == Tag {
		_, tag := r.Head()
		switch {
		case tag == tagBignum:
			return r.bignum()
		case tag == tagDateText, tag == tagNegativeBignum, tag == tagDateNumber && r.Peek() != Uint:
			r.Failf("tag %d holds no unsigned integer", tag)
		}
	}
	switch first := r.PeekByte(); {
	case first == Null || first == undefined:
		r.pos++
		return 0
	case r.Peek() == Simple && first != False && first != True && first < halfFloat:
		return r.Expect(Simple)
	}
	return r.Uint()
}

func (r *Reader) bignum() (n uint64) {
	whole := NewReader(r.appendDefinite(nil, 0))
	digits := bytes.TrimLeft(whole.Bytes(), "\x00")
	if whole.Err() != nil || len(digits) > 8 {
		r.Failf("a bignum is not bytes, or does not fit 64 bits")
	}
	for _, digit := range digits {
		n = n<<8 | uint64(digit)
	}
	return n
}
