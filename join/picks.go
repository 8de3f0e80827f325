package join

import (
	"encoding/binary"
	"math/bits"

	"github.com/orrery/orrery/internal/store"
)

// pickedRows is the most rows in a span with picks, so that a pick fits a byte.
const pickedRows = 256

// pickRows makes a direct span of the next few blocks, with their matches as picks.
func (w *walk) pickRows(b *batch) {
	first := w.block*store.BlockRows + bits.TrailingZeros64(w.mask)
	last := min(blocksOf(w.table), w.block+pickedRows/store.BlockRows) - 1
	n := spread(&b.picked, 0, w.mask>>(first%store.BlockRows), 0)
	for w.mask = 0; w.block < last; {
		w.block++
		n = spread(&b.picked, n, w.matchesIn(w.block), w.block*store.BlockRows-first)
	}
	w.q.spanIndexed(&b.span, w.index, w.table, first, first+int(b.picked[n-1])+1)
	b.narrow(b.picked[:n])
}

// spread writes offset plus the position of each set bit from picks[n] on, and returns
// the new n. It takes eight bits at a time, so no branch depends on the mask's pattern.
func spread(picks *[pickedRows + 8]uint8, n int, mask uint64, offset int) int {
	const eachByte = 0x0101010101010101
	for base := uint64(offset) * eachByte; mask != 0; mask >>= 8 {
		binary.LittleEndian.PutUint64(picks[uint8(n):], bitPositions[uint8(mask)]+base)
		n += bits.OnesCount8(uint8(mask))
		base += 8 * eachByte
	}
	return n
}

// bitPositions has, for each byte, the positions of its set bits, one to a byte from the lowest.
var bitPositions = func() (table [256]uint64) {
	for b := 1; b < len(table); b++ {
		table[b] = table[b&(b-1)]<<8 | uint64(bits.TrailingZeros8(uint8(b)))
	}
	return table
}()
