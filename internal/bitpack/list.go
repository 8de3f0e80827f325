package bitpack

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// samples is about how many numbers of a list decide how it is written.
const samples = 32

// Zigzag numbers the signed integers 0, -1, 1, -2 and so on.
func Zigzag(v uint64) uint64 { return v<<1 ^ uint64(int64(v)>>63) }

// Unzigzag is the inverse of [Zigzag].
func Unzigzag(z uint64) uint64 { return z>>1 ^ -(z & 1) }

// Style is how to write a list: as distances from a centre, in the code of an order.
type Style struct {
	centre uint64
	order  uint
	Bits   int // about how many the sample takes so
	count  int // of the sample
}

// losesTo reports whether the style is clearly longer than so many bits for each
// number, so that it need not be tried.
func (s Style) losesTo(width uint) bool { return 8*s.Bits > (8*int(width)+2)*s.count }

// Stride returns the distance between the numbers that make a sample of n.
func Stride(n int) int { return n/samples | 1 }

// StyleFor returns a good style for a list, given a sample of it that is not empty.
func StyleFor(sample []uint64) Style {
	best := styleAround(sample, 0)
	if centre := roughMedian(sample); centre != 0 {
		centred := styleAround(sample, centre)
		centred.Bits += bits.Len64(Zigzag(centre)) / 2 // the list pays for it once
		if centred.Bits < best.Bits {
			return centred
		}
	}
	return best
}

func roughMedian(sample []uint64) uint64 {
	var few [7]int64
	n := min(len(few), len(sample))
	for i := range n {
		v := int64(sample[i*len(sample)/n])
		for ; i > 0 && few[i-1] > v; i-- {
			few[i] = few[i-1]
		}
		few[i] = v
	}
	return uint64(few[n/2])
}

func styleAround(sample []uint64, centre uint64) Style {
	var h histogram
	for _, v := range sample {
		h.add(Zigzag(v - centre))
	}
	order, size := h.bestOrder()
	return Style{centre, order, size, len(sample)}
}

// histogram counts numbers by their length in bits, which decides that of their code.
type histogram struct {
	counts   [65]int32
	n, total int
}

func (h *histogram) add(v uint64) {
	length := bits.Len64(v)
	h.counts[length]++
	h.n++
	h.total += length
}

// bestOrder returns the order of the code that is shortest for the numbers, and its bits.
func (h *histogram) bestOrder() (order uint, size int) {
	size = 2*h.total + int(h.counts[0])
	for short := int(h.counts[0]); order < 63; order++ {
		// One more adds a bit to the short codes, and takes one from those that stay long.
		next := int(h.counts[order+1])
		change := short - (h.n - short - next)
		if change >= 0 {
			break
		}
		size += change
		short += next
	}
	return order, size
}

// List writes signed numbers, whose count the reader knows: in a style, or each in
// the same number of bits if that is shorter. The list must not be empty.
func (w *Writer) List(list []uint64, style Style) {
	least, width, shift := spread(list)
	if width > 1 && !style.losesTo(width+shift) {
		start, before := w.Position(), w.Len()
		w.styled(list, style, shift)
		if w.Len()-before < int64(len(list))*int64(width)+int64(16+bits.Len64(Zigzag(least))) {
			return
		}
		w.Rewind(start)
	}
	w.Flag(false)
	w.signed(least)
	w.Number(uint64(width), 2)
	if width == 0 {
		return
	}
	w.Number(uint64(shift), 0)
	w.fixed(list, least, width, shift)
}

// fixed writes the distances from the least number, each in so many bits.
func (w *Writer) fixed(list []uint64, least uint64, width, shift uint) {
	if width > atOnce {
		for _, v := range list {
			w.Bits((v-least)>>shift, width)
		}
		return
	}
	w.reserve(8 * len(list))
	buf, size, last, used := w.buf, w.size, w.last, w.used
	for _, v := range list {
		last |= (v - least) >> (shift & 63) << (used & 7)
		binary.LittleEndian.PutUint64(buf[size:], last)
		used += width
		size += int(used / 8)
		last >>= used & 56
		used %= 8
	}
	w.size, w.last, w.used = size, last, used
}

// spread returns the least number of a list, and how many bits the distances from
// it need once their common low zeros, as many as shift, are dropped.
func spread(list []uint64) (least uint64, width, shift uint) {
	first, differing := list[0], uint64(0)
	for _, v := range list {
		differing |= v ^ first
	}
	if differing == 0 {
		return first, 0, 0
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, v := range list {
		low, high = min(low, int64(v)), max(high, int64(v))
	}
	shift = uint(bits.TrailingZeros64(differing))
	return uint64(low), uint(bits.Len64(uint64(high-low) >> shift)), shift
}

// signed writes a number that is often 0 and may be of any size.
func (w *Writer) signed(v uint64) {
	z := Zigzag(v)
	length := uint(bits.Len64(z))
	w.Number(uint64(length), 0)
	if length > 1 {
		w.Bits(z&^(1<<(length-1)), length-1)
	}
}

func (r *Reader) signed() uint64 {
	length := r.small(0, 64)
	if length == 0 {
		return 0
	}
	return Unzigzag(1<<(length-1) | r.Bits(length-1))
}

// small reads a number of at most limit.
func (r *Reader) small(k uint, limit uint64) uint {
	v := r.Number(k)
	if v > limit {
		r.Fail()
		return 0
	}
	return uint(v)
}

func (w *Writer) styled(list []uint64, style Style, shift uint) {
	shift &= 63
	low := uint64(1)<<shift - 1
	centre := style.centre&^low | list[0]&low
	k := (style.order - min(style.order, shift)) & 63
	w.Flag(true)
	w.signed(centre)
	w.Number(uint64(k), 2)
	w.Number(uint64(shift), 0)
	for len(list) > 0 {
		list = list[w.shortCodes(list, centre, k, shift):]
		if len(list) > 0 {
			w.Number(Zigzag(uint64(int64(list[0]-centre)>>shift)), k)
			list = list[1:]
		}
	}
}

// shortLength is bits.Len64, by a table where it can: without LZCNT, some processors are slow at it.
func shortLength(v uint64) uint {
	if v < uint64(len(byteLengths)) {
		return uint(byteLengths[v])
	}
	return uint(bits.Len64(v))
}

var byteLengths = func() (table [256]uint8) {
	for v := range table {
		table[v] = uint8(bits.Len(uint(v)))
	}
	return table
}()

// shortCodes writes numbers until the code of one is longer than a store holds,
// and returns how many it wrote.
func (w *Writer) shortCodes(list []uint64, centre uint64, k, shift uint) (n int) {
	w.reserve(8 * len(list))
	buf, size, last, used := w.buf, w.size, w.last, w.used
	for ; n < len(list); n++ {
		z := Zigzag(uint64(int64(list[n]-centre) >> (shift & 63)))
		zeros := shortLength(z >> (k & 63))
		width := k + max(zeros, 1) - 1
		length := zeros + 1 + width
		if length > atOnce {
			break
		}
		last |= (z&^(1<<(width&63))<<1 | 1) << ((zeros + used) & 63)
		binary.LittleEndian.PutUint64(buf[size:], last)
		used += length
		size += int(used / 8)
		last >>= used & 56
		used %= 8
	}
	w.size, w.last, w.used = size, last, used
	return n
}

// List fills a list with what [Writer.List] wrote.
func (r *Reader) List(list []uint64) {
	styled, origin := r.Flag(), r.signed()
	if styled {
		k, shift := r.small(2, 63), r.small(0, 63)
		for len(list) > 0 && !r.Failed() {
			list = list[r.shortCodes(list, origin, k, shift):]
			if len(list) > 0 {
				list[0] = origin + Unzigzag(r.Number(k))<<shift
				list = list[1:]
			}
		}
		return
	}
	width := r.small(2, 64)
	if width == 0 {
		for i := range list {
			list[i] = origin
		}
		return
	}
	shift := r.small(0, 63)
	data, at, mask := r.data, r.at, uint64(1)<<width-1
	for ; len(list) > 0 && width <= atOnce && at/8+8 <= uint64(len(data)); list = list[1:] {
		list[0] = origin + binary.LittleEndian.Uint64(data[at/8:])>>(at%8)&mask<<(shift&63)
		at += uint64(width)
	}
	r.at = at
	for i := range list {
		list[i] = origin + r.Bits(width)<<shift
	}
}

// shortCodes reads numbers until the code of one is longer than a load holds, or
// is near the end, and returns how many it read. It takes all that it can from each load.
func (r *Reader) shortCodes(list []uint64, centre uint64, k, shift uint) (n int) {
	data, at := r.data, r.at
	var window uint64
	var held uint
	for ; n < len(list); n++ {
		zeros := uint(bits.TrailingZeros64(window))
		length := max(2*zeros, 1) + k
		if length > held {
			if at/8+8 > uint64(len(data)) {
				break
			}
			window, held = binary.LittleEndian.Uint64(data[at/8:])>>(at%8), atOnce
			zeros = uint(bits.TrailingZeros64(window))
			length = max(2*zeros, 1) + k
			if length > held {
				break
			}
		}
		list[n] = centre + Unzigzag(valueOf(window, zeros, length))<<(shift&63)
		window >>= length & 63
		held -= length
		at += uint64(length)
	}
	r.at = at
	return n
}
