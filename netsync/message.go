package netsync

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

// A message is a sequence of CBOR items, the first of which is its kind.
// docs/protocol.md specifies them.
const (
	kindHello = iota
	kindBye
	kindWelcome
	kindState
	kindAck
	kindEvents

	// These are of protocol 2.
	kindPackedState
	kindUnreliable
	kindGap
	kindPing
	kindAsleep
)

const (
	oldestProtocol = 1
	newestProtocol = 2
	newestFormat   = 2       // of deltas
	maxMicros      = 1 << 52 // of any duration, so that sums of them do not overflow
)

// finish checks that a message was read to its end without an error.
func finish(r *wire.Reader) error {
	if err := r.End(); err != nil {
		return fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	return nil
}

func errUnexpected(kind uint64) error {
	return fmt.Errorf("%w: kind %d was not expected", ErrProtocol, kind)
}

func appendMicros(buf []byte, d time.Duration) []byte {
	return wire.AppendUint(buf, uint64(max(d.Microseconds(), 0)))
}

// readCount reads a whole number, also one that is spelled as a float, as JavaScript does with large ones.
func readCount(r *wire.Reader) uint64 {
	n, err := codec.ReadScalar(r, codec.Uint64)
	if err != nil {
		r.Fail(err)
	}
	return n
}

func readMicros(r *wire.Reader) time.Duration {
	micros := readCount(r)
	if micros > maxMicros {
		r.Failf("a time of %d microseconds", micros)
	}
	return time.Duration(micros) * time.Microsecond
}

// state is a delta, and what precedes it in its message.
type state struct {
	update    uint64        // which of the server's updates made it, counting from 1
	clock     time.Duration // when, since the server started
	roundTrip time.Duration
	partial   bool     // a budget has left out entities that events already sent may name
	behind    uint64   // updates since the last of which a budget has left out nothing; from protocol 2
	recalls   []recall // from protocol 2
	delta     []byte
}

// usualStateHead is the most that appendHead appends for a state with no recalls.
const usualStateHead = 3 + 4*9

func (s state) appendHead(buf []byte, kind, protocol uint64) []byte {
	buf = wire.AppendUint(wire.AppendUint(buf, kind), s.update)
	buf = wire.AppendBool(appendMicros(appendMicros(buf, s.clock), s.roundTrip), s.partial)
	if protocol > 1 {
		buf = wire.AppendArray(wire.AppendUint(buf, s.behind), 2*len(s.recalls))
		for _, r := range s.recalls {
			buf = wire.AppendUint(wire.AppendUint(buf, r.update), handle.Bits(r.entity))
		}
	}
	return buf
}

func readState(r *wire.Reader, protocol uint64) (state, error) {
	s := state{update: r.Uint(), clock: readMicros(r), roundTrip: readMicros(r), partial: r.Bool()}
	if protocol > 1 {
		s.behind = r.UintMax(s.update)
		items := r.Array()
		if items%2 != 0 || items > 2*maxRecalls {
			r.Failf("a list of recalls has %d items", items)
		}
		for ; items > 0 && r.Err() == nil; items -= 2 {
			s.recalls = append(s.recalls, recall{r.UintMax(s.update), handle.FromBits(r.Uint())})
		}
	}
	s.delta = r.Take(uint64(r.Len()))
	return s, finish(r)
}

// ack says that a state was applied.
type ack struct {
	update uint64
	held   time.Duration // between the state's arrival and this reply
}

func (a ack) encode() []byte {
	buf := wire.AppendUint(make([]byte, 0, 16), kindAck)
	return appendMicros(wire.AppendUint(buf, a.update), a.held)
}

func readAck(r *wire.Reader) (ack, error) {
	a := ack{update: readCount(r), held: readMicros(r)}
	return a, finish(r)
}

// maxEventsHead is the most that precedes the events of a batch.
const maxEventsHead = 10

// appendHead starts a message whose second item is an update: a batch of events, or a gap.
func appendHead(buf []byte, kind, update uint64) []byte {
	return wire.AppendUint(wire.AppendUint(buf, kind), update)
}
