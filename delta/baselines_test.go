package delta_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/bitpack"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

func TestAChangeThatExceedsTheSourcesBaselinesCostsTheReplicaNoLaterOnes(t *testing.T) {
	l := newPackedLink(t, delta.Baselines(16<<10))
	e := l.server.Spawn(Position{}, Bag{Items: []string{strings.Repeat("x", 100_000)}})
	l.sync()
	group.Set(l.server, e, Bag{})
	data, at := l.since(l.replica.Cursor())
	for range 5 { // as on an ordered link, the server goes by its own cursors
		require.NoError(t, l.replica.Apply(data))
		moveAll(l.server)
		data, at = l.since(at)
	}
}

// A record has every field of a changed value, so its reader replaces far more than the source did.
func TestARecordingIsReadHoweverMuchItsRecordsReplace(t *testing.T) {
	type Wide struct {
		Step uint8
		Rest [8][16]uint32
	}
	const limit = 64 << 10
	server, client := groupOf(member.Define[Wide]("wide")), groupOf(member.Define[Wide]("wide"))
	source := delta.NewSource(server, delta.ForRecording(), delta.Baselines(limit))
	replica := delta.NewReplica(client, delta.ForReplay(delta.Dropped{}), delta.Limits{Baselines: 2 * limit})
	es, at := server.SpawnN(500, Wide{}), delta.Cursor{}.WithFormat(2)
	for range 6 {
		for _, e := range es {
			group.Mut[Wide](server, e).Step++
		}
		data, next, err := source.Since(at)
		require.NoError(t, err)
		require.NoError(t, replica.Apply(data))
		at = next
	}
	require.NoError(t, delta.Compare(server, client))
}

func TestAReplicaThatIsRewoundToAnotherViewRecovers(t *testing.T) {
	l := newPackedLink(t)
	l.server.Spawn(Position{})
	first, second := delta.NewView(l.source), delta.NewView(l.source)
	first.ShowAll()
	second.ShowAll()
	l.sendThrough(first)
	l.replica.Mark()
	undone := errors.New("undone")
	require.ErrorIs(t, snapshot.Transact(l.client, func() error {
		data, _, err := second.Encode(delta.Cursor{}.WithFormat(2)) // of the same capture
		require.NoError(t, err)
		require.NoError(t, l.replica.Apply(data))
		return undone
	}), undone)
	moveAll(l.server)
	l.sendThrough(first)
	require.NoError(t, delta.Compare(l.server, l.client))
}

// naming returns a delta of format 2 that names a type of one number and gives it to one entity, as a zero.
func naming(h deltafile.Header, number uint64, t deltafile.Type, index uint32) []byte {
	var w bitpack.Writer
	w.Flag(false)
	w.Runs(bitpack.Runs{{Start: index, End: index + 1}})
	w.Bits(0b11, 2) // no row has a baseline
	w.Number(1, 0)  // all get the field
	w.Bits(0, 2)
	w.List([]uint64{0}, bitpack.Style{})
	h.Packed = true
	buf := deltafile.AppendEntities(h.Append(nil), nil, nil, nil)
	buf = t.Append(wire.AppendUint(wire.AppendArray(wire.AppendArray(buf, 1), 6), number), true)
	buf = wire.AppendBytes(wire.AppendBytes(buf, nil), w.Bytes())
	return wire.Seal(wire.AppendUint(wire.AppendArray(wire.AppendArray(buf, 0), 0), 0), 0)
}

var oneByte = deltafile.Description{Shape: &codec.Shape{Kind: codec.Uint8}}

// Each number has baselines of its own.
func TestAComponentCannotHaveASecondNumber(t *testing.T) {
	type Level uint8
	server, client := groupOf(member.Define[Level]("level")), groupOf(member.Define[Level]("level"))
	e := server.Spawn(Level(1))
	whole, _, err := delta.NewSource(server).Since(delta.Cursor{}.WithFormat(2))
	require.NoError(t, err)
	replica := delta.NewReplica(client)
	require.NoError(t, replica.Apply(whole))
	var m deltafile.Message
	require.NoError(t, new(deltafile.Expander).Parse(&m, whole, deltafile.Bounds{Types: 9, Index: 9, Memory: 1 << 20}))
	h := deltafile.Header{Run: m.Run, Epoch: m.Epoch, From: m.To, To: m.To + 1}
	assert.ErrorIs(t, replica.Apply(naming(h, 77, oneByte.Named("level"), e.Index())), delta.ErrCorrupt)
}

func TestTheBaselinesOfARecordingStayWithinTheLimitOnMemory(t *testing.T) {
	const limit = 1 << 20
	for _, index := range []uint32{0, 1 << 20, 1<<26 - 1} {
		var (
			x   deltafile.Expander
			m   deltafile.Message
			err error
		)
		bounds := deltafile.Bounds{Types: 1 << 20, Entities: 1, Index: 1 << 26, Memory: limit}
		before := heapInUse()
		for n := uint64(1); err == nil && n < 5000 && (n%64 != 2 || heapInUse()-before < 4*limit); n++ {
			err = x.Parse(&m, naming(deltafile.Header{Run: 1, From: n, To: n + 1}, n, oneByte.Named(fmt.Sprint(n)), index), bounds)
		}
		assert.Less(t, heapInUse()-before, int64(3*limit), "index %d", index)
		assert.ErrorIs(t, err, deltafile.ErrTooMany, "index %d", index)
		runtime.KeepAlive(&x)
	}
}

// applyAndUndo marks the replica, and applies some deltas in a transaction that fails.
func (l *link) applyAndUndo(deltas [][]byte) {
	l.t.Helper()
	undone := errors.New("undone")
	l.replica.Mark()
	marked := l.replica.Cursor()
	require.ErrorIs(l.t, snapshot.Transact(l.client, func() error {
		for _, data := range deltas {
			require.NoError(l.t, l.replica.Apply(data))
		}
		return undone
	}), undone)
	require.Equal(l.t, marked, l.replica.Cursor())
}

func TestAMarkKeepsItsBaselinesThroughSeveralRewinds(t *testing.T) {
	inBothFormats(t, func(t *testing.T, l *link) {
		l.server.SpawnN(3, Position{})
		l.sync()
		var deltas [][]byte
		at := l.replica.Cursor()
		for range 6 {
			moveAll(l.server)
			data, next := l.since(at)
			deltas, at = append(deltas, data), next
			l.applyAndUndo(deltas)
		}
		l.sync()
	})
}

func TestAWholeStateThatIsAppliedAgainKeepsTheBaselinesBeforeIt(t *testing.T) {
	inBothFormats(t, func(t *testing.T, l *link) {
		l.server.SpawnN(3, Position{})
		l.sync()
		moveAll(l.server)
		whole, _ := l.since(delta.Cursor{}) // the first has yet to be acknowledged
		moveAll(l.server)
		next, _ := l.since(l.replica.Cursor())
		for range 2 {
			l.applyAndUndo([][]byte{whole, next})
		}
		l.sync()
	})
}

// A reader that tried each string of each entity that is gone would take minutes.
func TestDespawnsCostNothingForStringsThatNoEntityHas(t *testing.T) {
	const types, pages = 40, 1 << 14
	text := &codec.Shape{Kind: codec.Array, Len: 17, Elem: oneByte.Shape}
	texts := deltafile.Description{Shape: &codec.Shape{Kind: codec.Array, Len: 4000, Elem: text}}
	var gone deltafile.Rows
	for page := range uint32(pages) {
		gone = gone.With(page, ^uint64(0))
	}
	h := deltafile.Header{Run: 1, From: 1, To: 2, Packed: true}
	buf := wire.AppendArray(deltafile.AppendEntities(h.Append(nil), gone, nil, nil), types)
	for n := range uint64(types) {
		buf = texts.Named(fmt.Sprint(100+n)).Append(wire.AppendUint(wire.AppendArray(buf, 6), n), true)
		buf = wire.AppendBytes(wire.AppendBytes(buf, nil), []byte{0b10}) // an empty set
	}
	data := wire.Seal(wire.AppendUint(wire.AppendArray(wire.AppendArray(buf, 0), 0), 0), 0)
	bounds := deltafile.Bounds{Types: types, Index: 64 * pages, Memory: 1 << 30}
	require.NoError(t, new(deltafile.Expander).Parse(new(deltafile.Message), data, bounds))
}
