package snapshot_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/snapshot"
)

// Golden files are never rewritten: players have files like them. A new format
// adds its own beside them.
var goldenHeader = SlotInfo{"golden", 90 * time.Minute}

func TestGoldenFilesLoad(t *testing.T) {
	for _, name := range []string{"format1.orrery", "format1-compressed.orrery"} {
		path, g := filepath.Join("testdata", name), emptySample()
		require.NoError(t, snapshot.LoadFile(path, g))
		requireSample(t, g)
		info, err := snapshot.ReadHeaderFile[SlotInfo](path)
		require.NoError(t, err)
		assert.Equal(t, goldenHeader, info)
	}
}

func TestSaveStillWritesTheGoldenBytes(t *testing.T) {
	golden, err := os.ReadFile("testdata/format1.orrery")
	require.NoError(t, err)
	assert.Equal(t, golden, bytesOf(t, playedSample(), snapshot.Header(goldenHeader)))
}

func TestAnIndependentDecoderReadsTheGoldenFiles(t *testing.T) {
	const python = "/usr/bin/python3"
	if err := exec.CommandContext(t.Context(), python, "-c", "import cbor2").Run(); err != nil {
		require.Empty(t, os.Getenv("CI"), "CI needs Debian's python3-cbor2: %v", err)
		t.Skipf("%s has no cbor2; install Debian's python3-cbor2", python)
	}
	for _, name := range []string{"format1.orrery", "format1-compressed.orrery"} {
		out, err := exec.CommandContext(t.Context(), python, "testdata/read_snapshot.py", filepath.Join("testdata", name)).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, `header {'Name': 'golden', 'Played': 5400000000000}
tick 2
0v2 {'place': {'X': nan, 'Y': 7.0}, 'speed': {'X': 0.0, 'Y': 0.0}, 'title': b'\xff'} ['haunted']
2v1 {'pack': {'Debts': {4294967297: 3, 8589934592: -9223372036854775808}, 'Items': [], 'Owner': 4294967298, 'Packed': [1935655200, 7, 0, 'UTC'], 'secret': b'\x01\x02'}, 'place': {'X': 1.5, 'Y': -0.0}, 'speed': {'X': 1.0, 'Y': 2.0}, 'title': 'h\xe9ro'} ['champion']
3v1 {'orrery.child_of': {'Parent': 4294967298}, 'place': {'X': 3.0, 'Y': 4.0}, 'speed': {'X': 0.10000000149011612, 'Y': -inf}} []
4v1 {'place': {'X': 5.0, 'Y': 6.0}, 'speed': {'X': 0.0, 'Y': 0.0}} []
5v1 {'frozen': {}} []
6v1 {} []
resource '' luck 18446744073709551615
resource 'story' luck 1
`, string(out))
	}
	out, err := exec.CommandContext(t.Context(), python, "testdata/read_snapshot.py", "testdata/format2.orrery").CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), `{'Root': {'sequence': {'Steps': [{'countdown': {'Left': 3}}, {'follow': {'Whom': 4294967296}}, None, {'countdown': None},`)
}
