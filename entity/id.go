// Package entity defines [ID], the handle that names an entity in every member
// world of a group, in files and on the wire.
package entity

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/wire"
)

// ErrSyntax is wrapped by the errors of [ID.UnmarshalText] and [ID.UnmarshalCBOR].
var ErrSyntax = errors.New("entity: not a handle")

const localBit = 1 << 31

// ID names one entity for as long as it lives, and nothing afterwards. It is
// 8 bytes and comparable. The zero value is no entity.
type ID struct {
	bits uint64 // generation<<32 | index; internal/handle relies on this layout
}

// Index returns the slot that the entity occupies. No two living entities of a
// group share one. Shared entities count from 0 and local ones from 1<<31.
func (e ID) Index() uint32 { return uint32(e.bits) }

// Generation tells apart the entities that have held one index. It counts from 1.
func (e ID) Generation() uint32 { return uint32(e.bits >> 32) }

// IsZero reports whether e is no entity.
func (e ID) IsZero() bool { return e.bits == 0 }

// IsLocal reports whether e belongs to this process alone: never saved, never sent.
func (e ID) IsLocal() bool { return e.bits&localBit != 0 }

// Compare gives handle order: by index, then by generation.
func Compare(a, b ID) int {
	return cmp.Compare(a.bits<<32|a.bits>>32, b.bits<<32|b.bits>>32)
}

// String returns "12v3" for index 12 in its third generation, "L12v3" for the
// thirteenth local index, and "none" for the zero value.
func (e ID) String() string {
	if e.IsZero() {
		return "none"
	}
	text := make([]byte, 0, 24)
	if e.IsLocal() {
		text = append(text, 'L')
	}
	text = strconv.AppendUint(text, uint64(e.Index()&^localBit), 10)
	text = append(text, 'v')
	return string(strconv.AppendUint(text, uint64(e.Generation()), 10))
}

// MarshalText returns the form that [ID.String] gives.
func (e ID) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads the form that [ID.String] gives.
func (e *ID) UnmarshalText(text []byte) error {
	if string(text) == "none" {
		*e = ID{}
		return nil
	}
	digits, local := strings.CutPrefix(string(text), "L")
	before, after, _ := strings.Cut(digits, "v")
	index, indexErr := strconv.ParseUint(before, 10, 31)
	generation, generationErr := strconv.ParseUint(after, 10, 32)
	if indexErr != nil || generationErr != nil {
		return fmt.Errorf(`%w: %.40q; write one like "12v3", or "none"`, ErrSyntax, text)
	}
	if local {
		index |= localBit
	}
	e.bits = generation<<32 | index
	return nil
}

// MarshalCBOR returns one unsigned integer, generation<<32 | index.
func (e ID) MarshalCBOR() ([]byte, error) { return wire.AppendUint(nil, e.bits), nil }

// UnmarshalCBOR reads what [ID.MarshalCBOR] writes, in any spelling, also as a
// bignum. Null and undefined are the zero ID.
func (e *ID) UnmarshalCBOR(data []byte) error {
	r := wire.NewReader(data)
	bits := r.AnyUint()
	if err := r.End(); err != nil {
		return fmt.Errorf("%w: %w", ErrSyntax, err)
	}
	e.bits = bits
	return nil
}
