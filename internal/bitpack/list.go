package bitpack

import (
	"encoding/binary"
	"math/bits"
)

// Zigzag numbers the signed integers 0, -1, 1, -2 and so on.
func Zigzag(v uint64) uint64 { return v<<1 ^ uint64(int64(v)>>63) }

// Unzigzag is the inverse of [Zigzag].
func Unzigzag(z uint64) uint64 { return z>>1 ^ -(z & 1) }

// List writes signed numbers, whose count the reader knows: in a style, or each in
// the same number of bits if that is shorter. The list must not be empty.
func (w *Writer) List(list []uint64, style Style) {
	if !style.sparse {
		w.Flag(false)
		w.dense(list, style)
		return
	}
	runs, others := w.runs[:0], w.others[:0]
	for i := indexOfOther(list, 0, style.centre); i < len(list); i = indexOfOther(list, i+1, style.centre) {
		runs, others = runs.With(uint32(i), 1), append(others, list[i])
	}
	w.runs, w.others = runs, others
	if 4*len(others) > len(list) { // the sample misled
		w.Flag(false)
		w.dense(list, styleAround(list, style.centre))
		return
	}
	start, before := w.Position(), w.Len()
	w.Flag(true)
	w.signed(style.centre)
	w.Runs(runs)
	if len(others) == 0 {
		return
	}
	w.dense(others, styleAround(others, style.centre))
	if size := w.Len() - before; size > int64(len(list)) {
		if _, width, _ := spread(list); size > int64(len(list))*int64(width) {
			w.Rewind(start)
			w.Flag(false)
			w.dense(list, styleAround(list, style.centre))
		}
	}
}

// indexOfOther returns the first place from i on that does not hold v, or the end.
func indexOfOther(list []uint64, i int, v uint64) int {
	for ; i+4 <= len(list); i += 4 {
		four := (*[4]uint64)(list[i : i+4])
		if (four[0]^v)|(four[1]^v)|(four[2]^v)|(four[3]^v) != 0 {
			break
		}
	}
	for i < len(list) && list[i] == v {
		i++
	}
	return i
}

// dense writes every number of a list.
func (w *Writer) dense(list []uint64, style Style) {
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
	for perStore := int(atOnce / width); perStore > 1 && len(list) >= perStore; list = list[perStore:] {
		w.Bits(joined(list[:perStore], least, width, shift), uint(perStore)*width)
	}
	for _, v := range list {
		w.Bits((v-least)>>shift, width)
	}
}

// joined returns the distances of a few numbers from the least, side by side.
func joined(few []uint64, least uint64, width, shift uint) (all uint64) {
	for i := len(few) - 1; i >= 0; i-- {
		all = all<<(width&63) | (few[i]-least)>>(shift&63)
	}
	return all
}

// spread returns the least number of a list, and how many bits the distances from
// it need once their common low zeros, as many as shift, are dropped.
func spread(list []uint64) (least uint64, width, shift uint) {
	first, differing := list[0], uint64(0)
	low, high := int64(first), int64(first)
	for _, v := range list {
		differing |= v ^ first
		low, high = min(low, int64(v)), max(high, int64(v))
	}
	if differing == 0 {
		return first, 0, 0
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
		next := list
		if k < tableOrders && shift == 0 {
			list = list[w.tableCodes(list, centre, &codeTables[k]):]
			next = list[:min(len(list), atATime)]
		}
		n := w.shortCodes(next, centre, k, shift)
		list = list[n:]
		if n < len(next) {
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
		code, length := codeOf(Zigzag(uint64(int64(list[n]-centre)>>(shift&63))), k)
		if length > atOnce {
			break
		}
		last |= code << (used & 63)
		binary.LittleEndian.PutUint64(buf[size:size+8], last)
		used += length
		size += int(used / 8)
		last >>= used & 56
		used %= 8
	}
	w.size, w.last, w.used = size, last, used
	return n
}

// codeOf returns the code of order k for a number, unless its length is over 64.
func codeOf(v uint64, k uint) (code uint64, length uint) {
	zeros := shortLength(v >> (k & 63))
	width := k + max(zeros, 1) - 1
	return (v&^(1<<(width&63))<<1 | 1) << (zeros & 63), zeros + 1 + width
}
