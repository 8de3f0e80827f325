package zonelog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/snapshot"
)

const formatVersion = 1

// The kinds of record. Each is also the last token of its message's subject.
const (
	kindClaim    = "claim"    // a new owner
	kindBeat     = "beat"     // the owner lives, and has nothing to append
	kindRelease  = "release"  // the owner has stopped, so nobody need wait for its lease
	kindBegin    = "begin"    // a generation
	kindEntry    = "entry"    // a piece of an entry of the journal
	kindSnapshot = "snapshot" // a snapshot is whole in the object store
)

// record is one message of the stream, as docs/cluster.cddl describes it.
type record struct {
	Version  int    `cbor:"version"`
	Sequence uint64 `cbor:"sequence"` // in the stream
	Kind     string `cbor:"kind"`
	Owner    string `cbor:"owner"`

	Generation uint64 `cbor:"generation,omitempty"`
	Position   int    `cbor:"position,omitempty"` // of the entry in its generation
	Offset     int    `cbor:"offset,omitempty"`   // of Data in the entry
	More       bool   `cbor:"more,omitempty"`     // another piece follows
	Data       []byte `cbor:"data,omitempty"`

	Snapshot *object `cbor:"snapshot,omitempty"`
	Previous *object `cbor:"previous,omitempty"` // the snapshot to fall back on
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// trailer is a CBOR byte string with the checksum. That covers the zone's name, so the
// record of another zone does not pass.
func trailer(zone string, body []byte) []byte {
	sum := crc32.Update(crc32.Checksum([]byte(zone), castagnoli), castagnoli, body)
	return binary.BigEndian.AppendUint32([]byte{0x44}, sum)
}

const trailerSize = 5

func (r record) encode(zone string) ([]byte, error) {
	r.Version = formatVersion
	body, err := cbor.Marshal(r)
	return append(body, trailer(zone, body)...), err
}

// decode checks that a message is a record of that zone, written for that place in the stream.
func decode(zone string, sequence uint64, message []byte) (r record, err error) {
	body := message[:max(len(message)-trailerSize, 0)]
	if !bytes.Equal(message[len(body):], trailer(zone, body)) {
		return r, damaged("record %d fails its checksum: it has changed, or is not this zone's", sequence)
	}
	err = cbor.Unmarshal(body, &r)
	switch {
	case r.Version > formatVersion:
		return r, fmt.Errorf("%w: record %d is of format %d, and this program reads up to %d", snapshot.ErrNewer, sequence, r.Version, formatVersion)
	case err != nil:
		return r, damaged("record %d: %v", sequence, err)
	case r.Sequence != sequence:
		return r, damaged("record %d was written as record %d", sequence, r.Sequence)
	case r.Kind == kindSnapshot && r.Snapshot == nil:
		return r, damaged("record %d names no snapshot", sequence)
	}
	return r, nil
}

// damage is an error that package journal knows for damage, whether it asks as a
// storage's user or tells its own caller.
type damage string

func damaged(format string, args ...any) error { return damage(fmt.Sprintf(format, args...)) }

func (d damage) Error() string { return journal.ErrDamaged.Error() + ": " + string(d) }

func (d damage) Unwrap() []error { return []error{journal.ErrDamaged, snapshot.ErrCorrupt} }

// assembler puts entries together from their pieces, and checks that records come in order.
type assembler struct {
	owner      string // empty until the first record
	generation uint64
	position   int
	pieces     []byte
}

// take returns the entry that r completes, if any. It is valid until the next call.
func (a *assembler) take(r record) (entry []byte, err error) {
	if r.Kind == kindClaim || a.owner == "" {
		// An entry that the last owner left unfinished was never durable.
		a.owner, a.pieces = r.Owner, a.pieces[:0]
	}
	if r.Owner != a.owner {
		return nil, damaged("record %d is from %q, while the zone belonged to %q", r.Sequence, r.Owner, a.owner)
	}
	switch r.Kind {
	case kindClaim, kindBeat, kindRelease, kindSnapshot:
	case kindBegin:
		a.generation, a.position, a.pieces = r.Generation, 0, a.pieces[:0]
	case kindEntry:
		return a.addPiece(r)
	default:
		return nil, damaged("record %d is of the unknown kind %q", r.Sequence, r.Kind)
	}
	return nil, nil
}

func (a *assembler) addPiece(r record) (entry []byte, err error) {
	if r.Generation != a.generation || r.Position != a.position || r.Offset != len(a.pieces) {
		return nil, damaged("record %d does not continue entry %d of generation %d", r.Sequence, a.position, a.generation)
	}
	a.pieces = append(a.pieces, r.Data...)
	if r.More {
		return nil, nil
	}
	entry, a.pieces = a.pieces, a.pieces[:0]
	a.position++
	return entry, nil
}
