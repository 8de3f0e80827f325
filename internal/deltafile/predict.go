package deltafile

import "github.com/orrery/orrery/internal/baseline"

// Baseline names the captures that the values of some rows are differences from.
type Baseline struct {
	Base  uint64 // 0 if they have none
	Prior uint64 // an earlier one, which shows how they were moving; or 0
}

// Part is some rows of a section that lie in one page and have one baseline.
type Part struct {
	Page  uint32
	Slots uint64
	Baseline
}

// A predictor says what the numbers of a list are differences from.
type predictor uint8

const (
	fromZero     predictor = iota
	fromLastRow            // the number before, in the list
	fromBaseline           // the row's number at Base
	fromMotion             // that, moved on as it moved from Prior to Base
)

// clock turns baselines into points of a history, for a delta that ends at a capture.
type clock struct {
	history *baseline.History
	to      uint64

	last        Baseline
	base, prior baseline.Point
	pace        uint64 // the time since Base over that from Prior to Base, times 65,536
}

func (c *clock) set(b Baseline) {
	if b == c.last || b.Base == 0 {
		return
	}
	c.last, c.base = b, c.history.At(b.Base)
	if b.Prior != 0 {
		c.prior = c.history.At(b.Prior)
		c.pace = (c.to - b.Base) << 16 / (b.Base - b.Prior)
	}
}

// extrapolate replaces each prior number with base + (base-prior)*pace/65,536,
// rounded half up.
func extrapolate(prior, base []uint32, pace uint64) {
	base = base[:len(prior)]
	if pace == 1<<16 {
		for i, p := range prior {
			prior[i] = 2*base[i] - p
		}
		return
	}
	for i, p := range prior {
		prior[i] = base[i] + uint32((uint64(int32(base[i]-p))*pace+0x8000)>>16)
	}
}

// extrapolateWide is extrapolate for numbers of two words.
func extrapolateWide(prior, base []uint32, pace uint64) {
	for at := 0; at < len(prior); at += 2 {
		b := loadWide(base, at)
		moved := b - loadWide(prior, at)
		storeWide(prior, at, b+uint64(int64(moved)>>16)*pace+(moved&0xffff*pace+0x8000)>>16)
	}
}

// column is one number in each row of a slab.
type column struct {
	now           []uint32
	first, stride int
	wide          bool
}

// subtract fills a list with how far the numbers of some rows are from their
// predictions, and returns the check with those numbers added.
func (c column) subtract(list []uint64, rows []uint16, predicted []uint32, sum check) check {
	now := c.now[c.first:]
	list, predicted = list[:len(rows)], predicted[c.first:][:len(now)]
	if c.wide {
		for i, row := range rows {
			v := loadWide(now, int(row)*c.stride)
			list[i], sum = v-loadWide(predicted, int(row)*c.stride), sum.with(v)
		}
		return sum
	}
	return subtractWords(list, rows, now, predicted, c.stride, sum)
}

// subtractWords is a function of its own so that its loop keeps to registers.
//
//go:noinline
func subtractWords(list []uint64, rows []uint16, now, predicted []uint32, stride int, sum check) check {
	list, predicted = list[:len(rows)], predicted[:len(now)]
	for i, row := range rows {
		at := int(row) * stride
		v := now[at]
		list[i], sum = uint64(int32(v-predicted[at])), sum.with(uint64(v))
	}
	return sum
}

// add is the inverse of subtract: it sets the numbers of the rows.
func (c column) add(list []uint64, rows []uint16, predicted []uint32, sum check) check {
	now := c.now[c.first:]
	list, predicted = list[:len(rows)], predicted[c.first:][:len(now)]
	if c.wide {
		for i, row := range rows {
			v := list[i] + loadWide(predicted, int(row)*c.stride)
			storeWide(now, int(row)*c.stride, v)
			sum = sum.with(v)
		}
		return sum
	}
	return addWords(list, rows, now, predicted, c.stride, sum)
}

//go:noinline
func addWords(list []uint64, rows []uint16, now, predicted []uint32, stride int, sum check) check {
	list, predicted = list[:len(rows)], predicted[:len(now)]
	for i, row := range rows {
		at := int(row) * stride
		v := uint32(list[i]) + predicted[at]
		now[at], sum = v, sum.with(uint64(v))
	}
	return sum
}

// check sums up what a delta gives as differences, so that a reader notices a wrong baseline.
type check struct{ sum, sums uint64 }

func (c check) with(v uint64) check { return check{c.sum + v, c.sums + c.sum + v} }

func (c check) value() uint32 { return uint32(c.sums) + uint32(c.sums>>32) }
