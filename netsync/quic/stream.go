package quic

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	quicgo "github.com/quic-go/quic-go"

	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/netsync"
)

const (
	protocolName = "orrery"
	// keepAlive holds a path through a NAT open while the game sends nothing.
	keepAlive = 10 * time.Second
	// never leaves it to netsync's own limits to say when a peer is silent. The library's
	// defaults are 5 s in the handshake and 30 s after it.
	never = 24 * time.Hour
	// smallMessage is the most that is allocated on the word of a length alone.
	smallMessage = 4 << 10
)

func withProtocol(config *tls.Config) *tls.Config {
	if config = config.Clone(); config == nil {
		config = &tls.Config{}
	}
	config.NextProtos = []string{protocolName}
	if choose := config.GetConfigForClient; choose != nil {
		config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			chosen, err := choose(hello)
			if chosen == nil || err != nil {
				return nil, err
			}
			return withProtocol(chosen), nil
		}
	}
	return config
}

// ordered is the stream on which each message follows its length.
type ordered struct {
	stream *quicgo.Stream
	reader *bufio.Reader
}

func newOrdered(stream *quicgo.Stream) *ordered {
	stream.SetPriority(0, false) // ahead of states
	return &ordered{stream: stream, reader: bufio.NewReader(stream)}
}

func (o *ordered) send(msg []byte) error {
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(msg)), uint32(len(msg)))
	_, err := o.stream.Write(append(frame, msg...))
	return err
}

func (o *ordered) receive(limit int) ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(o.reader, head[:]); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(head[:]))
	if size > int64(limit) {
		return nil, errTooLong(limit)
	}
	if size <= smallMessage {
		msg := make([]byte, size)
		_, err := io.ReadFull(o.reader, msg)
		return msg, err
	}
	msg, err := io.ReadAll(io.LimitReader(o.reader, size))
	if err == nil && int64(len(msg)) < size {
		err = io.ErrUnexpectedEOF
	}
	return msg, err
}

// closeWithReason puts a bye into the close: its reason plus one is the error code.
func closeWithReason(session *quicgo.Conn, reason int, detail string) error {
	return session.CloseWithError(quicgo.ApplicationErrorCode(reason+1), detail)
}

// byeIn returns the bye that the other end closed with, or nil.
func byeIn(err error) []byte {
	const kindBye = 1
	closing, ok := errors.AsType[*quicgo.ApplicationError](err)
	if !ok || !closing.Remote || closing.ErrorCode == 0 {
		return nil
	}
	return wire.AppendText(wire.AppendUint([]byte{kindBye}, uint64(closing.ErrorCode-1)), closing.ErrorMessage)
}

func errTooLong(limit int) error {
	return fmt.Errorf("%w: a message of more than %d bytes", netsync.ErrLimit, limit)
}
