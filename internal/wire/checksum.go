package wire

import (
	"encoding/binary"
	"hash/crc32"
)

// ChecksumSize is the length of the item that [AppendChecksum] appends.
const ChecksumSize = 5

const checksumHead = byte(Bytes)<<5 | 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum extends the CRC-32C sum, which starts at zero, with data.
func Checksum(sum uint32, data []byte) uint32 { return crc32.Update(sum, castagnoli, data) }

// AppendChecksum appends sum as a byte string of four bytes, big-endian.
func AppendChecksum(buf []byte, sum uint32) []byte {
	return binary.BigEndian.AppendUint32(append(buf, checksumHead), sum)
}

// Seal appends the checksum of buf[from:].
func Seal(buf []byte, from int) []byte { return AppendChecksum(buf, Checksum(0, buf[from:])) }

// Unseal returns data without the checksum that [Seal] put at its end, and
// whether that checksum is right.
func Unseal(data []byte) (body []byte, ok bool) {
	end := len(data) - ChecksumSize
	if end < 0 || data[end] != checksumHead {
		return nil, false
	}
	return data[:end], binary.BigEndian.Uint32(data[end+1:]) == Checksum(0, data[:end])
}
