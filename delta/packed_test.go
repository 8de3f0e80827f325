package delta_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/bitpack"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

// packedStory returns a whole state and three deltas that between them use all of format 2.
func packedStory(t testing.TB) (server *group.Group, deltas [][]byte) {
	l := newPackedLink(t)
	g := l.server
	es := g.SpawnN(12, Position{1, 2}, Health{-3, true, 4, [3]uint8{5, 6, 7}}, Aim{})
	for i, e := range es {
		group.Set(g, e, Target{es[i]})
	}
	board := g.Spawn(Bag{Items: []string{"a line of some length"}}, Terrain{Heights: [20]float32(slices.Repeat([]float32{2}, 20))}, Frozen{})
	resources.Insert(g, Score{7})
	resources.Insert(g.World("core"), Weather{make([]uint8, 30)})
	deltas = append(deltas, withFixedRun(l.sync()))
	for step := range 3 {
		for i, e := range es[:9] {
			group.Mut[Aim](g, e).Range += float64(i*i) + 0.25*float64(i%2*step)
			group.Mut[Position](g, e).X += float32(i % 3)
		}
		group.Mut[Aim](g, es[0]).Angle += 2 // it leaves its grid
		group.Mut[Terrain](g, board).Tiles[100*step]++
		group.Mut[Terrain](g, board).Heights[3] *= 1.5
		bag := group.Mut[Bag](g, board)
		bag.Items = append(bag.Items, fmt.Sprint("line ", step))
		resources.Mut[Weather](g.World("core")).Clouds[step]++
		g.Despawn(es[9+step])
		g.Spawn(Aim{-1, 5000}, Bag{})
		group.Remove[Health](g, es[step])
		tags.Named(g, "red").Add(es[step])
		resources.Remove[Score](g)
		g.Step()
		deltas = append(deltas, withFixedRun(l.sync()))
	}
	return g, deltas
}

// The writer is free to choose among codes, so only reading is pinned.
func TestGoldenDeltasOfFormat2AreRead(t *testing.T) {
	server, deltas := packedStory(t)
	client := newGame()
	replica := delta.NewReplica(client)
	for i, data := range deltas {
		path := fmt.Sprintf("testdata/v2-%d.cbor", i)
		if _, err := os.Stat(path); *update && err != nil {
			require.NoError(t, os.WriteFile(path, data, 0o644))
		}
		golden, err := os.ReadFile(path)
		require.NoError(t, err)
		var items []any
		require.NoError(t, cbor.Unmarshal(golden, &items), "any decoder reads it")
		assert.Len(t, items, 17)
		assert.LessOrEqual(t, len(data), len(golden)+4)
		require.NoError(t, replica.Apply(golden))
	}
	assert.Equal(t, modelOf(server), modelOf(client))
}

// packedReplica returns a replica that has applied some deltas.
func packedReplica(t *testing.T, deltas [][]byte) (*group.Group, *delta.Replica) {
	client := newGame()
	replica := delta.NewReplica(client, delta.Limits{Index: 1 << 12})
	for _, data := range deltas {
		require.NoError(t, replica.Apply(data))
	}
	return client, replica
}

func applyAnythingPacked(t *testing.T, earlier [][]byte, body []byte) (err error) {
	client, replica := packedReplica(t, earlier)
	before := saved(t, client)
	if err = replica.Apply(seal(body)); err != nil {
		require.Equal(t, before, saved(t, client))
	} else {
		requireSound(t, client, replica)
	}
	return err
}

func TestDamageToFormat2UnderARightChecksumIsAllOrNothing(t *testing.T) {
	_, deltas := packedStory(t)
	r, refused := rand.New(rand.NewPCG(5, 5)), 0
	for range *mutants / 5 {
		at := r.IntN(len(deltas))
		if applyAnythingPacked(t, deltas[:at], damage(r, unsealed(deltas[at]))) != nil {
			refused++
		}
	}
	assert.Greater(t, refused, *mutants/10)
}

// A group takes far longer to make and check than a delta to decode, so only a
// sixteenth of what the decoder accepts goes on to a replica. Fuzz it with -fuzzminimizetime 0.
func FuzzApplyFormat2(f *testing.F) {
	_, deltas := packedStory(f)
	for at, data := range deltas {
		f.Add(uint8(at), unsealed(data))
	}
	bounds, describe := deltafile.Bounds{Types: 64, Entities: 64, Index: 1 << 12, Memory: 1 << 22}, describerOf(f, deltas[0])
	f.Fuzz(func(t *testing.T, at uint8, body []byte) {
		var m deltafile.Message
		earlier, decoder := deltas[:int(at)%len(deltas)], deltafile.Expander{Describe: describe}
		for _, data := range earlier {
			require.NoError(t, decoder.Parse(&m, data, bounds))
		}
		if decoder.Parse(&m, seal(body), bounds) != nil {
			return
		}
		m.Packed = false
		require.NoError(t, new(deltafile.Message).Parse(seal(m.AppendBody(m.Append(nil)))), "it expands to format 1")
		if wire.Checksum(0, body)%16 == 0 {
			_ = applyAnythingPacked(t, earlier, body)
		}
	})
}

// describerOf knows the components of a whole state. As the tool does, it takes any
// other that describes itself.
func describerOf(t testing.TB, whole []byte) func(deltafile.Type) (deltafile.Description, error) {
	var m deltafile.Message
	require.NoError(t, new(deltafile.Expander).Parse(&m, whole, deltafile.Bounds{Types: 64, Index: 64, Memory: 1 << 22}))
	known := map[uint32]deltafile.Description{}
	for _, s := range m.Components {
		d, err := deltafile.ParseDescription(s.Description)
		require.NoError(t, err)
		known[s.Fingerprint] = d
	}
	return func(t deltafile.Type) (deltafile.Description, error) {
		if d, ok := known[t.Fingerprint]; ok {
			return d, nil
		}
		return deltafile.ParseDescription(t.Description)
	}
}

func TestAFewBitsCannotClaimMillionsOfRows(t *testing.T) {
	l := newPackedLink(t)
	l.server.Spawn(Position{})
	var items []any
	require.NoError(t, cbor.Unmarshal(l.sync(), &items))
	var w bitpack.Writer
	w.Flag(false)
	w.Runs(bitpack.Runs{{End: 4_000_000}})
	items[5], items[12].([]any)[0].([]any)[5] = 9, w.Bytes() // a later capture, and the first component's values
	body := wire.AppendArray(nil, len(items))
	for _, item := range items[:len(items)-1] {
		encoded, err := cbor.Marshal(item)
		require.NoError(t, err)
		body = append(body, encoded...)
	}
	assert.Less(t, allocatedBy(func() { assert.Error(t, l.replica.Apply(seal(body))) }), uint64(1<<16))
}

func TestWhatFormat2ExpandsToIsWithinTheLimitOnMemory(t *testing.T) {
	type Wide struct{ Rows [256][16]uint64 }
	server := groupOf(member.Define[Wide]("wide"))
	server.SpawnN(1000, Wide{})
	data, _, err := delta.NewSource(server).Since(delta.Cursor{}.WithFormat(2))
	require.NoError(t, err)
	require.Less(t, len(data), 10_000)
	replica := delta.NewReplica(groupOf(member.Define[Wide]("wide")), delta.Limits{Memory: 1 << 20})
	assert.Less(t, allocatedBy(func() { err = replica.Apply(data) }), uint64(2<<20))
	require.ErrorIs(t, err, delta.ErrLimit)
	assert.ErrorContains(t, err, "Limits.Memory")
}

// Noise has every kind of field.
type Noise struct {
	A uint8
	B int16
	C float32
	D float64
	E int64
	F [3]int8
	G [40]uint16
	H float32
	I [20]float64
	J float64
}

func bitsOf(t *testing.T, n Noise) []byte {
	data, err := binary.Append(nil, binary.LittleEndian, &n)
	require.NoError(t, err)
	return data
}

func TestNoiseArrivesExactlyAndCostsAtMostTwoPercentMore(t *testing.T) {
	type Text struct{ Bytes []byte }
	var sizes [2][]int
	for i, l := range []*link{newLink(t), newPackedLink(t)} {
		for _, g := range []*group.Group{l.server, l.client} {
			g.Register(member.Define[Text]("text"), member.Define[Noise]("noise",
				member.Quantize("H", 0, 255, 1), member.Quantize("I", 0, 255, 1), member.Quantize("J", 10, 20, 1)))
		}
		source := rand.NewChaCha8([32]byte{})
		r, es := rand.New(source), l.server.SpawnN(1500)
		for range 4 {
			for _, e := range es {
				var noise Noise
				text := Text{make([]byte, 3)}
				_, _ = source.Read(text.Bytes)
				require.NoError(t, binary.Read(source, binary.LittleEndian, &noise))
				if noise.J > 9 && noise.J < 21 {
					noise.J = 15
				}
				noise.H = float32(r.IntN(256))
				for j := range noise.I {
					noise.I[j] = float64(r.IntN(256))
				}
				group.Set(l.server, e, noise)
				group.Set(l.server, e, text)
			}
			group.Mut[Noise](l.server, es[0]).J = 0       // outside its grid, with the bits of a code
			group.Mut[Noise](l.server, es[1]).J = 15e-324 // likewise
			l.sync()
			for _, e := range es {
				require.Equal(t, bitsOf(t, get[Noise](t, l.server, e)), bitsOf(t, get[Noise](t, l.client, e)))
			}
		}
		usage := l.source.Usage()
		slices.SortFunc(usage, func(a, b delta.Usage) int { return strings.Compare(a.Name+a.Field, b.Name+b.Field) })
		for _, u := range usage {
			sizes[i] = append(sizes[i], int(u.Bytes))
		}
	}
	require.Len(t, sizes[1], 12)
	for field, size := range sizes[0] {
		assert.LessOrEqual(t, sizes[1][field], size*102/100, "field %d", field)
	}
}

func TestAReplicasOwnWritesAreNoBaseline(t *testing.T) {
	inBothFormats(t, func(t *testing.T, l *link) {
		e := l.server.Spawn(Position{1, 1}, Bag{Items: []string{"a line of some length"}})
		l.sync()
		for step := range 4 {
			group.Set(l.client, e, Position{-7, -7})
			group.Mut[Bag](l.client, e).Items[0] = "mine"
			group.Mut[Position](l.server, e).X++
			bag := group.Mut[Bag](l.server, e)
			bag.Items = append(bag.Items, "more")
			l.send()
			require.Equal(t, Position{float32(2 + step), -7}, get[Position](t, l.client, e), "Y was not sent")
			require.Equal(t, *bag, get[Bag](t, l.client, e))
		}
	})
}

func TestAReplicaThatLacksABaselineSaysSoAndRecovers(t *testing.T) {
	l := newPackedLink(t)
	e := l.server.Spawn(Position{})
	l.sync()
	group.Set(l.client, e, Label{"kept"})
	first := l.replica.Cursor()
	moveAll(l.server)
	_, skipped := l.since(first)
	moveAll(l.server)
	l.sync()
	moveAll(l.server)
	data, _ := l.since(skipped)
	require.ErrorIs(t, l.replica.Apply(data), delta.ErrGap, "it has passed that cursor, but never stood there")
	assert.False(t, l.replica.Cursor().IsZero())
	l.sync()

	moveAll(l.server)
	data, _ = l.since(l.replica.Cursor())
	body := unsealed(data)
	body[len(body)-1]++ // as if its baselines were other numbers
	require.ErrorIs(t, l.replica.Apply(seal(body)), delta.ErrGap)
	assert.True(t, l.replica.Cursor().IsZero())
	l.sync()
	assert.True(t, group.Has[Label](l.client, e))
}

func TestACursorWithoutBaselinesIsAnsweredInFormat1(t *testing.T) {
	l := newLink(t)
	l.server.Spawn(Position{})
	l.sync()
	l.packed = true
	moveAll(l.server)
	assert.EqualValues(t, 1, l.sync()[1])
	load(t, l.server, saved(t, l.server))
	data, _ := l.since(delta.Cursor{})
	require.NoError(t, l.replica.Apply(data))
	l.packed = false
	assert.EqualValues(t, 2, l.sync()[1], "the cursor asks by itself")
}

func TestCursorsOfFormat2AreMarshaled(t *testing.T) {
	l := newPackedLink(t)
	cursors := []delta.Cursor{delta.Cursor{}.WithFormat(2), l.source.Cursor().WithFormat(2)}
	for range 2 {
		l.sync()
		cursors = append(cursors, l.replica.Cursor())
	}
	for _, c := range cursors {
		data, err := cbor.Marshal(c)
		require.NoError(t, err)
		var read delta.Cursor
		require.NoError(t, cbor.Unmarshal(data, &read))
		assert.Equal(t, c, read)
	}
}

func TestClientsAtOneCursorShareAnEncodingOfFormat2(t *testing.T) {
	l := newPackedLink(t)
	l.server.SpawnN(100, Position{})
	view := delta.NewView(l.source)
	view.ShowAll()
	other := delta.NewReplica(newGame())
	for range 3 {
		moveAll(l.server)
		data := l.sendThrough(view)
		same, _, err := view.Encode(other.Cursor().WithFormat(2))
		require.NoError(t, err)
		require.Same(t, &data[0], &same[0])
		require.NoError(t, other.Apply(same))
	}
}

func TestBaselinesStayWithinTheirLimits(t *testing.T) {
	const limit = 1 << 20
	l := newPackedLink(t, delta.Baselines(limit))
	l.replica.Close()
	l.replica = delta.NewReplica(l.client, delta.Limits{Baselines: 2 * limit})
	l.server.SpawnN(20_000, Position{})
	for range 4 {
		moveAll(l.server)
		l.send()
	}
	stalled, before := l.replica.Cursor(), heapInUse()
	l.replica.Mark()
	for range 100 { // each would keep 160 kB on either side
		moveAll(l.server)
		data, _ := l.since(stalled)
		require.NoError(t, l.replica.Apply(data))
	}
	assert.Less(t, heapInUse()-before, int64(3*limit))
	l.sync()
}

func TestUsageAddsUpToWhatWasSent(t *testing.T) {
	inBothFormats(t, func(t *testing.T, l *link) {
		r, es := rand.New(rand.NewPCG(1, 1)), l.server.SpawnN(500, Position{})
		resources.Insert(l.server, Score{1})
		sent := 0
		for range 5 {
			for _, e := range es {
				group.Mut[Position](l.server, e).Y = r.Float32()
			}
			sent += len(l.sync())
		}
		usage := l.source.Usage()
		assert.Equal(t, delta.Usage{Name: "position", Field: "Y", Bytes: usage[0].Bytes}, usage[0])
		for _, u := range usage {
			sent -= int(u.Bytes)
		}
		assert.InDelta(t, 0, sent, float64(len(usage)))
	})
}
