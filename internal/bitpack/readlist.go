package bitpack

import (
	"encoding/binary"
	"math/bits"
)

// List fills a list with what [Writer.List] wrote.
func (r *Reader) List(list []uint64) {
	if !r.Flag() {
		r.dense(list)
		return
	}
	centre := r.signed()
	positions, others := *r, 0
	for run := range r.runs(uint32(len(list))) {
		others += int(run.End - run.Start)
	}
	// The others are read into the end of the list, and each moves forward to its place.
	waiting := list[len(list)-others:]
	if others > 0 {
		r.dense(waiting)
	}
	end := uint32(0)
	for run := range positions.runs(uint32(len(list))) {
		fill(list[end:run.Start], centre)
		waiting = waiting[copy(list[run.Start:run.End], waiting):]
		end = run.End
	}
	fill(list[end:], centre)
}

func fill(list []uint64, v uint64) {
	if v == 0 {
		clear(list)
		return
	}
	for i := range list {
		list[i] = v
	}
}

func (r *Reader) dense(list []uint64) {
	styled, origin := r.Flag(), r.signed()
	if styled {
		k, shift := r.small(2, 63), r.small(0, 63)
		for len(list) > 0 && !r.Failed() {
			if k < tableOrders && shift == 0 {
				list = list[r.tableCodes(list, origin, &valueTables[k]):]
			} else {
				list = list[r.shortCodes(list, origin, k, shift):]
			}
			if len(list) > 0 {
				list[0] = origin + Unzigzag(r.Number(k))<<shift
				list = list[1:]
			}
		}
		return
	}
	width := r.small(2, 64)
	if width == 0 {
		fill(list, origin)
		return
	}
	shift := r.small(0, 63)
	for perLoad := int(atOnce / width); perLoad > 1 && len(list) >= perLoad; list = list[perLoad:] {
		split(list[:perLoad], r.peek(), origin, width, shift)
		r.at += uint64(perLoad) * uint64(width)
	}
	for i := range list {
		list[i] = origin + r.Bits(width)<<shift
	}
}

// split is the inverse of joined.
func split(few []uint64, all, least uint64, width, shift uint) {
	mask := uint64(1)<<(width&63) - 1
	for i := range few {
		few[i] = least + all&mask<<(shift&63)
		all >>= width & 63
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
