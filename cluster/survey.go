package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/cluster/internal/zonelog"
)

// ZoneInfo describes a zone from outside.
type ZoneInfo struct {
	Name     string
	Replicas int
	LogBytes uint64
	// Owner names a host and a process. If no owner is heard it is empty, and the rest is zero.
	Owner         string
	Tick, Durable uint64
	Players       int
}

// Zones lists the zones in order of name. It listens half a second for their owners.
func (c *Cluster) Zones(ctx context.Context) ([]ZoneInfo, error) {
	var zones []ZoneInfo
	streams := c.js.ListStreams(ctx)
	for stream := range streams.Info() {
		if config := stream.Config; strings.HasPrefix(config.Name, c.streamPrefix()) {
			zones = append(zones, ZoneInfo{Name: config.Metadata[zonelog.ZoneKey], Replicas: config.Replicas, LogBytes: stream.State.Bytes})
		}
	}
	if err := streams.Err(); err != nil {
		return nil, public(err)
	}
	slices.SortFunc(zones, func(a, b ZoneInfo) int { return cmp.Compare(a.Name, b.Name) })

	listening, stop := context.WithCancel(ctx)
	defer stop()
	var mu sync.Mutex
	heard := make([]beacon, len(zones))
	for i, zone := range zones {
		err := listen(listening, c, c.subject(zone.Name, topicOwner), func(owner beacon, _ string) {
			mu.Lock()
			defer mu.Unlock()
			if owner.Term >= heard[i].Term {
				heard[i] = owner
			}
		})
		if err != nil {
			return nil, public(err)
		}
	}
	if !pause(ctx, 2*beaconInterval) {
		return nil, public(ctx.Err())
	}
	mu.Lock()
	defer mu.Unlock()
	for i, owner := range heard {
		zone := &zones[i]
		zone.Owner, zone.Tick, zone.Durable, zone.Players = owner.Owner, owner.Tick, owner.Durable, owner.Players
	}
	return zones, nil
}

// Fetch writes a zone as a recording, from its newest snapshot to its last durable tick.
// snapshot.Replay opens that. It needs no owner, and disturbs none. It writes nothing if
// the zone cannot be read.
func (c *Cluster) Fetch(ctx context.Context, w io.Writer, zone string) error {
	if err := checkName("zone", zone, longestZoneName); err != nil {
		return public(err)
	}
	log, err := zonelog.Open(ctx, c.js, c.address(zone))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return public(fmt.Errorf("%w: %q", ErrNoZone, zone))
	}
	if err != nil {
		return public(err)
	}
	var fetched recording
	warn := func(err error) { c.config.Log.Warn("the journal has a fault", "zone", zone, "err", err) }
	follower := zonelog.Follower{Log: log, World: &fetched, Warn: warn}
	if err := follower.CatchUp(ctx); err != nil {
		return public(fmt.Errorf("zone %q: %w", zone, err))
	}
	if !follower.Loaded() {
		return public(fmt.Errorf("%w: %q has no durable tick yet", ErrNoZone, zone))
	}
	_, err = fetched.data.WriteTo(w)
	return public(err)
}

// recording is a zonelog.World that only keeps the bytes.
type recording struct{ data bytes.Buffer }

func (r *recording) Load(snapshot []byte) error {
	r.data = *bytes.NewBuffer(snapshot)
	return nil
}

func (r *recording) Play(entry []byte) error {
	r.data.Write(entry)
	return nil
}
