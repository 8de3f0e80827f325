package store

import (
	"iter"
	"math/bits"
	"sync/atomic"
)

// Stamp orders writes and reads. Stamps never rewind. The two low bits tell
// apart a direct write (0), one that watchers were told of (1), and the
// position of a reader or the writes of one run of a query (2).
type Stamp uint64

// Ancient is the stamp of rows that were there before tracking began.
const Ancient Stamp = 2

// Told returns the stamp of a direct write at s that watchers know of.
func (s Stamp) Told() Stamp { return s | 1 }

// WasTold reports whether s came from [Stamp.Told].
func (s Stamp) WasTold() bool { return s&1 != 0 }

// Clock issues stamps. It is safe for concurrent use.
type Clock struct{ reads atomic.Uint64 }

// Now returns the stamp for a direct write.
func (c *Clock) Now() Stamp { return Stamp(c.reads.Load()*4 + 4) }

// Advance returns a position later than every write so far and earlier than
// every write to come.
func (c *Clock) Advance() Stamp { return Stamp(c.reads.Add(1)*4 + 2) }

// Rows are stamped and searched in blocks, and blocks searched in regions.
const (
	BlockRows    = 64
	regionBlocks = 32
)

// Stamps records when each row of a column was last written. A loop stamps
// whole blocks, so a row's stamp is the later of its own and its block's.
// The summaries never fall, so they may promise a row that is not there.
type Stamps struct {
	Latest  Stamp // no row is later
	rows    []Stamp
	blocks  []block
	regions []Stamp // no row of the region is later
	place
}

type block struct {
	all    Stamp // every row was written then
	latest Stamp // no row is later
}

// Resize makes room for exactly n rows, keeping the stamps below n.
func (s *Stamps) Resize(n int) {
	blocks := (n + BlockRows - 1) / BlockRows
	s.rows = resized(s.rows, blocks*BlockRows)
	s.blocks = resized(s.blocks, blocks)
	s.regions = resized(s.regions, (blocks+regionBlocks-1)/regionBlocks)
}

func resized[T any](s []T, n int) []T {
	fresh := make([]T, n)
	copy(fresh, s)
	return fresh
}

// Bytes returns the memory that the stamps take, which is none if s is nil.
func (s *Stamps) Bytes() int {
	if s == nil {
		return 0
	}
	return 8 * (len(s.rows) + 2*len(s.blocks) + len(s.regions))
}

// At returns a row's stamp.
func (s *Stamps) At(row int) Stamp { return max(s.rows[row], s.blocks[uint(row)/BlockRows].all) }

// Mark records a write to a row.
func (s *Stamps) Mark(row int, at Stamp) {
	s.rows[row] = at
	s.raise(uint(row)/BlockRows, at)
}

func (s *Stamps) raise(b uint, at Stamp) {
	if block := &s.blocks[b]; block.latest < at {
		block.latest = at
		s.regions[b/regionBlocks] = max(s.regions[b/regionBlocks], at)
		if s.Latest < at {
			s.raiseLatest(at)
		}
	}
}

// Place gives a row a stamp that may be older than the one there.
func (s *Stamps) Place(row int, at Stamp) {
	b := uint(row) / BlockRows
	if all := s.blocks[b].all; all > at {
		rows := s.rows[b*BlockRows:][:BlockRows]
		for i := range rows {
			rows[i] = max(rows[i], all)
		}
		s.blocks[b].all = 0
	}
	s.Mark(row, at)
}

// MarkRange records a write to the rows from lo up to hi, of a table with the
// given number of rows. A later stamp on any of them stays.
func (s *Stamps) MarkRange(lo, hi, rows int, at Stamp) {
	for lo < hi {
		b := uint(lo) / BlockRows
		end := int(b+1) * BlockRows
		if lo%BlockRows == 0 && hi >= min(end, rows) {
			s.blocks[b].all = max(s.blocks[b].all, at)
		} else {
			for row := lo; row < min(end, hi); row++ {
				s.rows[row] = max(s.rows[row], at)
			}
		}
		s.raise(b, at)
		lo = end
	}
}

// NextBlock returns the first block from b on that may hold a row stamped later
// than position, or end if none before end does.
func (s *Stamps) NextBlock(b, end int, position Stamp) int {
	if s.Latest <= position {
		return end
	}
	for regions := s.regions; b < end; {
		region := uint(b) / regionBlocks
		stop := min(end, int(region+1)*regionBlocks)
		if regions[region] > position {
			for i, block := range s.blocks[b:stop] {
				if block.latest > position {
					return b + i
				}
			}
		}
		b = stop
	}
	return end
}

// Mask returns a bit for each row of block b that is stamped later than
// position. Bits past the table's last row mean nothing.
func (s *Stamps) Mask(b int, position Stamp) (mask uint64) {
	switch block := s.blocks[b]; {
	case block.latest <= position:
		return 0
	case block.all > position:
		return ^uint64(0)
	}
	later := func(at Stamp) uint64 { return uint64(position-at) >> 63 }
	rows := (*[BlockRows]Stamp)(s.rows[b*BlockRows:])
	for i := BlockRows - 1; i >= 3; i -= 4 { // four at a time, as each step waits for the last
		mask = mask<<4 + ((later(rows[i])*2+later(rows[i-1]))*4 + later(rows[i-2])*2 + later(rows[i-3]))
	}
	return mask
}

// Since yields, in order, the ranges [lo, hi) of a table's rows that are stamped
// later than position. No range crosses a block.
func (s *Stamps) Since(position Stamp, rows int) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		end := (rows + BlockRows - 1) / BlockRows
		for b := s.NextBlock(0, end, position); b < end; b = s.NextBlock(b+1, end, position) {
			for mask := s.Mask(b, position) & BlockMask(b, rows); mask != 0; mask = ClearLowestRun(mask) {
				lo, hi := LowestRun(mask)
				if !yield(b*BlockRows+lo, b*BlockRows+hi) {
					return
				}
			}
		}
	}
}

// BlockMask returns a bit for each row of block b in a table with that many rows.
func BlockMask(b, rows int) uint64 { return 1<<uint(rows-b*BlockRows) - 1 }

// MarkMask records a write to the rows in mask, of the block that starts at first.
func (s *Stamps) MarkMask(first int, mask uint64, rows int, at Stamp) {
	for ; mask != 0; mask = ClearLowestRun(mask) {
		lo, hi := LowestRun(mask)
		s.MarkRange(first+lo, first+hi, rows, at)
	}
}

// LowestRun returns the bounds [lo, hi) of the lowest run of ones in a mask that has some.
func LowestRun(mask uint64) (lo, hi int) {
	lo = bits.TrailingZeros64(mask)
	return lo, lo + bits.TrailingZeros64(^(mask >> lo))
}

// ClearLowestRun returns mask without its lowest run of ones.
func ClearLowestRun(mask uint64) uint64 { return mask & (mask + mask&-mask) }
