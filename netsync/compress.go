package netsync

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/orrery/orrery/internal/wire"
)

const (
	// compression names raw DEFLATE (RFC 1951) in a hello.
	compression = "deflate"
	// A whole state is worth a try from minWholeToPack bytes on, and any other from minToPack.
	minWholeToPack = 1 << 10
	minToPack      = 64 << 10
)

var compressors = sync.Pool{New: func() any { return must(flate.NewWriter(nil, flate.BestSpeed)) }}

// compress returns a delta's size and then its compressed bytes, or nil if that saves less than a tenth.
func compress(delta []byte) []byte {
	packed := bytes.NewBuffer(wire.AppendUint(nil, uint64(len(delta))))
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	defer w.Reset(nil)
	w.Reset(packed)
	must(w.Write(delta))
	if w.Close() != nil || packed.Len() > len(delta)-len(delta)/10 {
		return nil
	}
	return packed.Bytes()
}

// decompress reads what compress wrote. Memory grows with what the data yields, not with what it claims.
func decompress(packed []byte, limit int) ([]byte, error) {
	r := wire.NewReader(packed)
	size := r.Uint()
	if size > uint64(limit) {
		return nil, fmt.Errorf("%w: a state of more than %d bytes", ErrLimit, limit)
	}
	rest := bytes.NewReader(r.Rest())
	delta, err := io.ReadAll(io.LimitReader(flate.NewReader(rest), int64(size)+1))
	if err == nil && (uint64(len(delta)) != size || rest.Len() > 0) {
		err = errors.New("it has not the size that it claims")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: a compressed state: %w", ErrProtocol, err)
	}
	return delta, nil
}
