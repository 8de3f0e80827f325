package codec

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

// A scalar is passed around as its bits in memory, so that no floating-point
// instruction gets to change a NaN.

// SignExtend returns the signed integer of kind k that has these bits.
func SignExtend(k Kind, bits uint64) int64 {
	spare := 64 - 8*k.Size()
	return int64(bits<<spare) >> spare
}

// AppendScalar appends the scalar of kind k that has these bits.
func AppendScalar(buf []byte, k Kind, bits uint64) []byte {
	switch {
	case k == Bool:
		return wire.AppendBool(buf, bits != 0)
	case k.Signed():
		return wire.AppendInt(buf, SignExtend(k, bits))
	case k == Float32:
		return wire.AppendFloat32(buf, uint32(bits))
	case k == Float64:
		return wire.AppendFloat64(buf, bits)
	}
	return wire.AppendUint(buf, bits)
}

// CheckShared returns [ErrLocal] for the bits of a local handle.
func CheckShared(bits uint64) error {
	if e := handle.FromBits(bits); e.IsLocal() {
		return Problemf(ErrLocal, "%v is a local entity, which is never saved or sent", e)
	}
	return nil
}

// readShared is ReadScalar that, if shared is set, refuses a local handle.
func readShared(r *wire.Reader, k Kind, shared bool) (uint64, error) {
	bits, err := ReadScalar(r, k)
	if err == nil && k == Handle && shared {
		err = CheckShared(bits)
	}
	return bits, err
}

// ReadScalar reads any item that kind k holds exactly.
func ReadScalar(r *wire.Reader, k Kind) (uint64, error) {
	first := r.PeekByte()
	if k == Handle && r.Peek() == wire.Text {
		return ParseHandle(r.Text())
	}
	major, arg := r.Head()
	switch {
	case r.Err() != nil:
		return 0, r.Err()
	case k == Bool && first == wire.False:
		return 0, nil
	case k == Bool && first == wire.True:
		return 1, nil
	case k == Handle && major == wire.Uint:
		return arg, nil
	case k == Handle && first == wire.Double && math.Float64frombits(arg) < 1<<53: // as JavaScript writes it, unless rounded
		return fitFloat(Uint64, arg)
	case k == Handle && first == wire.Single && math.Float32frombits(uint32(arg)) < 1<<53:
		return fitFloat(Uint64, widen(uint32(arg)))
	case !k.Number():
	case major == wire.Uint || major == wire.Negative:
		return FitInteger(k, arg, major == wire.Negative)
	case first == wire.Double:
		return fitFloat(k, arg)
	case first == wire.Single:
		return fitFloat(k, widen(uint32(arg)))
	case first == wire.Half:
		return fitFloat(k, widenHalf(arg))
	}
	return 0, wrongItem(first, k)
}

// ParseHandle returns the bits of a handle such as "12v3".
func ParseHandle(text []byte) (uint64, error) {
	var e entity.ID
	if err := e.UnmarshalText(text); err != nil {
		return 0, Mismatchf("%v", err)
	}
	return handle.Bits(e), nil
}

func wrongItem(first byte, k Kind) error {
	found := wire.Major(first >> 5).String()
	switch first {
	case wire.True, wire.False:
		found = "a boolean"
	case wire.Null:
		found = "null"
	case wire.Half, wire.Single, wire.Double:
		found = "a float"
	}
	return Mismatchf("%s does not fit %v", found, k)
}

// FitInteger converts arg, or -1-arg if negative, to kind k.
func FitInteger(k Kind, arg uint64, negative bool) (uint64, error) {
	width := 8 * k.Size()
	switch {
	case k.Signed() && arg>>(width-1) == 0:
		if negative {
			return ^arg & (math.MaxUint64 >> (64 - width)), nil
		}
		return arg, nil
	case !k.Signed() && !k.Float() && !negative && arg>>width == 0:
		return arg, nil
	case negative && arg == math.MaxUint64: // its magnitude has 65 bits
		return fitFloat(k, math.Float64bits(-1<<64))
	}
	magnitude, f, sign := arg, float64(arg), ""
	if negative {
		magnitude, f, sign = arg+1, -float64(arg+1), "-"
	}
	if k.Float() && bits.Len64(magnitude)-bits.TrailingZeros64(magnitude) <= 53 {
		return fitFloat(k, math.Float64bits(f))
	}
	return 0, Mismatchf("%s%d does not fit %v", sign, magnitude, k)
}

const extraMantissa = 52 - 23

func widen(bits uint32) uint64 {
	if f := math.Float32frombits(bits); !math.IsNaN(float64(f)) {
		return math.Float64bits(float64(f))
	}
	return uint64(bits>>31)<<63 | 0x7ff<<52 | uint64(bits&(1<<23-1))<<extraMantissa
}

// widenHalf follows RFC 8949, appendix D. Like readStandardTime it does without the
// CBOR library, whose import alone would add half a megabyte to every program.
func widenHalf(bits uint64) uint64 {
	sign, exponent, mantissa := bits>>15<<63, int(bits>>10&31), bits&1023
	switch exponent {
	case 0:
		return sign | math.Float64bits(math.Ldexp(float64(mantissa), -24))
	case 31:
		return sign | 0x7ff<<52 | mantissa<<42
	}
	return sign | math.Float64bits(math.Ldexp(float64(mantissa+1024), exponent-25))
}

// fitFloat converts the float64 with the given bits to kind k.
func fitFloat(k Kind, bits uint64) (uint64, error) {
	f := math.Float64frombits(bits)
	switch {
	case k == Float64:
		return bits, nil
	case k == Float32:
		narrow := math.Float32bits(float32(f))
		if math.IsNaN(f) {
			narrow = uint32(bits>>63)<<31 | 0xff<<23 | uint32(bits>>extraMantissa)&(1<<23-1)
		}
		if widen(narrow) == bits {
			return uint64(narrow), nil
		}
	case f != math.Trunc(f) || math.Abs(f) >= 1<<64:
	case f < 0:
		return FitInteger(k, uint64(-f)-1, true)
	default:
		return FitInteger(k, uint64(f), false)
	}
	return 0, Mismatchf("%s does not fit %v", strconv.FormatFloat(f, 'g', -1, 64), k)
}
