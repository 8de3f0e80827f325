package codec_test

import (
	"bytes"
	"fmt"
	"testing"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// BenchmarkAgainstLibrary writes and reads a column of 10,000 values with the codec
// and with fxamacker/cbor. For the inventory both write the same bytes.
func BenchmarkAgainstLibrary(b *testing.B) {
	type (
		motion struct{ X, Y, Z, Heading float32 }
		item   struct {
			Name  string
			Count uint16
		}
		inventory struct {
			Gold  int64
			Items []item
		}
	)
	motions, inventories := make([]motion, 10_000), make([]inventory, 10_000)
	for i := range motions {
		motions[i] = motion{float32(i) / 3, 2, 3, 0.1}
		inventories[i] = inventory{int64(i), []item{{"rope", 1}, {fmt.Sprint("arrow ", i%7), uint16(i)}}}
	}
	b.Run("motion", func(b *testing.B) { againstLibrary(b, motions) })
	b.Run("inventory", func(b *testing.B) { againstLibrary(b, inventories) })
}

func againstLibrary[T any](b *testing.B, values []T) {
	c, n := codecOf[T](b), len(values)
	library, err := cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.UserBufferEncMode()
	require.NoError(b, err)
	var (
		ours   []byte
		theirs bytes.Buffer
		back   = make([]T, n)
	)
	steps := []struct {
		name string
		run  func() error
	}{
		{"write/codec", func() (err error) {
			ours, err = c.AppendColumn(ours[:0], unsafe.Pointer(&values[0]), n, codec.DefaultDepth, nil)
			return err
		}},
		{"write/library", func() error { theirs.Reset(); return library.MarshalToBuffer(values, &theirs) }},
		{"read/codec", func() error {
			clear(back)
			return c.ReadColumnWithin(new(wire.NewReader(ours)), unsafe.Pointer(&back[0]), n, codec.DefaultDepth, nil)
		}},
		{"read/library", func() error { clear(back); return cbor.Unmarshal(theirs.Bytes(), &back) }},
	}
	for _, step := range steps {
		require.NoError(b, step.run())
		b.Run(step.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, step.run())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/value")
		})
	}
	require.Equal(b, values, back)
	require.Equal(b, !c.Fixed(), bytes.Equal(ours, theirs.Bytes()))
	b.Logf("%d bytes from the codec, %d from the library", len(ours), theirs.Len())
}
