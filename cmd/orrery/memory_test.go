package main

import (
	"bytes"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

type (
	ledgers []map[int32]int32
	marker  struct{}
)

func ledgerGame() *group.Group {
	g := group.New()
	g.Register(member.Define[ledgers]("ledgers"), member.Define[marker]("marker"))
	return g
}

// saveLedgers saves so many empty maps, of which a file has a byte for each.
func saveLedgers(t *testing.T, n int) string {
	path, g := filepath.Join(t.TempDir(), "ledgers.orrery"), ledgerGame()
	g.Spawn(slices.Repeat(ledgers{{}}, n))
	require.NoError(t, snapshot.SaveFile(path, g, snapshot.Compress()))
	return path
}

func TestASmallFileOfEmptyMapsCostsTheToolNoMoreThanItsLimit(t *testing.T) {
	const n, limit = 500_000, 16 << 20 // the default under -max-decompressed of 1 MiB
	a, b := saveLedgers(t, n), saveLedgers(t, n+1)
	for _, args := range [][]string{{"info", a}, {"verify", a}, {"dump", a}, {"diff", a, b}} {
		var before, after runtime.MemStats
		var stderr strings.Builder
		runtime.ReadMemStats(&before)
		(&tool{stdout: io.Discard, stderr: &stderr}).run(append(args, "-max-decompressed=1048576"))
		runtime.ReadMemStats(&after)
		require.Empty(t, stderr.String())
		files := uint64(len(args) - 1)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, files*limit, args[0])
	}
}

func TestTheToolRefusesWhatWouldExceedItsMemory(t *testing.T) {
	g := ledgerGame()
	var recording, save bytes.Buffer
	recorder, err := snapshot.NewRecorder(&recording, g)
	require.NoError(t, err)
	defer recorder.Close()
	for range 20 {
		for range 1000 {
			g.Spawn(marker{})
		}
		require.NoError(t, recorder.Record(""))
	}
	require.NoError(t, snapshot.Save(&save, g))
	for _, c := range [][2]string{
		{"verify", recording.String()}, {"dump", save.String()}, {"pack", `{"entities": [` + strings.Repeat("{},", 20_000) + "]}"},
	} {
		assert.Contains(t, orrery(c[1], c[0], "-", "-max-memory=1500000").stderr, "more memory than Limits.Memory, 1500000", c[0])
		succeed(t, c[1], c[0], "-")
	}
}
