package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestDumpWritesALineForEachRecord(t *testing.T) {
	const records = `}
{"tick": 0, "phase": "move", "components": {"spot": {"set": {"0v1": {"X":5,"Y":2}}}}}
{"tick": 1, "phase": "fight", "despawned": ["1v1"], "spawned": ["1v2"], "components": {"loot": {"set": {"1v2": {"Items":["axe"]}}}, "seed": {"set": {"0v1": {"Next":8}}}}, "tags": {"hero": {"added": ["0v1"]}}, "resources": [{"name": "round", "value": {"N":2}}]}
`
	const last = `{"tick": 2, "components": {"spot": {"removed": ["0v1"]}}, "resources": [{"name": "round", "removed": true}]}` + "\n"
	recording := contentOf(t, "../../snapshot/testdata/recording-v1.cbor")
	whole := succeed(t, recording, "dump", "-")
	assert.True(t, strings.HasSuffix(whole, records+last), whole)

	var stdout, stderr strings.Builder
	torn := tool{stdin: strings.NewReader(recording[:len(recording)-3]), stdout: &stdout, stderr: &stderr}
	assert.Equal(t, exitFailed, torn.run([]string{"dump", "-"}))
	assert.Equal(t, strings.TrimSuffix(whole, last), stdout.String())
	assert.Contains(t, stderr.String(), "record 3: the recording ends inside a record")
}

func TestInfoVerifyAndDiffReadARecordingToItsEnd(t *testing.T) {
	type (
		Spot  struct{ X, Y float32 }
		Loot  struct{ Items []string }
		Round struct{ N int }
	)
	g := group.New()
	g.Register(member.Define[Spot]("spot"), member.Define[Loot]("loot"), member.DefineResource[Round]("round"))
	es := g.SpawnN(3, Spot{1, 2})
	var tape, start bytes.Buffer
	require.NoError(t, snapshot.Save(&start, g))
	recorder, err := snapshot.NewRecorder(&tape, g)
	require.NoError(t, err)
	var ends []int
	save := filepath.Join(t.TempDir(), "save")
	for _, change := range []func(){
		func() { group.Mut[Spot](g, es[0]).Y++; tags.Named(g, "red").Add(es[1]); resources.Insert(g, Round{1}) },
		func() { require.NoError(t, snapshot.Load(&start, g)); tags.Named(g, "blue").Add(es[1]) },
		func() {
			g.Despawn(es[2])
			g.Spawn(Loot{[]string{"axe"}})
			g.Despawn(g.Spawn())
			resources.Insert(g, Round{2})
		},
		func() { group.Remove[Spot](g, es[0]); tags.Named(g, "blue").Remove(es[1]); resources.Remove[Round](g) },
	} {
		change()
		g.Step()
		require.NoError(t, recorder.Record(""))
		var now bytes.Buffer
		require.NoError(t, snapshot.Save(&now, g))
		require.NoError(t, os.WriteFile(save, now.Bytes(), 0o600))
		assert.Empty(t, succeed(t, tape.String(), "diff", "-", save))
		ends = append(ends, tape.Len())
	}
	whole := tape.String()
	assert.Contains(t, orrery(whole[:ends[2]], "diff", "-", save).stdout, "- 1v1 tag blue")
	assert.Equal(t, "ok: 3 entities at tick 3, after 4 records\n", succeed(t, whole, "verify", "-"))
	assert.Regexp(t, `(?s)kind +recording\n.*records +4\nlast tick +3\n`, succeed(t, whole, "info", "-"))
	assert.Contains(t, orrery(whole[:ends[1]]+whole[ends[2]:], "verify", "-").stderr, "record 3: malformed data: it does not follow")
	for _, command := range []string{"verify", "info"} {
		assert.Contains(t, orrery(whole[:len(whole)-1], command, "-").stderr, "record 4: the recording ends inside a record")
	}
}

// FuzzRecord gives a record's parts right checksums, so that they are read.
func FuzzRecord(f *testing.F) {
	golden := contentOf(f, "../../snapshot/testdata/recording-v1.cbor")
	rest := strings.NewReader(golden)
	_, err := savefile.Read(rest, savefile.Limits{})
	require.NoError(f, err)
	ends, records := []int{len(golden) - rest.Len()}, deltafile.RecordReader{In: rest, Limit: 1 << 20}
	for r, err := records.Next(); err == nil; r, err = records.Next() {
		f.Add(uint8(len(ends)-1), bytes.Clone(r.Delta[:len(r.Delta)-wire.ChecksumSize]))
		ends = append(ends, len(golden)-rest.Len())
	}
	f.Fuzz(func(t *testing.T, after uint8, body []byte) {
		record := deltafile.Record{Delta: wire.Seal(bytes.Clone(body), 0), Allocation: deltafile.Allocation{Issued: 64}}
		file := string(record.Append([]byte(golden[:ends[int(after)%len(ends)]])))
		if dumped := orrery(file, "dump", "-"); orrery(file, "verify", "-").stderr == "" {
			require.Empty(t, dumped.stderr)
		}
	})
}
