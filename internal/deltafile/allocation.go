package deltafile

import (
	"encoding/binary"
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

const handleSize = 8

// Allocation is how the shared handles to come changed since the record before.
type Allocation struct {
	Issued uint64 // how many indices have been used
	Kept   uint64 // so many handles at the front of the free list stay
	Freed  []byte // and these follow them, little-endian

	freedEver uint64 // Range.Freed, which is not in the file
}

// Between returns the change from one state of the allocator to another, and reuses
// buf. Unless the second was rewound since the first, it costs only what was freed.
func Between(before, after *handle.Range, rewound bool, buf []byte) Allocation {
	kept := 0
	if freed := after.Freed - before.Freed; !rewound && freed < uint64(len(after.Free)) {
		kept = min(len(after.Free)-int(freed), len(before.Free))
	}
	for kept < min(len(before.Free), len(after.Free)) && before.Free[kept] == after.Free[kept] {
		kept++
	}
	buf = buf[:0]
	for _, e := range after.Free[kept:] {
		buf = binary.LittleEndian.AppendUint64(buf, handle.Bits(e))
	}
	return Allocation{uint64(after.Issued), uint64(kept), buf, after.Freed}
}

// Check returns an error unless a can follow r, and stays within a highest index.
func (a Allocation) Check(r *handle.Range, limit int) error {
	if a.Issued > uint64(max(limit, 0))+1 {
		return fmt.Errorf("%w: %d indices are in use, and Limits.Index is %d", ErrTooMany, a.Issued, limit)
	}
	if a.Kept > uint64(len(r.Free)) || a.Kept+uint64(len(a.Freed)/handleSize) > a.Issued {
		return fmt.Errorf("%w: the free handles do not follow from those before", wire.ErrMalformed)
	}
	return nil
}

// Keeps reports whether a leaves r as it is.
func (a Allocation) Keeps(r *handle.Range) bool {
	return a.Issued == uint64(r.Issued) && a.Kept == uint64(len(r.Free)) && len(a.Freed) == 0
}

// Apply changes r, which a must have been checked against.
func (a Allocation) Apply(r *handle.Range) {
	r.Issued, r.Free, r.Freed = uint32(a.Issued), r.Free[:a.Kept], a.freedEver
	for freed := a.Freed; len(freed) > 0; freed = freed[handleSize:] {
		r.Free = append(r.Free, handle.FromBits(binary.LittleEndian.Uint64(freed)))
	}
}

// Fits reports whether r could be the allocator of entities with these
// generations, by index: it would issue no index that is in use, and none twice.
func Fits(r *handle.Range, generations []uint32) bool {
	var free handle.Bitmap
	vacant := func(e entity.ID) bool { return int(e.Index()) >= len(generations) || generations[e.Index()] == 0 }
	for _, e := range r.Free {
		if e.Generation() == 0 || e.Index() >= r.Issued || !vacant(e) || !free.Add(e.Index()) {
			return false
		}
	}
	for _, generation := range generations[min(int(r.Issued), len(generations)):] {
		if generation != 0 {
			return false
		}
	}
	return true
}
