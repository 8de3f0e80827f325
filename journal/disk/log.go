package disk

// A log is a sequence of CBOR arrays, one for each entry; docs/journal.cddl has the
// grammar. An entry is begun only once the one before it has been synced. So a bad entry
// is a write that was broken off if no other was begun after it, and is damage otherwise.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/snapshot"
)

const (
	// headStart is an array of five, and the first byte of a 64-bit integer.
	headStart = "\x85\x1b"
	// A head is an offset, a size, their checksum, and the length of a byte string.
	headSize = 1 + 9 + 9 + wire.ChecksumSize + 9
	tailSize = wire.ChecksumSize
)

func appendHead(buf []byte, offset int64, size int) []byte {
	start := len(buf)
	buf = binary.BigEndian.AppendUint64(append(buf, headStart...), uint64(offset))
	buf = binary.BigEndian.AppendUint64(append(buf, 0x1b), uint64(size))
	return binary.BigEndian.AppendUint64(append(wire.Seal(buf, start), 0x5b), uint64(size))
}

func tail(entry []byte) []byte { return wire.AppendChecksum(nil, wire.Checksum(0, entry)) }

// parseHead returns the size of the entry, if data starts with a head made for that offset.
func parseHead(data []byte, offset int64) (size int, ok bool) {
	if len(data) < headSize {
		return 0, false
	}
	claimed := binary.BigEndian.Uint64(data[headSize-8:])
	if claimed > math.MaxInt-headSize-tailSize {
		return 0, false
	}
	var want [headSize]byte
	return int(claimed), bytes.Equal(data[:headSize], appendHead(want[:0], offset, int(claimed)))
}

// readLog visits the whole entries of a file, until visit returns false.
func readLog(path string, visit func(entry []byte) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var data []byte
	read := func(offset int64, size int) error {
		data = slices.Grow(data[:0], size)[:size]
		_, err := file.ReadAt(data, offset)
		return err
	}
	for offset, end := int64(0), info.Size(); offset < end; {
		if err := read(offset, int(min(headSize, end-offset))); err != nil {
			return err
		}
		size, ok := parseHead(data, offset)
		if !ok {
			return judge(file, offset, offset+1)
		}
		if int64(size) > end-offset-headSize-tailSize {
			return torn(file, offset)
		}
		if err := read(offset+headSize, size+tailSize); err != nil {
			return err
		}
		next := offset + int64(headSize+size+tailSize)
		entry, ok := wire.Unseal(data)
		if !ok {
			return judge(file, offset, next)
		}
		if !visit(entry) {
			break
		}
		offset = next
	}
	return nil
}

func torn(file *os.File, offset int64) error {
	return fmt.Errorf("%s, at byte %d: %w", file.Name(), offset, snapshot.ErrTorn)
}

// judge returns the error for the bad entry at an offset. It looks for a later head
// from the first place where one could be.
func judge(file *os.File, offset, from int64) error {
	const step = 1 << 20
	window := make([]byte, step+headSize)
	for ; ; from += step {
		n, err := file.ReadAt(window, from)
		if err != nil && err != io.EOF {
			return err
		}
		if holdsHead(window[:n], from) {
			return fmt.Errorf("%s: %w: the entry at byte %d has changed since it was written", file.Name(), snapshot.ErrCorrupt, offset)
		}
		if n < len(window) {
			return torn(file, offset)
		}
	}
}

// holdsHead reports whether data, which lies at that offset, has a head in its own place.
func holdsHead(data []byte, offset int64) bool {
	for at := 0; ; at++ {
		found := bytes.Index(data[at:], []byte(headStart))
		if found < 0 {
			return false
		}
		at += found
		if _, ok := parseHead(data[at:], offset+int64(at)); ok {
			return true
		}
	}
}
