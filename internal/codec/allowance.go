package codec

import (
	"cmp"
	"math"
	"math/bits"
)

// defaultAllowance is for one converted value, if its [Upgrade] has no Allowance.
const defaultAllowance = 1 << 30

// EntitySize is what a reader allows for an entity, besides its values.
const EntitySize = 32

// MemoryFor returns the default limit on memory for input of at most so many
// bytes: 16 times as much, and at least 1 MiB.
func MemoryFor(bytes int64) int64 { return 16 * min(max(bytes, 64<<10), math.MaxInt64/16) }

// Allowance is how many more bytes decoded values may take in memory. Their size
// as data is no guide: one byte there can be an empty map of 48, or any struct.
// Encoding a value spends exactly what decoding it does.
type Allowance uint64

// Spend takes the room for n values of a size, or returns [ErrGrowth]. A nil
// Allowance has no end.
func (a *Allowance) Spend(n int, size uintptr) error {
	if a == nil {
		return nil
	}
	over, total := bits.Mul64(uint64(n), uint64(size))
	if over != 0 || total > uint64(*a) {
		return ErrGrowth
	}
	*a -= Allowance(total)
	return nil
}

// spendOnMap follows Go's maps. They have a header, and a power of two of slots,
// at least 8, of which an eighth stay empty. A large key or value lies apart.
func (a *Allowance) spendOnMap(n *node, length int) error {
	const header, largestInline, pointer = 48, 128, 8
	var slot, apart uintptr = 1, 0
	for _, size := range [...]uintptr{n.key.size, n.elem.size} {
		if size > largestInline {
			slot, apart = slot+pointer, apart+size
		} else {
			slot += size
		}
	}
	slots := 1 << bits.Len(uint(length+length/7))
	if length <= 8 {
		slots = 8 * min(length, 1)
	}
	return cmp.Or(a.Spend(1, header), a.Spend(slots, slot), a.Spend(length, apart))
}

// spendOnZone allows for a time.Location of the value's own.
func (a *Allowance) spendOnZone(i Instant) error {
	const location = 192
	if i.Zone == "UTC" {
		return nil
	}
	return a.Spend(location+len(i.Zone), 1)
}
