//go:build !js

package cluster_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/journal"
)

// ruin is the stream of a zone whose owner has stopped.
type ruin struct {
	*site
	records, objects jetstream.Stream
	tick             uint64
}

// newRuin stops the owner once the zone has that many snapshots, and some entries after the last.
func newRuin(t *testing.T, snapshots uint64) *ruin {
	r := &ruin{site: newSite(t)}
	z := r.zone("z", cluster.ZoneConfig{Journal: journal.Config{FoldAfter: 100_000}}).settle()
	var err error
	r.records, err = r.js.Stream(t.Context(), "orrery-game-z")
	require.NoError(t, err)
	r.objects, err = r.js.Stream(t.Context(), "OBJ_orrery-game-z")
	require.NoError(t, err)
	if snapshots > 1 {
		first := r.last("snapshot").Sequence
		z.do(func() { z.g.Spawn(Scroll{make([]byte, 100_000)}) })
		await(t, "the log is folded", func() bool { return r.last("snapshot").Sequence > first })
	}
	require.NoError(t, z.settle().settle().stop())
	r.tick = z.g.Tick()
	return r
}

func (r *ruin) last(kind string) *jetstream.RawStreamMsg {
	message, err := r.records.GetLastMsgForSubject(r.t.Context(), "orrery.game.z.log."+kind)
	require.NoError(r.t, err)
	return message
}

func (r *ruin) publish(data []byte) {
	_, err := r.js.Publish(r.t.Context(), "orrery.game.z.log.entry", data)
	require.NoError(r.t, err)
}

func (r *ruin) deleteNewestSnapshot() {
	chunk, err := r.objects.GetLastMsgForSubject(r.t.Context(), "$O.orrery-game-z.C.*")
	require.NoError(r.t, err)
	require.NoError(r.t, r.objects.DeleteMsg(r.t.Context(), chunk.Sequence))
}

func TestDamageStopsRecoveryWithItsCause(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		harm        func(r *ruin)
		want        string
		salvageable bool
	}{
		"a missing record": {func(r *ruin) {
			require.NoError(r.t, r.records.DeleteMsg(r.t.Context(), r.last("entry").Sequence))
		}, "is missing", true},
		"a changed record": {func(r *ruin) {
			data := r.last("entry").Data
			data[len(data)/2]++
			r.publish(data)
		}, "fails its checksum", true},
		"a repeated record":    {func(r *ruin) { r.publish(r.last("entry").Data) }, "was written as record", true},
		"a stranger's message": {func(r *ruin) { r.publish([]byte("hi")) }, "not this zone's", true},
		"another zone's record": {func(r *ruin) {
			require.NoError(r.t, r.zone("y", cluster.ZoneConfig{}).settle().stop())
			other, err := r.js.Stream(r.t.Context(), "orrery-game-y")
			require.NoError(r.t, err)
			message, err := other.GetMsg(r.t.Context(), 1)
			require.NoError(r.t, err)
			r.publish(message.Data)
		}, "not this zone's", true},
		"the only snapshot": {(*ruin).deleteNewestSnapshot, "the snapshot of generation 1", false},
		"the record of the only snapshot": {func(r *ruin) {
			require.NoError(r.t, r.records.DeleteMsg(r.t.Context(), r.last("snapshot").Sequence))
		}, "is missing", false},
		"a purged stream":  {func(r *ruin) { require.NoError(r.t, r.records.Purge(r.t.Context())) }, "are gone", false},
		"the stream":       {func(r *ruin) { require.NoError(r.t, r.js.DeleteStream(r.t.Context(), "orrery-game-z")) }, "the stream orrery-game-z is missing", false},
		"the object store": {func(r *ruin) { require.NoError(r.t, r.js.DeleteObjectStore(r.t.Context(), "orrery-game-z")) }, "object store", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRuin(t, 1)
			test.harm(r)
			stopped := r.zone("z", cluster.ZoneConfig{})
			assert.ErrorIs(t, stopped.wait(), journal.ErrDamaged)
			assert.ErrorContains(t, stopped.err, test.want)
			var fetched bytes.Buffer
			assert.ErrorContains(t, stopped.Fetch(t.Context(), &fetched, "z"), test.want)
			assert.Zero(t, fetched.Len())

			salvage := r.zone("z", cluster.ZoneConfig{Lease: short, Journal: journal.Config{Salvage: true}})
			if !test.salvageable {
				assert.ErrorIs(t, salvage.wait(), journal.ErrDamaged)
				return
			}
			require.NoError(t, salvage.settle().stop())
			assert.Contains(t, salvage.log.String(), test.want)
			next := r.zone("z", cluster.ZoneConfig{})
			next.do(func() { next.assertWhole(t) })
		})
	}
}

func TestADamagedSnapshotFallsBackToTheGenerationBeforeAndSaysSo(t *testing.T) {
	t.Parallel()
	r := newRuin(t, 2)
	r.deleteNewestSnapshot()
	z := r.zone("z", cluster.ZoneConfig{})
	z.do(func() { z.assertWhole(t) })
	assert.Equal(t, r.tick, <-z.first)
	assert.Contains(t, z.log.String(), "going on from generation 1")
}

func TestSalvageStopsAtAMissingRecordBeforeADamagedSnapshot(t *testing.T) {
	t.Parallel()
	r := newRuin(t, 2)
	r.deleteNewestSnapshot()
	require.NoError(t, r.records.DeleteMsg(t.Context(), r.last("begin").Sequence-1))
	z := r.zone("z", cluster.ZoneConfig{Journal: journal.Config{Salvage: true}})
	z.do(func() { z.assertWhole(t) })
	assert.Less(t, <-z.first, r.tick)
	assert.Contains(t, z.log.String(), "salvaging")
}

func TestAnOwnerStopsAtAStrangersMessage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{}).settle()
	_, err := s.js.Publish(t.Context(), "orrery.game.z.log.entry", nil)
	require.NoError(t, err)
	assert.ErrorIs(t, z.wait(), journal.ErrDamaged)
}

func TestForeignRequestsAreIgnoredAndLogged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	z := s.zone("z", cluster.ZoneConfig{}).settle()
	for _, topic := range []string{"owner", "link", "locate", "parcel"} {
		for _, data := range []string{"", "junk", "\xa0"} {
			require.NoError(t, s.conn.Publish("orrery.game.z."+topic, []byte(data)))
		}
	}
	require.NoError(t, s.conn.Flush())
	await(t, "the empty parcel is logged", func() bool { return strings.Contains(z.log.String(), "a foreign parcel is ignored") })
	z.settle().do(func() {
		z.assertWhole(t)
		assert.False(t, z.hasJudged())
	})
	assert.Contains(t, z.log.String(), "a foreign message is ignored")
}
