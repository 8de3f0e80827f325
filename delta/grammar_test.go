package delta_test

import (
	"os"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/wire"
)

func deltaGrammar(t *testing.T) *grammar {
	return readGrammar(t, "../docs/delta.cddl", "../docs/snapshot.cddl")
}

func TestDeltasCursorsAndSchemasFollowTheirGrammar(t *testing.T) {
	g := deltaGrammar(t)
	_, whole, step := story(t)
	server, packed := packedStory(t)
	for rule, deltas := range map[string][][]byte{"delta-1": {whole, step}, "delta-2": packed} {
		for i, data := range deltas {
			assert.True(t, g.matches(rule, data), "%s, number %d", rule, i)
		}
	}
	l := newPackedLink(t)
	l.sync()
	for _, c := range []delta.Cursor{{}, l.source.Cursor(), l.source.Cursor().WithFormat(2), l.replica.Cursor()} {
		data, err := cbor.Marshal(c)
		require.NoError(t, err)
		assert.True(t, g.matches("cursor", data), c)
	}
	assert.True(t, g.matches("schema", delta.Schema(server)))
}

func TestRecordingsFollowTheirGrammar(t *testing.T) {
	g := deltaGrammar(t)
	for path, records := range map[string]int{"recording-v1.cbor": 3, "recording-v2.cbor": 40} {
		file, err := os.ReadFile("../snapshot/testdata/" + path)
		require.NoError(t, err)
		items := itemsOf(file)
		require.Len(t, items, 1+records)
		assert.True(t, g.matches("snapshot", items[0]), path)
		for i, record := range items[1:] {
			assert.True(t, g.matches("record", record), "%s, record %d", path, i+1)
		}
	}
}

func TestTheGrammarRefusesADeltaWithAnyItemReplaced(t *testing.T) {
	g := deltaGrammar(t)
	_, packed := packedStory(t)
	_, _, content := headOf(packed[1])
	items := itemsOf(content)
	for i := range items {
		wrong := slices.Clone(items)
		wrong[i] = wire.AppendText(wire.AppendArray(nil, 1), "wrong")
		assert.False(t, g.matches("delta", append(wire.AppendArray(nil, len(items)), slices.Concat(wrong...)...)), "item %d", i)
	}
}
