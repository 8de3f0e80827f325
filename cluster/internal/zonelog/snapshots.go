package zonelog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// object is a snapshot in the object store.
type object struct {
	Generation uint64 `cbor:"generation"`
	Begin      uint64 `cbor:"begin"` // the record that began that generation
	ID         string `cbor:"id"`    // what the object store calls its chunks
	Size       int    `cbor:"size"`
	Digest     []byte `cbor:"digest"` // SHA-256
}

// These two names are the layout of an object store, which every NATS client shares.
func chunkStream(address Address) string { return "OBJ_" + address.Stream }

func (l *Log) chunksOf(o *object) jetstream.GetMsgOpt {
	return jetstream.WithGetMsgSubject("$O." + l.Stream + ".C." + o.ID)
}

// upload stores a snapshot and reads it back. The client publishes chunks without
// waiting, and repeats one that found no leader, which can leave them out of order.
func (l *Log) upload(ctx context.Context, name string, o *object, data []byte) error {
	meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(l.piece)}}
	info, err := l.objects.Put(ctx, meta, bytes.NewReader(data))
	if err != nil {
		return unreachable(err)
	}
	digest := sha256.Sum256(data)
	o.ID, o.Size, o.Digest = info.NUID, len(data), digest[:]
	if _, err := l.download(ctx, o); err != nil {
		return fmt.Errorf("the snapshot did not read back: %s", err.Error()) // not wrapped: nothing stored is damaged
	}
	return nil
}

func (l *Log) download(ctx context.Context, o *object) ([]byte, error) {
	var data []byte
	for next := uint64(1); len(data) < o.Size; {
		chunk, err := get(ctx, l.chunks, next, l.chunksOf(o))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		data, next = append(data, chunk.Data...), chunk.Sequence+1
	}
	if digest := sha256.Sum256(data); bytes.Equal(digest[:], o.Digest) {
		return data, nil
	}
	if err := l.requireHeld(ctx, o.Begin); err != nil {
		return nil, err
	}
	return nil, damaged("the snapshot of generation %d fails its checksum, with %d of its %d bytes", o.Generation, len(data), o.Size)
}

// removeBefore deletes the records and the objects that are older than a snapshot, and what
// failed uploads have left before it. It goes by sequence, so an owner that has lost
// the zone removes nothing that its successor needs.
func (l *Log) removeBefore(ctx context.Context, o *object) error {
	if err := l.records.Purge(ctx, jetstream.WithPurgeSequence(o.Begin)); err != nil { // first, as download relies on
		return err
	}
	chunk, err := get(ctx, l.chunks, 1, l.chunksOf(o))
	if err != nil {
		return err
	}
	return l.chunks.Purge(ctx, jetstream.WithPurgeSequence(chunk.Sequence))
}
