package codec_test

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"testing"
	"time"
	"unique"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

type (
	point struct{ X, Y int16 }
	tree  struct {
		Value    int
		Children []*tree
	}
	stamped struct {
		time.Time
		Note string
	}
	left    struct{ Name string }
	right   struct{ Name string }
	selfish *selfish
)

func codecOf[T any](t require.TestingT) *codec.Codec {
	c, err := codec.For(reflect.TypeFor[T]())
	require.NoError(t, err)
	return c
}

func encode[T any](t require.TestingT, v T) []byte {
	data, err := codecOf[T](t).Append(nil, unsafe.Pointer(&v))
	require.NoError(t, err)
	return data
}

func decode[T any](t require.TestingT, data []byte) (v T, err error) {
	return v, codecOf[T](t).Decode(data, unsafe.Pointer(&v))
}

// everyWay returns v after a trip through plain CBOR, a column, JSON and a copy,
// and checks that the routes with and without the Go type give the same bytes.
func everyWay[T any](t require.TestingT, v T) []T {
	c, data := codecOf[T](t), encode(t, v)
	var shape codec.Shape
	require.NoError(t, shape.UnmarshalCBOR(c.Shape().Append(nil)))
	require.Empty(t, shape.Diff(c.Shape()))

	text, err := valuejson.Append(nil, &shape, data)
	require.NoError(t, err)
	back, err := fromJSON(&shape, text)
	require.NoError(t, err, "%s", text)
	require.Equal(t, data, back, "%s", text)

	pair, results := [2]T{v, v}, make([]T, 4)
	column, err := c.AppendColumn(nil, unsafe.Pointer(&pair), 2, codec.DefaultDepth, nil)
	require.NoError(t, err)
	r, packer := wire.NewReader(column), codec.NewPacker(&shape)
	require.NoError(t, shape.Rows(&r, 2, func(_ int, value []byte) error {
		require.Equal(t, data, value)
		return packer.Add(value)
	}))
	require.Equal(t, column, packer.Append(nil))
	require.GreaterOrEqual(t, uint64(len(column)), 2*shape.MinRowSize())

	if c.Fixed() {
		packed, err := c.Pack(unsafe.Pointer(&pair), 2)
		require.NoError(t, err)
		var streamed bytes.Buffer
		w := bufio.NewWriterSize(&streamed, 13)
		require.NoError(t, errors.Join(packed.Emit(w), w.Flush()))
		require.Equal(t, column, streamed.Bytes())
		require.Len(t, column, int(packed.Size()))
	}

	r = wire.NewReader(column)
	require.NoError(t, c.ReadColumnWithin(&r, unsafe.Pointer(&results[0]), 2, codec.DefaultDepth, nil))
	require.NoError(t, c.Decode(data, unsafe.Pointer(&results[2])))
	require.NoError(t, c.Copy(unsafe.Pointer(&results[3]), unsafe.Pointer(&v), 1))
	for i := range results {
		require.True(t, c.Equal(unsafe.Pointer(&v), unsafe.Pointer(&results[i])))
		require.Equal(t, data, encode(t, results[i]))
	}
	return results
}

func exact[T any](t require.TestingT, v T) {
	for _, got := range everyWay(t, v) {
		require.True(t, reflect.DeepEqual(v, got), "%#v came back as %#v", v, got)
	}
}

func TestOrdinaryTypesRoundTrip(t *testing.T) {
	type name string
	type hidden struct {
		lower   int
		Skipped string `json:"-" cbor:"-"`
		Empty   []int  `json:",omitempty"`
		left
		*right
		_ int32
	}
	var nothing []int
	exact(t, name("caf\xe9\x00"))
	exact(t, struct{}{})
	exact(t, [0]int{})
	exact(t, [3]struct{}{})
	exact(t, hidden{lower: 1, Skipped: "kept", Empty: []int{}, left: left{"l"}, right: &right{"r"}})
	exact(t, map[point]string{{1, 2}: "a", {-1, 0}: "b"})
	exact(t, map[string]int{"\xff": 1, "base64": 2})
	exact(t, map[entity.ID][]entity.ID{handle.New(1, 2): {handle.New(3, 4), {}}, {}: nil})
	exact(t, [][]byte{nil, {}, {0, 255}})
	exact(t, []*[]int{nil, &nothing, {}})
	exact(t, []**int{nil, new(*int), new(new(0))})
	exact(t, tree{1, []*tree{{2, nil}, nil, {3, []*tree{}}}})
	exact(t, complex(float32(1.5), -2))
	exact(t, struct {
		Flag  bool
		Grid  [2][3]point
		Bytes [5]byte
		Big   [2]uint64
	}{true, [2][3]point{{{1, 2}}, {2: {-3, 4}}}, [5]byte{1, 2, 3}, [2]uint64{math.MaxUint64, 1 << 53}})
	exact(t, [5000]point{4999: {1, 2}})
	exact(t, []int64{math.MinInt64, math.MaxInt64})
}

func TestRandomValuesRoundTrip(t *testing.T) {
	type fixed struct {
		A int8
		B [3]float32
		C bool
		D [2]point
		E uint64
		F float64
	}
	type mixed struct {
		Fixed fixed
		Text  string
		List  []*fixed
		Table map[int32][]string
		Keyed map[point]*bool
	}
	rapid.Check(t, func(t *rapid.T) {
		exact(t, rapid.Make[fixed]().Draw(t, "fixed"))
		exact(t, rapid.Make[mixed]().Draw(t, "mixed"))
	})
}

func TestFloatsKeepTheirBits(t *testing.T) {
	for _, bits := range []uint64{1 << 63, 0x7ff0000000000000, 0xfff0000000000000, 0x7ff0000000000001, 0xfff8000000000abc, math.Float64bits(math.NaN()), 1} {
		for _, got := range everyWay(t, math.Float64frombits(bits)) {
			assert.Equal(t, bits, math.Float64bits(got))
		}
	}
	for _, bits := range []uint32{1 << 31, 0x7f800001, 0xffc00abc, 0x7fc00000, 0x7f7fffff, 1} {
		for _, got := range everyWay(t, []float32{math.Float32frombits(bits)}) {
			assert.Equal(t, bits, math.Float32bits(got[0]))
		}
	}
	everyWay(t, map[float64]int{math.NaN(): 1, math.Copysign(0, -1): 2})
}

func TestTimesKeepNanosecondsAndZone(t *testing.T) {
	zones := []*time.Location{time.UTC, time.Local, time.FixedZone("CET", 3600), time.FixedZone("", 0), time.FixedZone("odd]\xff", -61)}
	if paris, err := time.LoadLocation("Europe/Paris"); err == nil {
		zones = append(zones, paris)
	}
	for _, zone := range zones {
		for _, year := range []int{-5000, 1, 2031, 40000} {
			v := stamped{time.Date(year, 1, 2, 3, 4, 5, 6, zone), "the embedded marshalers would drop this"}
			for _, got := range everyWay(t, v) {
				assert.Equal(t, v.Note, got.Note)
				assert.Equal(t, v.AddDate(0, 6, 0).String(), got.AddDate(0, 6, 0).String())
			}
		}
	}
	type born time.Time
	exact(t, born{})
	now := time.Now()
	assert.Equal(t, now.Round(0), everyWay(t, now)[0])
}

type ownCBOR struct{ run func() }

func (o ownCBOR) MarshalCBOR() ([]byte, error) { return cbor.Marshal(o.run != nil) }

func (o *ownCBOR) UnmarshalCBOR(data []byte) error {
	var set bool
	err := cbor.Unmarshal(data, &set)
	if set {
		o.run = func() {}
	}
	return err
}

type lossyEnum uint8

func (lossyEnum) MarshalText() ([]byte, error) { return []byte("unknown"), nil }
func (*lossyEnum) UnmarshalText([]byte) error  { return nil }

type lossyColor struct{ red float32 }

func (lossyColor) MarshalText() ([]byte, error) { return []byte("reddish"), nil }
func (*lossyColor) UnmarshalText([]byte) error  { return nil }

type textOnly struct{ value any }

func (o textOnly) MarshalText() ([]byte, error) { return []byte(o.value.(string)), nil }

func (o *textOnly) UnmarshalText(text []byte) error {
	o.value = string(text)
	return nil
}

func TestOwnMarshalersAreUsedForOpaqueTypes(t *testing.T) {
	type dice struct {
		rand.PCG
		Sides int64
	}
	exact(t, dice{*rand.NewPCG(1, 2), 6})
	exact(t, new(big.Int).Lsh(big.NewInt(3), 200))
	exact(t, lossyEnum(7))
	exact(t, lossyColor{0.3})
	exact(t, textOnly{"\xff"})
	address := netip.MustParseAddr("127.0.0.1")
	for _, got := range everyWay(t, address) {
		assert.True(t, got.Is4())
	}
	assert.NotNil(t, everyWay(t, &ownCBOR{func() {}})[0].run)
	assert.Equal(t, "{PCG binary; Sides int64}", codecOf[dice](t).Shape().String())
}

func TestTypesThatWouldLoseDataAreRefusedByField(t *testing.T) {
	type inner struct{ Callback func() }
	type key struct{ Index *map[key]int }
	for path, v := range map[string]any{
		"field Any: ":           struct{ Any any }{},
		"field List.Callback: ": struct{ List []inner }{},
		"field done: ":          struct{ done chan int }{nil},
		"field Raw: ":           struct{ Raw unsafe.Pointer }{},
		"field ByNode: ":        struct{ ByNode map[*tree]int }{},
		"field Index: ":         key{},
		"field Zone: ":          struct{ Zone *time.Location }{},
		"field Word: ":          struct{ Word unique.Handle[string] }{},
		"field Dice.src: ":      struct{ Dice *rand.Rand }{},
	} {
		_, err := codec.For(reflect.TypeOf(v))
		require.ErrorIs(t, err, codec.ErrUnsupported)
		assert.ErrorContains(t, err, path)
	}
}

func TestCyclesAreErrors(t *testing.T) {
	loop := &tree{}
	loop.Children = []*tree{loop, loop}
	_, err := codecOf[tree](t).Append(nil, unsafe.Pointer(loop))
	require.ErrorIs(t, err, codec.ErrDepth)
	assert.Less(t, len(err.Error()), 200)
	assert.False(t, codecOf[tree](t).Equal(unsafe.Pointer(loop), unsafe.Pointer(loop)))

	var self selfish
	self = &self
	_, err = codecOf[selfish](t).Append(nil, unsafe.Pointer(&self))
	assert.ErrorIs(t, err, codec.ErrDepth)
}

func TestDepthLimitIsTheSameOnBothSides(t *testing.T) {
	c, v := codecOf[tree](t), tree{Children: []*tree{{Children: []*tree{{}}}}}
	column, err := c.AppendColumn(nil, unsafe.Pointer(&v), 1, 5, nil)
	require.NoError(t, err)
	for depth, want := range map[int]error{4: codec.ErrDepth, 5: nil} {
		r := wire.NewReader(column)
		_, err := c.AppendColumn(nil, unsafe.Pointer(&v), 1, depth, nil)
		assert.ErrorIs(t, err, want)
		assert.ErrorIs(t, c.ReadColumnWithin(&r, unsafe.Pointer(new(tree)), 1, depth, nil), want)
		assert.ErrorIs(t, c.Shape().Check(encode(t, v), depth), want)
	}
}

func TestLocalHandlesAreRefusedByField(t *testing.T) {
	type squad struct{ Members [2]entity.ID }
	type army struct{ Squads []squad }
	local := squad{[2]entity.ID{1: handle.New(handle.FirstLocal+1, 1)}}
	v := army{[]squad{{}, local}}
	_, err := codecOf[army](t).AppendShared(nil, unsafe.Pointer(&v))
	require.ErrorIs(t, err, codec.ErrLocal)
	require.ErrorContains(t, err, "field Squads[1].Members[1]: L1v1")
	require.ErrorIs(t, codecOf[army](t).Read(new(wire.NewReader(encode(t, v))), unsafe.Pointer(new(army))), codec.ErrLocal)

	_, err = codecOf[squad](t).AppendColumn(nil, unsafe.Pointer(&v.Squads[0]), 2, codec.DefaultDepth, nil)
	var row *codec.RowError
	require.ErrorAs(t, err, &row)
	assert.Equal(t, 1, row.Row)
	assert.ErrorContains(t, err, "field Members[1]: L1v1")
}

func TestEncodingIsCanonicalCBOR(t *testing.T) {
	type sample struct {
		Zebra map[string]int
		Ox    []point
		A     *string
	}
	v := sample{map[string]int{"bb": 1, "c": -2, "aaa": 300}, []point{{1, 2}}, new("s")}
	mode, err := cbor.CoreDetEncOptions().EncMode()
	require.NoError(t, err)
	want, err := mode.Marshal(v)
	require.NoError(t, err)
	assert.Equal(t, want, encode(t, v))
}
