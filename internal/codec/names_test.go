package codec_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

func structWith(name string, field reflect.Type) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: name, Type: field}})
}

// savedColumn returns the shape of a type as a file gives it back, and a column of some values.
func savedColumn(t *testing.T, values reflect.Value) (*codec.Shape, wire.Reader) {
	c, err := codec.For(values.Type().Elem())
	require.NoError(t, err)
	var shape codec.Shape
	require.NoError(t, shape.UnmarshalCBOR(c.Shape().Append(nil)))
	column, err := c.AppendColumn(nil, values.UnsafePointer(), values.Len(), codec.DefaultDepth, nil)
	require.NoError(t, err)
	return &shape, wire.NewReader(column)
}

func TestAFieldWithALongNameIsReadAndConvertedWithinTheAllowance(t *testing.T) {
	const rows = 100
	name := strings.Repeat("N", 5000)
	saved := reflect.MakeSlice(reflect.SliceOf(structWith(name, reflect.TypeFor[int16]())), rows, rows)
	saved.Index(7).Field(0).SetInt(-3)
	wider := reflect.MakeSlice(reflect.SliceOf(structWith(name, reflect.TypeFor[int64]())), rows, rows)
	c, err := codec.For(wider.Type().Elem())
	require.NoError(t, err)
	convert := func(room codec.Allowance) error {
		shape, column := savedColumn(t, saved)
		upgrade, err := c.Upgrade(shape, 0, &codec.Evolution{})
		require.NoError(t, err)
		upgrade.Allowance = &room
		return upgrade.ReadColumn(&column, wider.UnsafePointer(), rows, codec.DefaultDepth)
	}
	require.ErrorIs(t, convert(100_000), codec.ErrGrowth)
	require.NoError(t, convert(1_000_000))
	assert.EqualValues(t, -3, wider.Index(7).Field(0).Int())
}

func TestALongNameInALongArrayCannotClaimGigabytes(t *testing.T) {
	element := structWith(strings.Repeat("N", 1<<20), reflect.TypeFor[uint8]())
	shape, column := savedColumn(t, reflect.MakeSlice(reflect.SliceOf(reflect.ArrayOf(2000, element)), 1, 1))
	assert.ErrorIs(t, shape.Rows(&column, 1, func(int, []byte) error { return nil }), codec.ErrGrowth)
}
