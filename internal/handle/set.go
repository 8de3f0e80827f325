package handle

import (
	"iter"
	"math/bits"
)

// Set is a set of entity indices over both ranges. The zero value is empty.
type Set struct {
	Shared, Local Bitmap
}

func (s *Set) bitmapOf(index uint32) (*Bitmap, uint32) {
	if index >= FirstLocal {
		return &s.Local, index - FirstLocal
	}
	return &s.Shared, index
}

// Len returns the number of indices in the set.
func (s *Set) Len() int { return s.Shared.Count + s.Local.Count }

// Has reports whether index is in the set.
func (s *Set) Has(index uint32) bool {
	b, i := s.bitmapOf(index)
	return b.Has(i)
}

// Add inserts index and reports whether it was absent.
func (s *Set) Add(index uint32) bool {
	b, i := s.bitmapOf(index)
	return b.Add(i)
}

// Remove deletes index and reports whether it was present.
func (s *Set) Remove(index uint32) bool {
	b, i := s.bitmapOf(index)
	return b.Remove(i)
}

// All yields the indices in rising order. The loop may remove any of them.
func (s *Set) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i := range s.Shared.All() {
			if !yield(i) {
				return
			}
		}
		for i := range s.Local.All() {
			if !yield(i | FirstLocal) {
				return
			}
		}
	}
}

// Trim gives spare memory back.
func (s *Set) Trim() {
	for _, b := range []*Bitmap{&s.Shared, &s.Local} {
		b.Words, b.summary = trim(b.Words), trim(b.summary)
	}
}

// Bitmap is a set of small numbers with a summary level, so that walking a
// sparse one skips 4,096 numbers at a time. Its fields are for reading.
type Bitmap struct {
	Words   []uint64
	Count   int
	summary []uint64 // one bit for each word that is not zero
}

// Has reports whether i is in the set.
func (b *Bitmap) Has(i uint32) bool {
	word := int(i / 64)
	return word < len(b.Words) && b.Words[word]&(1<<(i%64)) != 0
}

// Add inserts i and reports whether it was absent.
func (b *Bitmap) Add(i uint32) bool {
	if b.Has(i) {
		return false
	}
	word := int(i / 64)
	b.Words, b.summary = Extend(b.Words, word+1), Extend(b.summary, word/64+1)
	b.Words[word] |= 1 << (i % 64)
	b.summary[word/64] |= 1 << (word % 64)
	b.Count++
	return true
}

// Remove deletes i and reports whether it was present.
func (b *Bitmap) Remove(i uint32) bool {
	if !b.Has(i) {
		return false
	}
	word := i / 64
	if b.Words[word] &^= 1 << (i % 64); b.Words[word] == 0 {
		b.summary[word/64] &^= 1 << (word % 64)
	}
	b.Count--
	return true
}

// Next returns the least number in the set that is not below from.
func (b *Bitmap) Next(from uint32) (uint32, bool) {
	word := from / 64
	if int(word) >= len(b.Words) {
		return 0, false
	}
	if rest := b.Words[word] >> (from % 64); rest != 0 {
		return from + uint32(bits.TrailingZeros64(rest)), true
	}
	for word++; int(word/64) < len(b.summary); word = word&^63 + 64 {
		if rest := b.summary[word/64] >> (word % 64); rest != 0 {
			word += uint32(bits.TrailingZeros64(rest))
			return word*64 + uint32(bits.TrailingZeros64(b.Words[word])), true
		}
	}
	return 0, false
}

// All yields the numbers in rising order. The loop may remove any of them.
func (b *Bitmap) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, ok := b.Next(0); ok && yield(i); {
			i, ok = b.Next(i + 1)
		}
	}
}

// Clear empties the set and keeps its memory, in time that follows its size.
func (b *Bitmap) Clear() {
	for i, words := range b.summary {
		for ; words != 0; words &= words - 1 {
			b.Words[i*64+bits.TrailingZeros64(words)] = 0
		}
		b.summary[i] = 0
	}
	b.Count = 0
}

// CopyFrom makes b equal to other, reusing b's memory.
func (b *Bitmap) CopyFrom(other *Bitmap) {
	b.Words = append(b.Words[:0], other.Words...)
	b.summary = append(b.summary[:0], other.summary...)
	b.Count = other.Count
}
