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

// hello opens a connection.
type hello struct {
	credentials []byte
	schema      []byte
	events      []byte
	cursor      []byte
}

func (h hello) encode() []byte {
	return encodeItems(kindHello, protocolVersion, h.credentials, h.schema, h.events, h.cursor)
}

func readHello(data []byte) (h hello, err error) {
	var version uint64
	if data, err = decoding.UnmarshalFirst(data, &version); err != nil {
		return h, fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	if version != protocolVersion {
		return h, fmt.Errorf("%w: the server speaks %d, the client %d", ErrVersion, protocolVersion, version)
	}
	err = decodeItems(data, &h.credentials, &h.schema, &h.events, &h.cursor)
	return h, err
}

// welcome accepts a hello.
type welcome struct {
	client     ClientID
	maxMessage int
}

func (w welcome) encode() []byte { return encodeItems(kindWelcome, w.client, w.maxMessage) }

func readWelcome(data []byte) (w welcome, err error) {
	if err := decodeItems(data, &w.client, &w.maxMessage); err != nil {
		return w, err
	}
	if w.client == 0 || w.client == Everyone || w.maxMessage < 0 || w.maxMessage > math.MaxInt32 {
		return w, fmt.Errorf("%w: a welcome for client %d with a limit of %d bytes", ErrProtocol, w.client, w.maxMessage)
	}
	return w, nil
}

func encodeBye(code int, reason error) []byte {
	detail := strings.TrimPrefix(strings.TrimPrefix(reason.Error(), reasons[code].Error()), ": ")
	return encodeItems(kindBye, code, clipDetail(detail))
}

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
	bye := &byeError{reason: reasons[code]}
	if detail != "" {
		bye.detail = ": " + clipDetail(detail)
	}
	return bye
}

func clipDetail(detail string) string {
	return strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], "?")
}
