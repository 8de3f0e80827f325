package savefile

import (
	"cmp"
	"fmt"
	"math"

	"github.com/orrery/orrery/internal/codec"
)

const (
	maxHead  = 1 << 20 // bytes, the game's header included
	maxDepth = 200_000 // whatever Limits say, so that no stack overflows
)

// Limits bound what is read and written. A zero field stands for its default.
type Limits struct {
	Bytes        int64
	Decompressed int64
	Entities     int
	Index        int
	Depth        int
	TagBytes     int64
	Memory       int64
}

// WithDefaults fills in the zero fields but Memory, for which see [Limits.MemoryFor].
func (l Limits) WithDefaults() Limits {
	return Limits{
		Bytes:        min(cmp.Or(l.Bytes, 4<<30), math.MaxInt),
		Decompressed: min(cmp.Or(l.Decompressed, 4<<30), math.MaxInt-1),
		Entities:     cmp.Or(l.Entities, 1<<26),
		Index:        min(cmp.Or(l.Index, 1<<26), math.MaxInt32-1),
		Depth:        max(min(cmp.Or(l.Depth, codec.DefaultDepth), maxDepth), 0),
		TagBytes:     cmp.Or(l.TagBytes, 256<<20),
		Memory:       l.Memory,
	}
}

// within returns an error if n is more than limit, the named field of Limits.
func within[L int | int64](n uint64, limit L, what, field string) error {
	if limit < 0 || n > uint64(limit) {
		return fmt.Errorf("%w: %s is %d, and Limits.%s is %d", ErrLimit, what, n, field, limit)
	}
	return nil
}

func (l Limits) checkBytes(n uint64) error { return within(n, l.Bytes, "the size in bytes", "Bytes") }

func (l Limits) checkDecompressed(n uint64) error {
	return within(n, l.Decompressed, "the decompressed size", "Decompressed")
}

// CheckEntities returns [ErrLimit] if a file may not have n entities.
func (l Limits) CheckEntities(n int) error {
	return within(uint64(n), l.Entities, "the number of entities", "Entities")
}

// CheckIndex returns [ErrLimit] if a handle may not have that index.
func (l Limits) CheckIndex(index uint64) error {
	return within(index, l.Index, "a handle's index", "Index")
}

// CheckTags bounds the tag sets, which take a few bytes each in a file and a bit
// for every index in a group.
func (l Limits) CheckTags(tags, slots int) error {
	return within(uint64(tags)*uint64(slots)/8, l.TagBytes, "the memory for the tags, at a bit for each index,", "TagBytes")
}

func checkHead(size uint64) error {
	if size > maxHead {
		return fmt.Errorf("%w: the header takes %d bytes, and at most %d are allowed", ErrLimit, size, maxHead)
	}
	return nil
}

// MemoryFor returns Memory. Its default follows the limit on the body of a file.
func (l Limits) MemoryFor(compressed bool) int64 {
	l = l.WithDefaults()
	if compressed {
		return cmp.Or(l.Memory, codec.MemoryFor(l.Decompressed))
	}
	return cmp.Or(l.Memory, codec.MemoryFor(l.Bytes))
}

// OverMemory returns the error for data that has used up [Limits.MemoryFor].
func (l Limits) OverMemory(compressed bool) error {
	return fmt.Errorf("%w: the data would take more memory than Limits.Memory, %d", ErrLimit, l.MemoryFor(compressed))
}

func checkMemory(n uint64, limit int64) error {
	return within(n, limit, "the memory for loading", "Memory")
}

// What a load takes for each entity in a list or a column, and for each tag.
const listedSize, tagSize = 8, 512

// footprint is the memory that a load takes besides the file's bytes and its values.
func (f *File) footprint() uint64 {
	listed := uint64(len(f.Free))
	for _, t := range f.Tables {
		listed += uint64(len(t.Entities)) * uint64(1+len(t.Columns))
	}
	for _, tag := range f.Tags {
		listed += uint64(len(tag.Entities))
	}
	return codec.EntitySize*uint64(len(f.Slots)) + listedSize*listed + tagSize*uint64(len(f.Tags))
}
