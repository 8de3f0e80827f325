package entity_test

import (
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
)

func parse(t *testing.T, text string) (e entity.ID) {
	require.NoError(t, e.UnmarshalText([]byte(text)))
	return e
}

func TestHandlesRoundTripAndKeepTheirOrder(t *testing.T) {
	var before entity.ID
	for i, text := range []string{"none", "0v1", "0v4294967295", "1v1", "2147483647v2", "L0v1", "L2147483647v4294967295"} {
		e := parse(t, text)
		written, err := e.MarshalText()
		require.NoError(t, err)
		assert.Equal(t, text, string(written))
		assert.Equal(t, []bool{i == 0, text[0] == 'L'}, []bool{e.IsZero(), e.IsLocal()})
		assert.Equal(t, min(i, 1), entity.Compare(e, before))

		data, err := cbor.Marshal(e)
		require.NoError(t, err)
		require.NoError(t, cbor.Unmarshal(data, &before))
		assert.Equal(t, e, before)
	}
}

func TestWhatIsNoHandleIsRefusedAndChangesNothing(t *testing.T) {
	e := parse(t, "12v3")
	for _, text := range []string{"", "12", "v3", "12v", "-1v1", "+1v1", "1v1v1", "2147483648v1", "1v4294967296", "LL1v1", " 1v1"} {
		assert.ErrorIs(t, e.UnmarshalText([]byte(text)), entity.ErrSyntax, "%q", text)
	}
	for _, data := range []string{"", "\x20", "\x61a", "\x1b\x00", "\x01\x01"} {
		assert.ErrorIs(t, e.UnmarshalCBOR([]byte(data)), entity.ErrSyntax, "%q", data)
	}
	assert.Equal(t, []uint32{12, 3}, []uint32{e.Index(), e.Generation()})
}

func TestAHandleIsReadFromWhateverTheLibraryTakesForANumber(t *testing.T) {
	items := []string{
		"\x1b\x00\x00\x00\x03\x00\x00\x00\x0c", "\x40", "\x45\x03\x00\x00\x00\x0c", "\x5f\x41\x03\x42\x00\x0c\xff", "\x5f\x61a\xff",
		"\x49\x00\x01\x02\x03\x04\x05\x06\x07\x08", "\x49\x01\x00\x00\x00\x00\x00\x00\x00\x00", "\xf8\x20", "\xf8\x10", "\xf9\x3c\x00",
	}
	for first := range 256 {
		items = append(items, string([]byte{byte(first)}))
	}
	accepted := 0
	for _, tags := range []string{"", "\xc0", "\xc1", "\xc2", "\xc3", "\xd5", "\xd9\xd9\xf7", "\xd9\xd9\xf7\xc2", "\xd8\x02", "\xc1\xc2", "\xc2\xc6"} {
		for _, item := range items {
			data, e := []byte(tags+item), parse(t, "1v1")
			var bits uint64
			if cbor.Unmarshal(data, &bits) != nil {
				assert.ErrorIs(t, e.UnmarshalCBOR(data), entity.ErrSyntax, "%x", data)
				continue
			}
			require.NoError(t, e.UnmarshalCBOR(data), "%x", data)
			written, err := e.MarshalCBOR()
			require.NoError(t, err)
			expected, err := cbor.Marshal(bits)
			require.NoError(t, err)
			assert.Equal(t, expected, written, "%x", data)
			accepted++
		}
	}
	assert.Greater(t, accepted, 100)
}
