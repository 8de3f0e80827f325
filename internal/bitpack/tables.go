package bitpack

// Most numbers of a list are small, and their codes are looked up.

import "encoding/binary"

const (
	tableOrders = 8  // the codes of lower orders have tables
	atATime     = 3  // how many codes are written with one store; none of a table has over 16 bits
	lookupBits  = 11 // the longest code that is read by a table
)

// codeTable has for each number from -128 to 127 its code, and in the low byte the length of that.
type codeTable [256]uint32

// valueTable has for the bits that start with a code its number, and in the low 4
// bits its length. It has 0 if the code is longer than lookupBits.
type valueTable [1 << lookupBits]int16

var codeTables, valueTables = func() (codes [tableOrders]codeTable, values [tableOrders]valueTable) {
	for k := range uint(tableOrders) {
		for i := range codes[k] {
			code, length := codeOf(Zigzag(uint64(i-128)), k)
			codes[k][i] = uint32(code)<<8 | uint32(length)
		}
		for z := uint64(0); ; z++ {
			code, length := codeOf(z, k)
			if length > lookupBits {
				break
			}
			for ; code < 1<<lookupBits; code += 1 << length {
				values[k][code] = int16(Unzigzag(z))<<4 | int16(length)
			}
		}
	}
	return codes, values
}()

// tableCodes writes numbers, atATime at once, while the table has their distances
// from the centre. It returns how many it wrote.
func (w *Writer) tableCodes(list []uint64, centre uint64, table *codeTable) (n int) {
	w.reserve(2 * len(list))
	buf, size, last, used, least := w.buf, w.size, w.last, w.used, centre-128
	for ; n+atATime <= len(list); n += atATime {
		few := (*[atATime]uint64)(list[n : n+atATime])
		i, j, k := few[0]-least, few[1]-least, few[2]-least
		if i|j|k > 255 {
			break
		}
		a, b, c := uint64(table[uint8(i)]), uint64(table[uint8(j)]), uint64(table[uint8(k)])
		last |= (a>>8 | (b>>8|c>>8<<(b&63))<<(a&63)) << (used & 63)
		binary.LittleEndian.PutUint64(buf[size:size+8], last)
		used += uint(uint8(a + b + c))
		size += int(used / 8)
		last >>= used & 56
		used %= 8
	}
	w.size, w.last, w.used = size, last, used
	return n
}

// tableCodes reads numbers while the table has their codes, and the ends of the list
// and of the data are not near. It returns how many it read.
func (r *Reader) tableCodes(list []uint64, centre uint64, table *valueTable) (n int) {
	const perLoad, mask = 4, 1<<lookupBits - 1
	data, at := r.data, r.at
	for n+perLoad <= len(list) && at/8+8 <= uint64(len(data)) {
		window := binary.LittleEndian.Uint64(data[at/8:at/8+8]) >> (at % 8)
		// After a code that the table lacks, the window stays where it is.
		a := int64(table[window&mask])
		window >>= a & 15
		b := int64(table[window&mask])
		window >>= b & 15
		c := int64(table[window&mask])
		window >>= c & 15
		d := int64(table[window&mask])
		few := (*[perLoad]uint64)(list[n : n+perLoad])
		few[0], few[1], few[2], few[3] = centre+uint64(a>>4), centre+uint64(b>>4), centre+uint64(c>>4), centre+uint64(d>>4)
		at += uint64(a&15 + b&15 + c&15 + d&15)
		if d == 0 {
			n += int(min(a&15, 1) + min(b&15, 1) + min(c&15, 1))
			break
		}
		n += perLoad
	}
	r.at = at
	return n
}
