package deltafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/wire"
)

// ErrTorn means that a recording ends inside a record.
var ErrTorn = errors.New("the recording ends inside a record")

const recordHead = byte(wire.Array)<<5 | 7

// Record is one step of a recording.
type Record struct {
	Tick  uint64
	Phase string
	Delta []byte
	Allocation
}

// Append appends r with a checksum.
func (r Record) Append(buf []byte) []byte {
	start := len(buf)
	buf = wire.AppendString(wire.AppendUint(append(buf, recordHead), r.Tick), r.Phase)
	buf = wire.AppendUint(wire.AppendUint(wire.AppendBytes(buf, r.Delta), r.Issued), r.Kept)
	buf, freed := wire.AppendTyped(buf, wire.Uint64, len(r.Freed)/handleSize)
	copy(freed, r.Freed)
	return wire.Seal(buf, start)
}

// RecordReader reads the records that follow a snapshot. It reads no byte past
// the one that it returns, and its memory grows only with what arrives.
type RecordReader struct {
	In    io.Reader
	Limit int64 // on the bytes of a delta, a phase or the freed handles

	buf bytes.Buffer
	err error
}

// Next returns the next record, which is valid until the call after, or io.EOF at
// the end. Its first error sticks.
func (r *RecordReader) Next() (Record, error) {
	if r.err != nil {
		return Record{}, r.err
	}
	r.buf.Reset()
	if first := r.read(1); errors.Is(r.err, ErrTorn) {
		r.err = io.EOF
	} else if r.err == nil && first[0] != recordHead {
		r.err = fmt.Errorf("%w: this is no record", wire.ErrMalformed)
	}
	for _, isString := range [...]bool{false, true, true, false, false, false, true} { // freed has a tag and a string
		if n := r.head(); isString {
			r.read(n)
		}
	}
	if r.read(wire.ChecksumSize); r.err != nil {
		return Record{}, r.err
	}
	body, ok := wire.Unseal(r.buf.Bytes())
	if !ok {
		r.err = fmt.Errorf("%w: the checksum of a record is wrong", wire.ErrMalformed)
		return Record{}, r.err
	}
	in := wire.NewReader(body[1:])
	record := Record{in.Uint(), string(in.StringBytes()), in.Bytes(), Allocation{in.Uint(), in.Uint(), in.Typed(wire.Uint64)}}
	r.err = in.End()
	return record, r.err
}

// read returns n more bytes, fewer if it fails, and nil if r had failed before.
func (r *RecordReader) read(n uint64) []byte {
	if r.err == nil && n > uint64(max(r.Limit, 8)) {
		r.err = fmt.Errorf("%w: a record claims %d bytes, and Limits.Bytes is %d", ErrTooMany, n, r.Limit)
	}
	if r.err != nil {
		return nil
	}
	start := r.buf.Len()
	if _, r.err = io.CopyN(&r.buf, r.In, int64(n)); errors.Is(r.err, io.EOF) {
		r.err = ErrTorn
	}
	return r.buf.Bytes()[start:]
}

// head reads the head of an item and returns its argument.
func (r *RecordReader) head() uint64 {
	start := r.buf.Len()
	if first := r.read(1); r.err == nil && first[0]&31 >= 24 && first[0]&31 <= 27 {
		r.read(1 << (first[0]&31 - 24))
	}
	if r.err != nil {
		return 0
	}
	in := wire.NewReader(r.buf.Bytes()[start:])
	_, n := in.Head()
	r.err = in.Err()
	return n
}
