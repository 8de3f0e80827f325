package codec

import "math/bits"

// defaultAllowance is for one value, if its [Upgrade] has no Allowance.
const defaultAllowance = 1 << 30

// Allowance is how many more bytes converted values may take in memory. Their
// size in a file is no guide, as one byte there can stand for any struct.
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
