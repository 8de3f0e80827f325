// Package cbormode is fxamacker/cbor as Orrery's formats use it, for all that is
// off the hot path. Struct fields are written in the order of declaration, and
// floats at full width with every bit kept.
//
// Nothing that package group imports may use it: the library would add most of
// a megabyte to every program.
package cbormode

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/internal/wire"
)

// The options are constant and valid, so making the modes cannot fail. Counts are
// not limited here: the library checks that the data holds what it claims before
// it allocates, and the caller limits the data.
var (
	encoding, _ = cbor.EncOptions{NaNConvert: cbor.NaNConvertNone, InfConvert: cbor.InfConvertNone}.EncMode()
	decoding, _ = cbor.DecOptions{
		DupMapKey:         cbor.DupMapKeyEnforcedAPF,
		IndefLength:       cbor.IndefLengthForbidden,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		MaxNestedLevels:   math.MaxUint16,
		MaxArrayElements:  math.MaxInt32,
		MaxMapPairs:       math.MaxInt32,
	}.DecMode()
)

// Marshal encodes v. A nil slice or map is null.
func Marshal(v any) ([]byte, error) { return encoding.Marshal(v) }

// Unmarshal decodes the one item in data into *v. It refuses unknown and repeated
// keys and indefinite lengths. The error wraps [wire.ErrMalformed].
func Unmarshal(data []byte, v any) error {
	switch err := decoding.Unmarshal(data, v); {
	case err == nil || errors.Is(err, wire.ErrMalformed):
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return wire.ErrTruncated
	default:
		return fmt.Errorf("%w: %w", wire.ErrMalformed, err)
	}
}
