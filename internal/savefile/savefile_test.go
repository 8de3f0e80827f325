package savefile_test

import (
	"bytes"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/filejson"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
)

func golden(t testing.TB) []byte {
	data, err := os.ReadFile("../../snapshot/testdata/format1.orrery")
	require.NoError(t, err)
	return data
}

func TestReadStopsAtTheEndOfTheSnapshot(t *testing.T) {
	f, err := savefile.ReadOnly(bytes.NewReader(golden(t)), savefile.Limits{})
	require.NoError(t, err)
	f.Cursor = wire.AppendText(nil, "opaque")
	var stream bytes.Buffer
	require.NoError(t, f.Write(&stream, savefile.Limits{}))
	stream.WriteString("what follows")

	read, err := savefile.Read(&stream, savefile.Limits{})
	require.NoError(t, err)
	f.Room = read.Room
	assert.Equal(t, f, read)
	assert.Equal(t, "what follows", stream.String())
}

// FuzzWithoutTypes overwrites part of a golden body and mends its checksum.
// What can then be dumped must pack again.
func FuzzWithoutTypes(f *testing.F) {
	variants, err := os.ReadFile("../../snapshot/testdata/format2.orrery")
	require.NoError(f, err)
	files := map[bool][]byte{false: golden(f), true: variants}
	bodyStart := func(data []byte) int { return bytes.Index(data, []byte("\xa7\x64tick")) }
	for newer, data := range files {
		for at, b := range data[bodyStart(data) : len(data)-wire.ChecksumSize] {
			f.Add(newer, uint(at), []byte{b + 1})
		}
	}
	f.Fuzz(func(t *testing.T, newer bool, at uint, patch []byte) {
		data := files[newer]
		start, damaged := bodyStart(data), slices.Clone(data[:len(data)-wire.ChecksumSize])
		copy(damaged[start+int(at%uint(len(damaged)-start)):], patch)
		file, err := savefile.Read(bytes.NewReader(wire.Seal(damaged, start)), savefile.Limits{})
		var text bytes.Buffer
		if err != nil || filejson.Dump(&text, file, savefile.Limits{}) != nil {
			require.Zero(t, text.Len())
			return
		}
		packed, _, err := filejson.Pack(text.Bytes(), savefile.Limits{})
		require.NoError(t, err, text.String())
		require.Equal(t, file.Slots, packed.Slots)
		require.NoError(t, packed.Write(io.Discard, savefile.Limits{}))
	})
}
