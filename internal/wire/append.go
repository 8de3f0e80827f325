// Package wire appends and reads the pieces of CBOR (RFC 8949) that snapshots
// and deltas are made of. It checks every bound and allocates only to report
// an error or to grow the caller's buffer.
package wire

import (
	"encoding/binary"
	"math"
)

// Major is a CBOR major type.
type Major byte

// The major types. Simple covers booleans, null and floats.
const (
	Uint Major = iota
	Negative
	Bytes
	Text
	Array
	Map
	Tag
	Simple
)

func (m Major) String() string {
	return [...]string{
		"an unsigned integer", "a negative integer", "a byte string", "a text string",
		"an array", "a map", "a tag", "a boolean, float or null",
	}[m&7]
}

// Initial bytes of the items of major type 7.
const (
	False   = 0xf4
	True    = 0xf5
	Null    = 0xf6
	Half    = 0xf9
	Single  = 0xfa
	Double  = 0xfb
	endMark = 0xff
)

// AppendHead appends the shortest head of type m with argument n.
func AppendHead(buf []byte, m Major, n uint64) []byte {
	first := byte(m) << 5
	switch {
	case n < 24:
		return append(buf, first|byte(n))
	case n <= math.MaxUint8:
		return append(buf, first|24, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(buf, first|25), uint16(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(buf, first|26), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(buf, first|27), n)
}

// AppendUint appends an unsigned integer.
func AppendUint(buf []byte, n uint64) []byte { return AppendHead(buf, Uint, n) }

// AppendInt appends a signed integer.
func AppendInt(buf []byte, n int64) []byte {
	sign := n >> 63 // without a branch, which differences would mispredict
	return AppendHead(buf, Major(sign&1), uint64(n^sign))
}

// AppendArray appends the head of an array of n items.
func AppendArray(buf []byte, n int) []byte { return AppendHead(buf, Array, uint64(n)) }

// AppendMap appends the head of a map of n pairs.
func AppendMap(buf []byte, n int) []byte { return AppendHead(buf, Map, uint64(n)) }

// AppendBytes appends a byte string.
func AppendBytes(buf, data []byte) []byte {
	return append(AppendHead(buf, Bytes, uint64(len(data))), data...)
}

// AppendText appends s, which must be valid UTF-8, as a text string.
func AppendText(buf []byte, s string) []byte {
	return append(AppendHead(buf, Text, uint64(len(s))), s...)
}

// AppendBool appends true or false.
func AppendBool(buf []byte, b bool) []byte {
	if b {
		return append(buf, True)
	}
	return append(buf, False)
}

// AppendNull appends null.
func AppendNull(buf []byte) []byte { return append(buf, Null) }

// AppendFloat32 appends a float by its bits, so that a NaN keeps its payload.
func AppendFloat32(buf []byte, bits uint32) []byte {
	return binary.BigEndian.AppendUint32(append(buf, Single), bits)
}

// AppendFloat64 appends a float by its bits, so that a NaN keeps its payload.
func AppendFloat64(buf []byte, bits uint64) []byte {
	return binary.BigEndian.AppendUint64(append(buf, Double), bits)
}
