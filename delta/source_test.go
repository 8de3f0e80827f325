package delta_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestAValueThatReturnsAndAShortLifeReachAReplicaInTheMiddle(t *testing.T) {
	l := newLink(t)
	e := l.server.Spawn(Health{Now: 7})
	l.sync()
	first := l.replica.Cursor()
	group.Mut[Health](l.server, e).Now = 8
	ghost := l.server.Spawn(Position{})
	l.sync()
	group.Mut[Health](l.server, e).Now = 7
	l.server.Despawn(ghost)
	data, _ := l.since(first)
	require.NoError(t, l.replica.Apply(data))
	assert.EqualValues(t, 7, get[Health](t, l.client, e).Now)
	assert.False(t, l.client.Alive(ghost))
}

func TestChurnWithinOneWindowGivesEqualState(t *testing.T) {
	l := newLink(t)
	es := l.server.SpawnN(3, Position{1, 2})
	l.sync()
	group.Remove[Position](l.server, es[0])
	group.Set(l.server, es[0], Position{1, 3})
	group.Set(l.server, es[1], Frozen{})
	group.Remove[Frozen](l.server, es[1])
	l.server.Despawn(es[2])
	l.server.Despawn(l.server.Spawn(Bag{}))
	heir := l.server.Spawn(Position{1, 2}, Frozen{})
	require.Equal(t, es[2].Index(), heir.Index())
	l.sync()
	assert.Equal(t, Position{1, 2}, get[Position](t, l.client, heir))
	assert.False(t, l.client.Alive(es[2]))
}

func TestChurnEveryTickCapturedEveryTenth(t *testing.T) {
	l, r := newLink(t), rand.New(rand.NewPCG(1, 2))
	l.server.SpawnN(100, Position{})
	for tick := range 300 {
		mutate(r, l.server, living(l.server))
		if l.server.Step(); tick%10 == 0 {
			l.send()
			require.Equal(t, modelOf(l.server), modelOf(l.client))
			require.Equal(t, l.server.Tick(), l.client.Tick())
		}
	}
}

func TestCursorsThatCannotBeServed(t *testing.T) {
	l := newLink(t)
	old, _ := l.source.Capture()
	now, _ := l.source.Capture()
	l.source.Trim(now)
	data, err := cbor.Marshal(now)
	require.NoError(t, err)
	var future delta.Cursor
	data[len(data)-1]++
	require.NoError(t, cbor.Unmarshal(data, &future))
	_, viewed, err := delta.NewView(l.source).Encode(delta.Cursor{})
	require.NoError(t, err)
	for _, c := range []delta.Cursor{future, old, viewed, newLink(t).source.Cursor()} {
		data, next, err := l.source.AppendSince([]byte("kept"), c)
		require.ErrorIs(t, err, delta.ErrCursor, c)
		assert.Equal(t, "kept", string(data))
		assert.Equal(t, c, next)
	}
	l.since(now)
}

func TestHistoryCountsStatesAndNotCalls(t *testing.T) {
	l := newLink(t)
	first := l.source.Cursor()
	assert.Equal(t, first, l.source.Cursor())
	last := first
	for range 1024 {
		l.server.Step()
		for range 3 {
			_, next := l.since(first)
			require.True(t, last.Before(next))
			last = next
		}
	}
	l.server.Step()
	_, _, err := l.source.Since(first)
	assert.ErrorIs(t, err, delta.ErrCursor)
}

func TestOnlyWhatDifferedIsSent(t *testing.T) {
	l := newLink(t)
	l.server.SpawnN(1000, Position{}, Health{}, Bag{Items: []string{"rope"}})
	resources.Insert(l.server, Score{3})
	l.sync()
	quiet := len(l.sync())
	assert.LessOrEqual(t, quiet, 48)
	for _, row := range join.New2[Position, Health](l.server).All() {
		row.Get() // written, but the same
	}
	assert.Len(t, l.sync(), quiet)
	for _, row := range join.New1[Position](l.server).All() {
		row.Get().X++
	}
	assert.InDelta(t, 4*1000, len(l.sync()), 150, "X alone")
}

func TestOnePercentMovingTakesAtMostTenBytesEach(t *testing.T) {
	l := newLink(t)
	es := l.server.SpawnN(100_000, Position{})
	l.send()
	for _, i := range rand.New(rand.NewPCG(3, 4)).Perm(len(es))[:1000] {
		group.Set(l.server, es[i], Position{1, 2})
	}
	assert.LessOrEqual(t, len(l.sync()), 10*1000)
}

func TestValuesArriveExactly(t *testing.T) {
	l := newLink(t)
	e := l.server.Spawn(Health{Now: 15}, Bag{[]string{"a", "\xff"}, map[string]int64{"x": 1, "y": 2}}, Position{})
	l.sync()
	earlier := get[Bag](t, l.client, e)
	group.Mut[Health](l.server, e).Now = 0
	bag := group.Mut[Bag](l.server, e)
	bag.Items[0] = "b"
	delete(bag.Counts, "x")
	group.Set(l.server, e, Position{math.Float32frombits(0x7fc00abc), math.Float32frombits(1 << 31)})
	clear(l.sync()) // the replica keeps none of it
	assert.Equal(t, Health{}, get[Health](t, l.client, e))
	assert.Equal(t, Bag{[]string{"b", "\xff"}, map[string]int64{"y": 2}}, get[Bag](t, l.client, e))
	assert.Equal(t, Bag{[]string{"a", "\xff"}, map[string]int64{"x": 1, "y": 2}}, earlier)
	p := get[Position](t, l.client, e)
	assert.Equal(t, []uint32{0x7fc00abc, 1 << 31}, []uint32{math.Float32bits(p.X), math.Float32bits(p.Y)})
}

func TestPrivateTransientAndLocalDataIsNotSent(t *testing.T) {
	l := newLink(t)
	e := l.server.Spawn(Secret{1}, Label{"x"})
	tags.Of[Picked](l.server).Add(e)
	tags.Of[Boss](l.server).Add(l.server.SpawnLocal(Position{}))
	data := string(l.sync())
	for _, name := range []string{"secret", "label", "picked", "boss", "position"} {
		assert.NotContains(t, data, name)
	}
	assert.Equal(t, 1, l.client.Len())
}

func TestALocalHandleIsAnErrorThatLosesNoChange(t *testing.T) {
	type Trail struct{ Steps []entity.ID }
	l := newLink(t)
	for _, g := range []*group.Group{l.server, l.client} {
		g.Register(member.Define[Trail]("trail"))
	}
	e, menu := l.server.Spawn(Position{}), l.server.SpawnLocal()
	l.sync()
	for field, spoil := range map[string]func(entity.ID){
		"Entity":   func(to entity.ID) { group.Set(l.server, e, Target{to}) },
		"Steps[0]": func(to entity.ID) { group.Set(l.server, e, Trail{[]entity.ID{to}}) },
	} {
		spoil(menu)
		group.Mut[Position](l.server, e).X++
		_, _, err := l.source.Since(l.replica.Cursor())
		require.ErrorIs(t, err, delta.ErrLocalHandle)
		assert.ErrorContains(t, err, field)
		assert.ErrorContains(t, err, e.String())
		assert.Zero(t, l.source.Cursor())
		_, _, err = delta.NewView(l.source).Encode(delta.Cursor{})
		require.ErrorIs(t, err, delta.ErrLocalHandle)
		spoil(e)
		l.sync()
	}
}

func TestTypesAndTagsCanBeDeclaredAfterTheSourceIsMade(t *testing.T) {
	type (
		Burning struct{ Lift int }
		Elite   struct{}
		Marked  struct{}
	)
	l := newLink(t)
	e := l.server.Spawn()
	tags.Of[Elite](l.server).Add(e)
	tags.Of[Marked](l.server).Add(e)
	l.sync()
	group.Set(l.server, e, Burning{2})
	_, _, err := l.source.Since(l.replica.Cursor())
	require.ErrorIs(t, err, delta.ErrUndeclared)
	assert.ErrorContains(t, err, "Burning")
	l.server.Register(member.Define[Burning]("burning"), member.DefineTag[Elite]("elite"), member.DefineTag[Marked]("marked", member.Private()))
	l.client.Register(member.Define[Burning]("burning"))
	l.sync()
	assert.Equal(t, Burning{2}, get[Burning](t, l.client, e))
	assert.True(t, tags.Named(l.client, "elite").Has(e))
	assert.False(t, tags.Of[Marked](l.client).Has(e))
}

func TestACaptureInsideALoopHidesNoLaterWrite(t *testing.T) {
	l := newLink(t)
	l.server.SpawnN(200, Position{})
	for e, row := range join.New1[Position](l.server).All() {
		if row.Get().X = 1; e.Index() == 10 {
			l.send()
		}
	}
	l.sync()
}

func TestAFailedTransactionIsAnOrdinaryChange(t *testing.T) {
	l := newLink(t)
	e, file := l.server.Spawn(Position{1, 1}), saved(t, l.server)
	l.sync()
	group.Set(l.client, e, Label{"mine"})
	failure := errors.New("no")
	require.ErrorIs(t, snapshot.Transact(l.server, func() error {
		group.Remove[Position](l.server, e)
		l.server.Spawn(Frozen{})
		l.sync()
		return failure
	}), failure)
	l.sync()
	assert.True(t, group.Has[Label](l.client, e))
	assert.Equal(t, file, saved(t, l.server))
}

func TestQuantizedFieldsKeepTheirErrorBound(t *testing.T) {
	type Place struct {
		Near  [2]float32
		Far   struct{ X float64 }
		Farce float32
	}
	place := member.Define[Place]("place", member.Quantize("Near", -300, 300, 0.01), member.Quantize("Far", -1e6, 1e6, 0.001))
	l, r := newLink(t), rand.New(rand.NewPCG(5, 6))
	l.server.Register(place)
	l.client.Register(place)
	es := l.server.SpawnN(2000, Place{})
	l.sync()
	for _, e := range es {
		p := group.Mut[Place](l.server, e)
		p.Near[0], p.Far.X, p.Farce = r.Float32()*600-300, r.Float64()*2e6-1e6, r.Float32()
	}
	assert.InDelta(t, len(es)*(2*2+4+4), len(l.sync()), 200)
	for _, e := range es {
		want, got := get[Place](t, l.server, e), get[Place](t, l.client, e)
		require.InDelta(t, want.Near[0], got.Near[0], 0.005+300*0x1p-24)
		require.InDelta(t, want.Far.X, got.Far.X, 0.0005+1e6*0x1p-53)
		require.Equal(t, []float32{0, want.Farce}, []float32{got.Near[1], got.Farce})
	}
	quiet := len(l.sync())
	group.Mut[Place](l.server, es[0]).Near[1] = 0.004
	assert.Len(t, l.sync(), quiet)
	group.Mut[Place](l.server, es[0]).Near = [2]float32{1234.567, float32(math.NaN())}
	l.sync()
	assert.Equal(t, float32(1234.567), get[Place](t, l.client, es[0]).Near[0], "never clamped")
	assert.True(t, math.IsNaN(float64(get[Place](t, l.client, es[0]).Near[1])))
}

func TestQuantizeRefusesWhatItCannotKeep(t *testing.T) {
	for name, define := range map[string]func(){
		"no such field": func() { member.Define[Position]("p", member.Quantize("Z", 0, 1, 0.1)) },
		"no float":      func() { member.Define[Health]("h", member.Quantize("Now", 0, 1, 0.1)) },
		"not fixed":     func() { member.Define[Bag]("b", member.Quantize("", 0, 1, 0.1)) },
		"a resource":    func() { member.DefineResource[Position]("p", member.Quantize("", 0, 1, 0.1)) },
		"falling range": func() { member.Define[Position]("p", member.Quantize("", 1, 0, 0.1)) },
		"too fine":      func() { member.Define[Position]("p", member.Quantize("", 0, 1e6, 1e-3)) },
		"too many":      func() { member.Define[Aim]("a", member.Quantize("Range", 0, 1e9, 1e-3)) },
	} {
		assert.Panics(t, define, name)
	}
}

func TestWarmCaptureAndApplyAllocateNothing(t *testing.T) {
	for i, through := range slices.Repeat([]string{"source", "view", "budget"}, 2) {
		l := newLink(t, delta.History(8), delta.Baselines(2<<20))
		l.packed = i >= 3
		es := l.server.SpawnN(3000, Position{}, Health{}, Aim{})
		resources.Insert(l.server, Score{})
		view := delta.NewView(l.source)
		encode := map[string]func([]byte, delta.Cursor) ([]byte, delta.Cursor, error){
			"source": l.source.AppendSince, "view": view.AppendEncode, "budget": delta.NewBudget(view, 1<<14, nil).AppendEncode,
		}[through]
		var buf []byte
		var failure error
		tick := func() {
			view.HideAll()
			for i, e := range es {
				group.Mut[Position](l.server, e).X++
				group.Mut[Health](l.server, e).Now += int16(i % 2)
				group.Mut[Health](l.server, e).Max += uint64(i % 3)
				group.Mut[Aim](l.server, e).Range++
				view.Show(e)
			}
			resources.Mut[Score](l.server).Points++
			_, captureErr := l.source.Capture()
			var err error
			buf, _, err = encode(buf[:0], l.asking(l.replica.Cursor()))
			failure = errors.Join(failure, captureErr, err, l.replica.Apply(buf))
		}
		for range 30 {
			tick()
		}
		want := i / 3 * 6
		if allocationsAreExact || want == 0 {
			assert.EqualValues(t, want, testing.AllocsPerRun(10, tick), "%s: format 2 keeps the resource's new version on both sides", through)
		}
		require.NoError(t, failure)
	}
}

func TestClosingEndsTheWork(t *testing.T) {
	l := newLink(t)
	data, view := l.sync(), delta.NewView(l.source)
	l.source.Close()
	l.source.Close()
	l.replica.Close()
	view.Show(l.server.Spawn(Position{}))
	_, _, err := l.source.Since(delta.Cursor{})
	assert.ErrorIs(t, err, delta.ErrClosed)
	_, _, err = view.Encode(delta.Cursor{})
	assert.ErrorIs(t, err, delta.ErrClosed)
	assert.ErrorIs(t, l.replica.Apply(data), delta.ErrClosed)
}
