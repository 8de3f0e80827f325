package codec_test

import (
	"io"
	"math"
	"os"
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

func equal[T any](t *testing.T, a, b T) bool {
	return codecOf[T](t).Equal(unsafe.Pointer(&a), unsafe.Pointer(&b))
}

func TestEqualTellsApartWhatEncodingDoes(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	assert.False(t, equal(t, 0, negativeZero))
	assert.False(t, equal(t, nil, []int{}))
	assert.False(t, equal(t, nil, map[int]int{}))
	assert.False(t, equal(t, []string{"a"}, []string{"b"}))
	assert.False(t, equal(t, map[int]int{1: 0}, map[int]int{2: 0}))
	assert.False(t, equal(t, map[int]int{1: 0}, map[int]int{1: 1}))
	assert.False(t, equal(t, map[float64]int{0: 1}, map[float64]int{negativeZero: 1}))
	assert.False(t, equal(t, &tree{Value: 1}, &tree{Value: 2}))
}

func TestLeavesDescribeFixedTypes(t *testing.T) {
	type padded struct {
		On    bool
		Slots [2]point
		Owner entity.ID
		Tint  [3]float32
	}
	c := codecOf[padded](t)
	assert.Equal(t, []codec.Leaf{
		{Path: "On", Kind: codec.Bool, Count: 1, Offset: 0, Size: 1},
		{Path: "Slots[0].X", Kind: codec.Int16, Count: 1, Offset: 2, Size: 2},
		{Path: "Slots[0].Y", Kind: codec.Int16, Count: 1, Offset: 4, Size: 2},
		{Path: "Slots[1].X", Kind: codec.Int16, Count: 1, Offset: 6, Size: 2},
		{Path: "Slots[1].Y", Kind: codec.Int16, Count: 1, Offset: 8, Size: 2},
		{Path: "Owner", Kind: codec.Handle, Count: 1, Offset: unsafe.Offsetof(padded{}.Owner), Size: 8},
		{Path: "Tint", Kind: codec.Float32, Count: 3, Offset: unsafe.Offsetof(padded{}.Tint), Size: 12},
	}, c.Leaves())
	assert.False(t, c.Dense())
	assert.True(t, codecOf[point](t).Dense())
	assert.False(t, codecOf[left](t).Fixed())

	var a, b padded
	*(*byte)(unsafe.Add(unsafe.Pointer(&b), 1)) = 0xff
	assert.True(t, c.Equal(unsafe.Pointer(&a), unsafe.Pointer(&b)), "padding is not compared")
}

func TestFixedColumnsAllocateNothing(t *testing.T) {
	c, values, buf := codecOf[point](t), make([]point, 100), make([]byte, 0, 1000)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		data, _ := c.AppendColumn(buf, unsafe.Pointer(&values[0]), len(values), 1, nil)
		r := wire.NewReader(data)
		_ = c.ReadColumnWithin(&r, unsafe.Pointer(&values[0]), len(values), 1, nil)
	}))
}

func TestCopySharesNoMemory(t *testing.T) {
	type bag struct {
		Lists map[string][]int
		Best  [1]*point
	}
	original := []bag{{}, {map[string][]int{"a": {1}}, [1]*point{{1, 2}}}}
	copies := make([]bag, 2)
	require.NoError(t, codecOf[bag](t).Copy(unsafe.Pointer(&copies[0]), unsafe.Pointer(&original[0]), 2))
	original[1].Lists["a"][0], original[1].Lists["b"], original[1].Best[0].X = 9, nil, 9
	assert.Equal(t, []bag{{}, {map[string][]int{"a": {1}}, [1]*point{{1, 2}}}}, copies)
}

func TestCopierDuplicatesDataAndSharesTheRest(t *testing.T) {
	type view struct {
		Loop  *tree
		File  *os.File
		Err   error
		Done  chan int
		Hooks []func()
	}
	original := view{&tree{}, os.Stdin, io.EOF, make(chan int), []func(){func() {}}}
	original.Loop.Children = []*tree{original.Loop}
	var copied view
	codec.CopierFor(reflect.TypeFor[view]()).Copy(unsafe.Pointer(&copied), unsafe.Pointer(&original), 1)
	original.Hooks[0] = nil
	assert.NotSame(t, original.Loop, copied.Loop)
	assert.Same(t, copied.Loop, copied.Loop.Children[0])
	assert.Same(t, os.Stdin, copied.File)
	assert.Same(t, io.EOF, copied.Err)
	assert.Equal(t, original.Done, copied.Done)
	assert.NotNil(t, copied.Hooks[0])
}

func TestRemapReachesEveryHandle(t *testing.T) {
	type target entity.ID
	type links struct {
		One, None entity.ID
		list      []target
		Keyed     map[entity.ID]*entity.ID
	}
	id := func(index uint32) entity.ID { return handle.New(index, 1) }
	c, v := codecOf[links](t), links{id(1), entity.ID{}, []target{target(id(2))}, map[entity.ID]*entity.ID{id(3): new(id(5)), id(4): nil}}
	require.NoError(t, c.Remap(unsafe.Pointer(&v), 1, func(e entity.ID) entity.ID { return id(e.Index() + 1) }))
	assert.Equal(t, links{id(2), entity.ID{}, []target{target(id(3))}, map[entity.ID]*entity.ID{id(4): new(id(6)), id(5): nil}}, v)
	assert.ErrorIs(t, c.Remap(unsafe.Pointer(&v), 1, func(entity.ID) entity.ID { return id(0) }), codec.ErrValue)
}

func TestDiffNamesTheField(t *testing.T) {
	shape := codecOf[struct{ Path []point }](t).Shape()
	for want, other := range map[string]*codec.Codec{
		"field Path[].X is int16 here and int32 there": codecOf[struct{ Path []struct{ X, Y int32 } }](t),
		"field Path[].Y is missing there":              codecOf[struct{ Path []struct{ X int16 } }](t),
		"field Path[] has its fields in another order": codecOf[struct{ Path []struct{ Y, X int16 } }](t),
		"field Way is missing here":                    codecOf[struct{ Way []point }](t),
	} {
		assert.Equal(t, want, shape.Diff(other.Shape()))
		assert.NotEqual(t, shape.Fingerprint(), other.Fingerprint())
	}
}

func TestImpossibleShapesAreRefused(t *testing.T) {
	for _, shape := range []any{
		"int128", "struct", []any{"slice"}, []any{"enclosing", 1}, []any{"slice", []any{"enclosing", 0}},
		[]any{"array", 1, []any{"enclosing", 1}}, []any{"struct", []any{"A", "bool"}, []any{"A", "bool"}},
	} {
		assert.ErrorIs(t, new(codec.Shape).UnmarshalCBOR(foreign(t, shape)), codec.ErrMalformed, "%v", shape)
	}
}

func TestDescriptionsAreBounded(t *testing.T) {
	const levels = 60
	up := func(n int) any { return []any{"pointer", []any{"enclosing", n}} }
	var nested any = "bool"
	for range levels {
		nested = []any{"struct", []any{"A", up(3)}, []any{"B", up(3)}, []any{"In", nested}}
	}
	shape := new(codec.Shape)
	require.NoError(t, shape.UnmarshalCBOR(foreign(t, []any{"struct", []any{"In", nested}})))
	for range levels {
		shape = shape.Field("In")
	}
	assert.Less(t, len(shape.String()), 1100)
}

func TestJSONKeepsWhatItCannotSay(t *testing.T) {
	type odd struct {
		Z    float64
		Big  int64
		Who  map[entity.ID]string
		Keys map[point]bool
	}
	v := odd{math.Float64frombits(0x7ff8000000000abc), 1 << 60, map[entity.ID]string{handle.New(12, 3): "\xff"}, map[point]bool{{1, 2}: true}}
	text, err := valuejson.Append(nil, codecOf[odd](t).Shape(), encode(t, v))
	require.NoError(t, err)
	assert.Equal(t, `{"Z":"NaN:7ff8000000000abc","Big":"1152921504606846976","Who":{"12v3":{"base64":"/w=="}},"Keys":[[{"X":1,"Y":2},true]]}`, string(text))
}

func TestJSONNumbersMayBeSpelledAnyWay(t *testing.T) {
	shape := codecOf[[]int64](t).Shape()
	data, err := fromJSON(shape, []byte(`[1.0, 1e3, "-7", -0, 9007199254740993, 120e-1]`))
	require.NoError(t, err)
	assert.Equal(t, encode(t, []int64{1, 1000, -7, 0, 9007199254740993, 12}), data)
	for _, bad := range []string{`[1.5]`, `[1e19]`, `[1e999999]`, `["0x10"]`, `[null]`, `[true]`, `[[]]`} {
		_, err := fromJSON(shape, []byte(bad))
		assert.ErrorIs(t, err, codec.ErrMismatch, bad)
	}
}

func fromJSON(shape *codec.Shape, text []byte) ([]byte, error) {
	tree, err := jsonfile.Parse(text, nil)
	if err != nil {
		return nil, err
	}
	reader := valuejson.Reader{AllowLocal: true, Spare: valuejson.DefaultSpare}
	return reader.Append(nil, shape, tree)
}
