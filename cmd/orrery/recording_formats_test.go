package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// recordDrift records a game whose X moves steadily, whose Y is noise, and whose log grows.
func recordDrift(t *testing.T, format int) string {
	type (
		Spot  struct{ X, Y int32 }
		Log   struct{ Lines []string }
		Round struct{ N int32 }
	)
	g, r := group.New(), rand.New(rand.NewPCG(1, 1))
	g.Register(member.Define[Spot]("spot"), member.Define[Log]("log"), member.DefineResource[Round]("round"))
	es, log := g.SpawnN(100, Spot{}), g.Spawn(Log{})
	var file bytes.Buffer
	recorder, err := snapshot.NewRecorder(&file, g, snapshot.RecordFormat(format))
	require.NoError(t, err)
	for tick := range int32(20) {
		for _, e := range es {
			group.Set(g, e, Spot{3 * tick, int32(r.Uint32())})
		}
		lines := &group.Mut[Log](g, log).Lines
		*lines = append(*lines, fmt.Sprint("and then came tick ", tick))
		resources.Insert(g, Round{tick})
		tags.Named(g, "red").Add(es[tick])
		g.Despawn(es[len(es)-1])
		es[len(es)-1] = g.Spawn(Spot{})
		g.Step()
		require.NoError(t, recorder.Record("drift"))
	}
	return file.String()
}

func TestDumpWritesTheSameRecordsForBothFormats(t *testing.T) {
	records := func(format int) string {
		dumped := succeed(t, recordDrift(t, format), "dump", "-")
		return dumped[strings.Index(dumped, "\n{\"tick\": 1,"):]
	}
	plain := records(1)
	require.Equal(t, 21, strings.Count(plain, "\n"))
	assert.Equal(t, plain, records(2))
}

// usageIn returns the last table of what info printed, by the first two columns.
func usageIn(t *testing.T, info string) (usage map[string]int, total int) {
	_, table, found := strings.Cut(info, "in records")
	require.True(t, found, info)
	usage = map[string]int{}
	for _, row := range regexp.MustCompile(`(?m)^(\S.*?) +(\d+)$`).FindAllStringSubmatch(table, -1) {
		size, err := strconv.Atoi(row[2])
		require.NoError(t, err)
		usage[strings.Join(strings.Fields(row[1]), " ")] = size
		total += size
	}
	return usage, total
}

func TestInfoShowsWhichFieldsTheBytesOfRecordsGoTo(t *testing.T) {
	var usage [3]map[string]int
	for format := 1; format <= 2; format++ {
		file, size := recordDrift(t, format), 0
		recording, err := deltafile.OpenRecording(strings.NewReader(file), savefile.Limits{})
		require.NoError(t, err)
		require.NoError(t, recording.Each(func(r deltafile.Record) error { size += len(r.Delta); return nil }))

		info := succeed(t, file, "info", "-")
		assert.Regexp(t, fmt.Sprintf(`record format +%d\n(?s:.*)in records +field +bytes\nspot +[XY] `, format), info)
		var total int
		usage[format], total = usageIn(t, info)
		assert.Len(t, usage[format], 5, info)
		assert.InDelta(t, size, total, 5)
		assert.InEpsilon(t, 20*100*4, usage[format]["spot Y"], 0.03)
	}
	assert.Equal(t, usage[1]["spot Y"], usage[1]["spot X"])
	assert.Less(t, usage[2]["spot X"], usage[1]["spot X"]/20)
	assert.Less(t, usage[2]["log"], usage[1]["log"]/4)
	assert.Positive(t, usage[2]["round"])
}

func TestTheToolReadsTheGoldenRecordingOfFormat2(t *testing.T) {
	golden := contentOf(t, "../../snapshot/testdata/recording-v2.cbor")
	assert.Contains(t, succeed(t, golden, "verify", "-"), "after 40 records\n")
	assert.Contains(t, succeed(t, golden, "dump", "-"), `{"Items":["the story so far","and then came tick 0","and then came tick 1"]}`)
	for _, command := range []string{"verify", "info", "dump"} {
		assert.Contains(t, orrery(golden[:len(golden)-1], command, "-").stderr, "record 40: the recording ends inside a record")
	}
}
