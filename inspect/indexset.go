package inspect

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// indexSet has a bit for each entity index. Unlike handle.Set it keeps no count
// or summary, so whole words can be combined.
type indexSet [2][]uint64

const sharedRange, localRange = 0, 1

func roomFor(a *handle.Allocator) indexSet {
	return indexSet{make([]uint64, len(a.Generations.Shared)/64+1), make([]uint64, len(a.Generations.Local)/64+1)}
}

func viewOf(s *handle.Set) indexSet { return indexSet{s.Shared.Words, s.Local.Words} }

func livingIn(a *handle.Allocator) indexSet {
	set := roomFor(a)
	for r, generations := range [][]uint32{a.Generations.Shared, a.Generations.Local} {
		for i := 0; i < len(generations); i += 64 {
			var word uint64
			for _, generation := range generations[i:min(i+64, len(generations))] {
				word = word>>1 | -uint64(generation)&(1<<63)
			}
			set[r][i/64] = word >> max(0, i+64-len(generations))
		}
	}
	return set
}

// addAll adds the rows of a table, which are all shared or all local.
func (s indexSet) addAll(rows []entity.ID) {
	if len(rows) == 0 {
		return
	}
	words := s[rows[0].Index()/handle.FirstLocal]
	for _, e := range rows {
		index := e.Index() % handle.FirstLocal
		words[index/64] |= 1 << (index % 64)
	}
}

// combine returns the indices that are in every required set and in no excluded one.
func combine(required, excluded []indexSet) (result indexSet) {
	for r := range result {
		words := slices.Clone(required[0][r])
		for _, other := range required[1:] {
			words = words[:min(len(words), len(other[r]))]
			for i := range words {
				words[i] &= other[r][i]
			}
		}
		for _, other := range excluded {
			for i := range min(len(words), len(other[r])) {
				words[i] &^= other[r][i]
			}
		}
		result[r] = words
	}
	return result
}

func (s indexSet) count() (n int) {
	for _, words := range s {
		for _, word := range words {
			n += bits.OnesCount64(word)
		}
	}
	return n
}

// keep takes out the indices that are not wanted.
func (s indexSet) keep(wanted func(index uint32) bool) {
	for r, words := range s {
		for i, word := range words {
			for ; word != 0; word &= word - 1 {
				bit := bits.TrailingZeros64(word)
				if !wanted(uint32(r)*handle.FirstLocal + uint32(i*64+bit)) {
					words[i] &^= 1 << bit
				}
			}
		}
	}
}

// page returns at most limit indices in rising order, after skipping some.
func (s indexSet) page(skip, limit int) (indices []uint32) {
	for r, words := range s {
		for i := 0; i < len(words) && len(indices) < limit; i++ {
			if n := bits.OnesCount64(words[i]); n <= skip {
				skip -= n
				continue
			}
			for word := words[i]; word != 0 && len(indices) < limit; word &= word - 1 {
				if skip > 0 {
					skip--
					continue
				}
				indices = append(indices, uint32(r)*handle.FirstLocal+uint32(i*64+bits.TrailingZeros64(word)))
			}
		}
	}
	return indices
}
