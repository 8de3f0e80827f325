package deltafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/wire"
)

// ErrTorn means that a recording ends inside a record, or has only zeros from there on.
var ErrTorn = errors.New("the recording ends inside a record")

var errFrame = fmt.Errorf("%w: this is no record, or its checksum is wrong", wire.ErrMalformed)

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

// Recorder is the record of a snapshot.Recorder, for package schedule.
type Recorder struct {
	// RecordChanges is Record, except that in format 2 it writes nothing if nothing has
	// changed since the last record, not even the tick.
	RecordChanges func(phase string) error
}

// ChangesNothing reports whether a delta of format 2 has no more than its header.
func ChangesNothing(delta []byte) bool {
	const empty = "\x40\x40\x80\x80\x80\x80\x00" // two sets, four arrays and the check
	var m Message
	r, err := m.ParseHeader(delta)
	return err == nil && m.Packed && m.From > 0 && string(r.Rest()) == empty
}

// RecordReader reads the records that follow a snapshot. It reads no byte past
// the one that it returns, and its memory grows only with what arrives.
type RecordReader struct {
	In    io.Reader
	Limit int64 // on the bytes of a delta, a phase or the freed handles

	stream wire.Stream
}

// Next returns the next record, which is valid until the call after, or io.EOF at
// the end. Its first error sticks, but for that one: the input may yet grow.
func (r *RecordReader) Next() (Record, error) {
	s := &r.stream
	if s.Err != nil {
		return Record{}, s.Err
	}
	s.In, s.Data = r.In, s.Data[:0]
	record, err := r.read()
	switch truncated := errors.Is(s.Err, wire.ErrTruncated); {
	case truncated && len(s.Data) == 0:
		s.Err = nil
		return Record{}, io.EOF
	case truncated || errors.Is(err, errFrame) && r.endsInZeros():
		err = ErrTorn
	}
	s.Err = err
	return record, err
}

func (r *RecordReader) read() (Record, error) {
	s := &r.stream
	s.Take(1)
	if s.Err == nil && s.Data[0] != recordHead {
		return Record{}, errFrame
	}
	for _, isString := range [...]bool{false, true, true, false, false, false, true} { // freed has a tag and a string
		_, n := s.Head()
		if isString && n > uint64(max(r.Limit, 8)) {
			return Record{}, fmt.Errorf("%w: a record claims %d bytes, and Limits.Bytes is %d", ErrTooMany, n, r.Limit)
		}
		if isString {
			s.Take(n)
		}
	}
	s.Take(wire.ChecksumSize)
	if s.Err != nil {
		return Record{}, s.Err
	}
	body, ok := wire.Unseal(s.Data)
	if !ok {
		return Record{}, errFrame
	}
	in := wire.NewReader(body[1:])
	record := Record{in.Uint(), string(in.StringBytes()), in.Bytes(), Allocation{Issued: in.Uint(), Kept: in.Uint(), Freed: in.Typed(wire.Uint64)}}
	return record, in.End()
}

// endsInZeros reports whether the last byte read and all after it are zero. After
// a power cut, a file can have its new length without its new bytes.
func (r *RecordReader) endsInZeros() bool {
	block := make([]byte, 32<<10)
	rest := io.MultiReader(bytes.NewReader(r.stream.Data[len(r.stream.Data)-1:]), io.LimitReader(r.In, r.Limit))
	for {
		n, err := rest.Read(block)
		if len(bytes.TrimLeft(block[:n], "\x00")) > 0 {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
