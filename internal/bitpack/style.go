package bitpack

import "math/bits"

// samples is about how many numbers of a list decide how it is written.
const samples = 32

// Style is how to write a list: as distances from a centre, in the code of an order.
type Style struct {
	centre uint64
	order  uint
	sparse bool // nearly all numbers are the centre
	Bits   int  // about how many the sample takes so
	count  int  // of the sample
}

// losesTo reports whether the style is clearly longer than so many bits for each
// number, so that it need not be tried.
func (s Style) losesTo(width uint) bool { return 8*s.Bits > (8*int(width)+2)*s.count }

// Stride returns the distance between the numbers that make a sample of n.
func Stride(n int) int { return n/samples | 1 }

// StyleFor returns a good style for a list, given a sample of it that is not empty.
func StyleFor(sample []uint64) Style {
	centre := roughMedian(sample)
	if style, ok := sparseAround(sample, centre); ok {
		return style
	}
	best := styleAround(sample, 0)
	if centre != 0 {
		centred := styleAround(sample, centre)
		centred.Bits += bits.Len64(Zigzag(centre)) / 2 // the list pays for it once
		if centred.Bits < best.Bits {
			return centred
		}
	}
	return best
}

// sparseAround returns the style for a sample with few numbers that are not the centre, if it is one.
func sparseAround(sample []uint64, centre uint64) (Style, bool) {
	const positionBits = 6
	others, size := 0, bits.Len64(Zigzag(centre))/2
	for _, v := range sample {
		if v == centre {
			continue
		}
		others++
		size += positionBits + bits.Len64(Zigzag(v-centre))
		if 6*others > len(sample) {
			return Style{}, false
		}
	}
	return Style{centre: centre, sparse: true, Bits: size, count: len(sample)}, true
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
	return Style{centre: centre, order: order, Bits: size, count: len(sample)}
}

// histogram counts numbers by their length in bits, which decides that of their code.
type histogram struct {
	counts   [65]int32
	n, total int
}

func (h *histogram) add(v uint64) {
	length := int(shortLength(v))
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
