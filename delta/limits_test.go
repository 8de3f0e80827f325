package delta_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

// The positions of a delta's items, and of a component's, as delta.cddl has them.
const (
	fromItem, toItem, goneItem, wholeItem, generationsItem, componentsItem, tagsItem = 5, 6, 8, 9, 10, 11, 12
	setItem, valuesItem                                                              = 4, 5
)

// rewrite returns a delta with a right checksum after an edit of its items. It
// counts them from 1.
func rewrite(t *testing.T, data []byte, edit func(items []any)) []byte {
	t.Helper()
	var items []any
	require.NoError(t, cbor.Unmarshal(data, &items))
	items = append([]any{nil}, items...)
	edit(items)
	body := wire.AppendArray(nil, 14)
	for _, item := range items[1:14] {
		encoded, err := cbor.Marshal(item)
		require.NoError(t, err)
		body = append(body, encoded...)
	}
	return seal(body)
}

// bear has a delta spawn n entities, from an index on.
func bear(items []any, first, n int) {
	rows, generations := binary.AppendUvarint(nil, uint64(first+1)), make([]int, n)
	for i := range generations {
		if generations[i] = 1; i > 0 {
			rows = append(rows, 1)
		}
	}
	items[wholeItem], items[generationsItem] = rows, generations
}

func firstComponent(items []any) []any { return items[componentsItem].([]any)[0].([]any) }

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLimitsRefuseQuickly(t *testing.T) {
	_, whole, _ := story(t)
	for field, limits := range map[string]delta.Limits{"Bytes": {Bytes: 100}, "Index": {Index: 4}} {
		err := delta.NewReplica(newGame(), limits).Apply(whole)
		require.ErrorIs(t, err, delta.ErrLimit)
		assert.ErrorContains(t, err, "Limits."+field)
	}
	l := newLink(t)
	tags.Named(l.server, "third").Add(l.server.Spawn())
	assert.ErrorIs(t, delta.NewReplica(newGame(), delta.Limits{Tags: 2}).Apply(l.sync()), delta.ErrLimit)

	farAway := rewrite(t, whole, func(items []any) {
		bear(items, 10_000_000, 1)
		items[componentsItem], items[tagsItem] = []any{}, []any{}
	})
	assert.Less(t, allocatedBy(func() { assert.ErrorIs(t, l.replica.Apply(farAway), delta.ErrLimit) }), uint64(1<<16))
}

func TestTheLargestLimitsRefuseNothing(t *testing.T) {
	_, whole, _ := story(t)
	none := delta.Limits{Bytes: math.MaxInt, Index: math.MaxInt, Tags: math.MaxInt, TagBytes: math.MaxInt}
	assert.NoError(t, delta.NewReplica(newGame(), none).Apply(whole))
}

func TestTheDefaultHighestIndexGrowsWithTheEntitiesThatArrive(t *testing.T) {
	const start = 1<<22 - 1
	l := newLink(t)
	empty, _ := l.since(delta.Cursor{})
	send := func(from, first, n int) error {
		return l.replica.Apply(rewrite(t, empty, func(items []any) {
			items[fromItem], items[toItem] = from, l.client.Tick()+1
			items[toItem+1] = items[toItem]
			bear(items, first, n)
		}))
	}
	require.ErrorIs(t, send(0, start+5000, 1000), delta.ErrLimit)
	require.NoError(t, send(0, start+1000, 1000), "those of the delta count")
	require.NoError(t, send(1, start+2001, 1), "and so do the living")
	require.NoError(t, send(0, start+2001, 1), "an index that was reached stays open")
	require.ErrorIs(t, send(0, start+2002, 1), delta.ErrLimit)
}

func TestTagsFarApartAreBoundedByTheirMemory(t *testing.T) {
	l := newLink(t)
	e := l.server.Spawn()
	for i := range 1000 {
		tags.Named(l.server, fmt.Sprint(i)).Add(e)
	}
	whole, _ := l.since(delta.Cursor{})
	farAway := rewrite(t, whole, func(items []any) {
		bear(items, 4_000_000, 1)
		for _, tag := range items[tagsItem].([]any) {
			tag.([]any)[2] = items[wholeItem]
		}
	})
	var err error
	assert.Less(t, allocatedBy(func() { err = l.replica.Apply(farAway) }), uint64(1<<20))
	require.ErrorIs(t, err, delta.ErrLimit)
	assert.ErrorContains(t, err, "Limits.TagBytes")
}

func TestValuesThatAreOnlyClaimedTakeNoMemory(t *testing.T) {
	type Terrain struct{ Heights [1024]uint64 }
	server, client := group.New(), group.New()
	server.Register(member.Define[Terrain]("terrain"))
	client.Register(member.Define[Terrain]("terrain"))
	server.Spawn(Terrain{})
	whole, _, err := delta.NewSource(server).Since(delta.Cursor{})
	require.NoError(t, err)
	claim := rewrite(t, whole, func(items []any) {
		bear(items, 0, 20_000)
		firstComponent(items)[setItem] = items[wholeItem]
	})
	assert.Less(t, allocatedBy(func() { err = delta.NewReplica(client).Apply(claim) }), uint64(1<<20))
	assert.ErrorIs(t, err, delta.ErrCorrupt)
}

func TestAWholeEntityThatLacksAFieldIsCorrupt(t *testing.T) {
	l := newLink(t)
	l.server.Spawn(Position{1, 2})
	whole, _ := l.since(delta.Cursor{})
	lacking := rewrite(t, whole, func(items []any) { firstComponent(items)[valuesItem].([]any)[1] = nil })
	assert.ErrorIs(t, l.replica.Apply(lacking), delta.ErrCorrupt)
	assert.Zero(t, l.client.Len())
}

func TestASmallDeltaCannotCostMuchMemory(t *testing.T) {
	type Maps struct{ All []map[int8]int8 }
	for role, define := range map[string]member.Definition{"component": member.Define[Maps]("maps"), "resource": member.DefineResource[Maps]("maps")} {
		value := Maps{slices.Repeat([]map[int8]int8{{}}, 500_000)}
		server := groupOf(define)
		if role == "component" {
			server.Spawn(value)
		} else {
			resources.Insert(server, value)
		}
		data, _, err := delta.NewSource(server).Since(delta.Cursor{})
		require.NoError(t, err)
		replica := delta.NewReplica(groupOf(define), delta.Limits{Bytes: 1 << 20})
		allocated := allocatedBy(func() { err = replica.Apply(data) })
		if allocationsAreExact {
			assert.Less(t, allocated, uint64(20<<20))
		}
		require.ErrorIs(t, err, delta.ErrLimit)
		assert.ErrorContains(t, err, "Limits.Memory")
		assert.NoError(t, delta.NewReplica(groupOf(define), delta.Limits{Bytes: 1 << 20, Memory: 32 << 20}).Apply(data))
	}
}
