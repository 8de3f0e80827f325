package zonelog

import (
	"cmp"
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// ZoneKey is the key in a stream's metadata whose value is the zone's name.
const ZoneKey = "orrery.zone"

// ErrNoCluster matches JetStream's refusal to keep several replicas on one server.
var ErrNoCluster = &jetstream.APIError{ErrorCode: 10074}

// OpenOrCreate is Open that makes the log of a new zone. Any number of processes may call it
// at once. Zero replicas stand for three, or for one if the server is in no cluster.
func OpenOrCreate(ctx context.Context, js jetstream.JetStream, address Address, replicas int) (*Log, error) {
	l, err := Open(ctx, js, address)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return l, err
	}
	// The object store comes first, so that a stream always has one.
	kept, err := createObjectStore(ctx, js, address, cmp.Or(replicas, 3))
	if replicas == 0 && errors.Is(err, ErrNoCluster) {
		kept, err = createObjectStore(ctx, js, address, 1)
	}
	if err != nil {
		return nil, unreachable(err)
	}
	_, err = js.CreateStream(ctx, jetstream.StreamConfig{
		Name: address.Stream, Subjects: []string{address.Subject + ".*"}, Replicas: kept, Storage: jetstream.FileStorage,
		Discard:  jetstream.DiscardNew, // at a limit, refuse the writer and keep what is there
		Metadata: map[string]string{ZoneKey: address.Zone},
	})
	if err != nil {
		return nil, unreachable(err)
	}
	return Open(ctx, js, address)
}

// createObjectStore returns how many replicas the store has, which may have existed.
func createObjectStore(ctx context.Context, js jetstream.JetStream, address Address, replicas int) (int, error) {
	_, err := js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: address.Stream, Replicas: replicas, Storage: jetstream.FileStorage})
	if err != nil && !errors.Is(err, jetstream.ErrBucketExists) {
		return 0, err
	}
	chunks, err := js.Stream(ctx, chunkStream(address))
	if err != nil {
		return 0, err
	}
	config := chunks.CachedInfo().Config
	config.AllowDirect = false // so that only the leader answers
	_, err = js.UpdateStream(ctx, config)
	return config.Replicas, err
}
