package zonelog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrUnreachable marks a failure to reach the data, which says nothing about the data.
var ErrUnreachable = errors.New("JetStream does not answer")

func unreachable(err error) error { return fmt.Errorf("%w: %w", ErrUnreachable, err) }

// errPurged means that the owner has removed what a slow reader was about to read.
var errPurged = fmt.Errorf("%w in time: the records were folded into a newer snapshot", ErrUnreachable)

const (
	// readTimeout is for one request. A server that is not the leader leaves it unanswered.
	readTimeout = 2 * time.Second
	// readAhead is how many records are asked for at once.
	readAhead = 16
	// largestPiece is the most bytes of an entry or a snapshot in one message.
	largestPiece = 512 << 10
)

// Address says where a zone is kept.
type Address struct {
	Zone    string // as the game calls it
	Stream  string // also the name of the object store
	Subject string // the start of the stream's subjects
}

// Log is the stream and the object store of one zone.
//
// It reads by asking the stream's leader for one message at a time. A consumer or a
// direct get may be served by a replica that lags, whose "not found" would look like damage.
type Log struct {
	Address
	js      jetstream.JetStream
	records jetstream.Stream
	objects jetstream.ObjectStore
	chunks  jetstream.Stream // the one behind objects
	piece   int
}

// Open finds a zone's log. If there is none, the error wraps jetstream.ErrStreamNotFound.
func Open(ctx context.Context, js jetstream.JetStream, address Address) (l *Log, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	l = &Log{Address: address, js: js}
	if l.records, err = findRecords(ctx, js, address); err != nil {
		return nil, err
	}
	l.chunks, err = js.Stream(ctx, chunkStream(address))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, damaged("the object store %s is missing", address.Stream)
	}
	if err == nil {
		l.objects, err = js.ObjectStore(ctx, address.Stream)
	}
	if err != nil {
		return nil, unreachable(err)
	}
	l.piece = int(min(js.Conn().MaxPayload()/2, largestPiece)) // known only once a server has answered
	return l, nil
}

// findRecords tells a zone that has lost its stream from one that never was, by its snapshots.
func findRecords(ctx context.Context, js jetstream.JetStream, address Address) (jetstream.Stream, error) {
	chunks, err := js.Stream(ctx, chunkStream(address)) // first, as the zone may be being made
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, unreachable(err)
	}
	used := err == nil && chunks.CachedInfo().State.Msgs > 0
	records, err := js.Stream(ctx, address.Stream)
	switch {
	case used && errors.Is(err, jetstream.ErrStreamNotFound):
		return nil, damaged("the stream %s is missing; to start the zone anew, delete the object store of that name too", address.Stream)
	case err != nil:
		return nil, unreachable(err)
	}
	return records, nil
}

// span returns the sequences of the first and the last record.
func (l *Log) span(ctx context.Context) (first, last uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	info, err := l.records.Info(ctx)
	if err != nil {
		return 0, 0, unreachable(err)
	}
	if info.Cluster != nil && info.Cluster.Leader == "" { // a replica has answered in its place
		return 0, 0, unreachable(errors.New("the stream has no leader"))
	}
	return info.State.FirstSeq, info.State.LastSeq, nil
}

func get(ctx context.Context, stream jetstream.Stream, sequence uint64, opts ...jetstream.GetMsgOpt) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	message, err := stream.GetMsg(ctx, sequence, opts...)
	if err != nil {
		return nil, unreachable(err)
	}
	return message, nil
}

// record reads one that is known to have been written.
func (l *Log) record(ctx context.Context, sequence uint64) (record, error) {
	message, err := get(ctx, l.records, sequence)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		if err := l.requireHeld(ctx, sequence); err != nil {
			return record{}, err
		}
		message, err = get(ctx, l.records, sequence) // the first answer may have been a deposed leader's
	}
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return record{}, damaged("record %d is missing", sequence)
	}
	if err != nil {
		return record{}, err
	}
	return decode(l.Zone, sequence, message.Data)
}

// requireHeld returns an error unless a sequence lies between the stream's ends.
func (l *Log) requireHeld(ctx context.Context, sequence uint64) error {
	first, last, err := l.span(ctx)
	switch {
	case err != nil:
		return err
	case sequence < first:
		return errPurged
	case sequence > last:
		return unreachable(fmt.Errorf("the stream ends at record %d, and had record %d", last, sequence))
	}
	return nil
}

// read yields the records from first to last, or for each its error.
func (l *Log) read(ctx context.Context, first, last uint64) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		var records [readAhead]record
		var errs [readAhead]error
		for start := first; start <= last; start += readAhead {
			count := min(last-start+1, readAhead)
			var requests sync.WaitGroup
			for i := range count {
				requests.Go(func() { records[i], errs[i] = l.record(ctx, start+i) })
			}
			requests.Wait()
			for i := range count {
				if !yield(records[i], errs[i]) {
					return
				}
			}
		}
	}
}

// newestSnapshot returns the last record of that kind, or the zero record if there is none.
func (l *Log) newestSnapshot(ctx context.Context) (record, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	message, err := l.records.GetLastMsgForSubject(ctx, l.Subject+"."+kindSnapshot)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return record{}, nil
	}
	if err != nil {
		return record{}, unreachable(err)
	}
	return decode(l.Zone, message.Sequence, message.Data)
}
