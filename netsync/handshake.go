package netsync

import (
	"fmt"
	"math"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

// The messages in this file are sent once a connection. Those of every tick are in message.go.

const maxDetail = 1024 // bytes of text in a bye

var (
	encoding = must(cbor.EncOptions{NilContainers: cbor.NilContainerAsEmpty}.EncMode())
	decoding = must(cbor.DecOptions{
		MaxNestedLevels:    2048, // for the deepest shape
		UTF8:               cbor.UTF8DecodeInvalid,
		ByteStringToString: cbor.ByteStringToStringAllowed,
	}.DecMode())
)

// must is for encoding the library's own types, which cannot fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic("netsync: " + err.Error())
	}
	return value
}

// encodeItems returns a CBOR sequence.
func encodeItems(items ...any) (msg []byte) {
	for _, item := range items {
		msg = append(msg, must(encoding.Marshal(item))...)
	}
	return msg
}

// decodeItems reads a CBOR sequence that has one item for each pointer.
func decodeItems(data []byte, pointers ...any) (err error) {
	for _, pointer := range pointers {
		if data, err = decoding.UnmarshalFirst(data, pointer); err != nil {
			return fmt.Errorf("%w: %w", ErrProtocol, err)
		}
	}
	if len(data) > 0 {
		return fmt.Errorf("%w: %d bytes follow the end", ErrProtocol, len(data))
	}
	return nil
}

// hello opens a connection. Protocol 2 sends it as a map, in which any key may be missing.
type hello struct {
	protocol    uint64
	Credentials []byte `cbor:"credentials,omitempty"`
	Schema      []byte `cbor:"schema,omitempty"` // without one, the client takes the server's, and its events
	Events      []byte `cbor:"events,omitempty"`
	Cursor      []byte `cbor:"cursor,omitempty"`
	Format      uint64 `cbor:"format,omitempty"` // the latest of deltas that the client reads
	Compression string `cbor:"compression,omitempty"`
	Compact     bool   `cbor:"compact,omitempty"` // it reads events in that spelling
}

func (h hello) encode() []byte {
	if h.protocol == 1 {
		return encodeItems(kindHello, h.protocol, h.Credentials, h.Schema, h.Events, h.Cursor)
	}
	return encodeItems(kindHello, h.protocol, h)
}

func readHello(data []byte) (h hello, err error) {
	if data, err = decoding.UnmarshalFirst(data, &h.protocol); err != nil {
		return h, fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	switch h.protocol {
	case 1:
		err = decodeItems(data, &h.Credentials, &h.Schema, &h.Events, &h.Cursor)
	case 2:
		err = decodeItems(data, &h)
	default:
		err = fmt.Errorf("%w: the server speaks %d to %d, the client %d", ErrVersion, oldestProtocol, newestProtocol, h.protocol)
	}
	return h, err
}

// asksForSchema reports whether the client has no types of its own to compare.
func (h hello) asksForSchema() bool { return h.protocol > 1 && len(h.Schema) == 0 }

// welcome accepts a hello. Protocol 2 adds a map.
type welcome struct {
	client     ClientID
	maxMessage int
	Schema     []byte `cbor:"schema,omitempty"` // if the hello asked
	Events     []byte `cbor:"events,omitempty"`
}

func (w *welcome) items(protocol uint64) []any {
	if protocol == 1 {
		return []any{&w.client, &w.maxMessage}
	}
	return []any{&w.client, &w.maxMessage, w}
}

func (w *welcome) encode(protocol uint64) []byte {
	return append(encodeItems(kindWelcome), encodeItems(w.items(protocol)...)...)
}

func readWelcome(data []byte, protocol uint64) (w welcome, err error) {
	if err := decodeItems(data, w.items(protocol)...); err != nil {
		return w, err
	}
	if w.client == 0 || w.client == Everyone || w.maxMessage < 0 || w.maxMessage > math.MaxInt32 {
		return w, fmt.Errorf("%w: a welcome for client %d with a limit of %d bytes", ErrProtocol, w.client, w.maxMessage)
	}
	return w, nil
}

// bye ends a connection.
type bye struct {
	code   int // of the reason
	detail string
}

func newBye(code int, reason error) *bye {
	detail := strings.TrimPrefix(strings.TrimPrefix(reason.Error(), reasons[code].Error()), ": ")
	return &bye{code, clipDetail(detail)}
}

func (b *bye) encode() []byte { return encodeItems(kindBye, b.code, b.detail) }

// readBye returns the other end's reason, or why it cannot be read.
func readBye(data []byte) error {
	var code uint64
	var detail string
	if err := decodeItems(data, &code, &detail); err != nil {
		return err
	}
	if code >= uint64(len(reasons)) {
		return fmt.Errorf("%w: a bye with the reason %d", ErrProtocol, code)
	}
	theirs := &byeError{reason: reasons[code]}
	if detail != "" {
		theirs.detail = ": " + clipDetail(detail)
	}
	return theirs
}

func clipDetail(detail string) string {
	return strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], "?")
}
