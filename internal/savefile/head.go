package savefile

import (
	"fmt"
	"io"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/internal/cbormode"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// HeaderName is the name in the [Type] of a header.
const HeaderName = "header"

// head is what comes before the body, under a checksum of its own.
type head struct {
	format       uint64  // of the frame around the head
	Size         uint64  `cbor:"size"`         // of the body as it is stored
	Decompressed uint64  `cbor:"decompressed"` // 0 if the body is not compressed
	Header       *header `cbor:"header"`
}

// header is [File.Header] as the head has it.
type header struct {
	Name    string          `cbor:"name"`
	Version uint64          `cbor:"version"`
	Shape   *codec.Shape    `cbor:"shape"`
	Value   cbor.RawMessage `cbor:"value"`
}

func (h *header) value() *Value {
	if h == nil {
		return nil
	}
	return &Value{&Type{h.Name, h.Version, h.Shape}, h.Value}
}

// ReadHeader returns the game's header, or nil, and reads nothing after it.
func ReadHeader(r io.Reader) (*Value, error) {
	h, _, err := readHead(r)
	return h.Header.value(), err
}

// readHead also returns how many bytes it read.
func readHead(r io.Reader) (head, int, error) {
	in := wire.Stream{In: r}
	in.Take(uint64(len(magic)))
	if !strings.HasPrefix(magic, string(in.Data)) {
		return head{}, 0, fmt.Errorf("%w: this is not an Orrery snapshot", ErrCorrupt)
	}
	first, version := in.Head()
	second, length := in.Head()
	if length > maxHead {
		return head{}, 0, fmt.Errorf("%w: the head claims %d bytes", ErrCorrupt, length)
	}
	start := len(in.Data)
	in.Take(length + wire.ChecksumSize)
	if in.Err != nil {
		return head{}, 0, in.Err
	}
	front, ok := wire.Unseal(in.Data)
	switch {
	case !ok || version == 0 || first != wire.Uint || second != wire.Bytes:
		return head{}, 0, errChecksum
	case version > Version:
		return head{}, 0, fmt.Errorf("%w: the file has format %d, and this program reads up to %d", ErrNewer, version, Version)
	}
	h := head{format: version}
	err := cbormode.Unmarshal(front[start:], &h)
	if err == nil && h.Header != nil && (h.Header.Shape == nil || h.Header.Value == nil) {
		err = fmt.Errorf("%w: the header lacks its shape or its value", ErrCorrupt)
	}
	return h, len(in.Data), err
}
