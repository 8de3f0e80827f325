// Package handle makes entity handles and keeps data by handle: the allocator,
// arrays and bit sets over the shared and the local range.
//
// The casts in this file rely on entity.ID being one uint64, generation<<32 | index.
package handle

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// FirstLocal is the index at which the local range starts.
const FirstLocal = 1 << 31

// New returns the handle with the given index and generation.
func New(index, generation uint32) entity.ID {
	return FromBits(uint64(generation)<<32 | uint64(index))
}

// FromBits is the inverse of [Bits].
func FromBits(bits uint64) entity.ID { return *(*entity.ID)(unsafe.Pointer(&bits)) }

// Bits returns generation<<32 | index.
func Bits(e entity.ID) uint64 { return *(*uint64)(unsafe.Pointer(&e)) }
