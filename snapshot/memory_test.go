package snapshot_test

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"sort"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type Ledgers []map[int32]int32

func TestASmallFileOfEmptyMapsIsRefusedUnderItsLimit(t *testing.T) {
	const maps = 4_000_000
	column := append(wire.AppendArray(wire.AppendArray(nil, 1), maps), bytes.Repeat(wire.AppendMap(nil, 0), maps)...)
	f := withColumns[Ledgers](t, fileOfEntities(1), 1, column)
	f.Compressed = true
	data := written(t, f)
	require.Less(t, len(data), 6000)

	g := groupOf(member.Define[Ledgers]("0000"))
	err := loadBytes(data, g, snapshot.Limits{Decompressed: 8 << 20})
	require.ErrorIs(t, err, snapshot.ErrLimit)
	require.ErrorContains(t, err, "Limits.Memory, 134217728")
	require.ErrorIs(t, loadInLittleMemory(t, data, g, snapshot.Limits{Memory: 8 << 20}), snapshot.ErrLimit)
	assert.Zero(t, g.Len())
}

// Hoard has each kind of value that points to memory.
type Hoard struct {
	Name   string
	Counts []int64
	Empty  map[int32]bool
	Small  map[string]*Place
	Large  map[int16][40]int64
	Found  time.Time
	Fuse   fuse
}

func hoardGame() *group.Group {
	return groupOf(member.Define[Hoard]("hoard"), member.Define[Place]("place"), member.DefineResource[Ledgers]("ledgers"))
}

func fillHoards(g *group.Group, n int) {
	for i := range n {
		hoard := Hoard{
			Name: fmt.Sprint("hoard ", i), Counts: make([]int64, i%50), Empty: map[int32]bool{},
			Small: map[string]*Place{"home": {}}, Large: map[int16][40]int64{}, Found: time.Unix(0, 0).In(time.FixedZone("X", 60)),
		}
		for key := range int16(i % 12) {
			hoard.Large[key] = [40]int64{}
		}
		tags.Named(g, fmt.Sprint("kind", i%3)).Add(g.Spawn(hoard, Place{}))
	}
	g.Despawn(g.Spawn())
	resources.Insert(g, Ledgers{{1: 2}, nil, {}})
}

// leastMemory returns the lowest limit under which try succeeds.
func leastMemory(t *testing.T, try func(snapshot.Limits) error) int {
	return 1 + sort.Search(1<<25, func(n int) bool {
		err := try(snapshot.Limits{Memory: int64(n + 1)})
		if err != nil {
			require.ErrorIs(t, err, snapshot.ErrLimit)
			require.ErrorContains(t, err, "Limits.Memory")
		}
		return err == nil
	})
}

func TestSaveAndLoadAgreeOnMemoryToTheByte(t *testing.T) {
	g := hoardGame()
	fillHoards(g, 30)
	for _, opts := range [][]snapshot.SaveOption{nil, {snapshot.Compress()}} {
		data := bytesOf(t, g, opts...)
		assert.Equal(t,
			leastMemory(t, func(l snapshot.Limits) error { return snapshot.Save(io.Discard, g, append(opts, l)...) }),
			leastMemory(t, func(l snapshot.Limits) error { return loadBytes(data, hoardGame(), l) }))
	}
}

func TestTheMemoryThatIsCountedIsWhatALoadHolds(t *testing.T) {
	held := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	g := hoardGame()
	fillHoards(g, 2000)
	data, loaded := bytesOf(t, g), hoardGame()
	var counted int
	_, said, _ := strings.Cut(snapshot.Save(io.Discard, g, snapshot.Limits{Memory: 1}).Error(), "the memory for loading is ")
	_, err := fmt.Sscanf(said, "%d", &counted)
	require.NoError(t, err)
	before := held()
	require.NoError(t, loadBytes(data, loaded))
	assert.InEpsilon(t, counted-len(data), held()-before, 0.2)
	runtime.KeepAlive([]any{g, loaded, data})
}

// recordUnder records an empty game and then what fill makes of it.
func recordUnder(t *testing.T, limits snapshot.Limits, fill func(*group.Group)) (tape []byte, err error) {
	var file bytes.Buffer
	g := hoardGame()
	recorder, err := snapshot.NewRecorder(&file, g, limits)
	if err != nil {
		return nil, err
	}
	defer recorder.Close()
	fill(g)
	err = recorder.Record("")
	require.NoError(t, snapshot.Replay(bytes.NewReader(file.Bytes()), hoardGame(), limits), "what was written plays")
	return file.Bytes(), err
}

func TestRecordAndReplayAgreeOnEachLimit(t *testing.T) {
	fill := func(g *group.Group) { fillHoards(g, 800) }
	for field, limits := range map[string][2]snapshot.Limits{
		"Index":    {{Index: 800}, {Index: 799}},
		"TagBytes": {{TagBytes: 300}, {TagBytes: 299}},
	} {
		tape, err := recordUnder(t, limits[0], fill)
		require.NoError(t, err, field)
		_, err = recordUnder(t, limits[1], fill)
		for _, err := range []error{err, snapshot.Replay(bytes.NewReader(tape), hoardGame(), limits[1])} {
			require.ErrorIs(t, err, snapshot.ErrLimit, field)
			assert.ErrorContains(t, err, "Limits."+field)
		}
	}
}

func TestRecordAndReplayAgreeOnMemoryToTheByte(t *testing.T) {
	fill := func(g *group.Group) { fillHoards(g, 30) }
	tape, err := recordUnder(t, snapshot.Limits{}, fill)
	require.NoError(t, err)
	assert.Equal(t,
		leastMemory(t, func(l snapshot.Limits) error { _, err := recordUnder(t, l, fill); return err }),
		leastMemory(t, func(l snapshot.Limits) error { return snapshot.Replay(bytes.NewReader(tape), hoardGame(), l) }))
}

func TestTenThousandTagsAreRecordedOnlyIfTheyReplay(t *testing.T) {
	fill := func(g *group.Group) {
		for i := range 220_000 {
			if e := g.Spawn(); i < 10_000 {
				tags.Named(g, fmt.Sprint("squad", i)).Add(e)
			}
		}
	}
	_, err := recordUnder(t, snapshot.Limits{}, fill)
	require.ErrorIs(t, err, snapshot.ErrLimit)
	require.ErrorContains(t, err, "Limits.TagBytes")
	_, err = recordUnder(t, snapshot.Limits{TagBytes: 512 << 20}, fill)
	assert.NoError(t, err)
}

func TestAHeaderOfNullIsAHeader(t *testing.T) {
	data := bytesOf(t, emptySample(), snapshot.Header([]string(nil)))
	names, err := snapshot.ReadHeader[[]string](bytes.NewReader(data))
	require.NoError(t, err)
	assert.Nil(t, names)
	_, err = savefile.ReadOnly(bytes.NewReader(data), savefile.Limits{})
	assert.NoError(t, err)
}

func TestARecordingThatEndsInZerosIsTorn(t *testing.T) {
	var file bytes.Buffer
	g := emptySample()
	recorder, err := snapshot.NewRecorder(&file, g)
	require.NoError(t, err)
	defer recorder.Close()
	g.Spawn(Place{1, 2})
	require.NoError(t, recorder.Record(""))
	good, want := file.Len(), bytesOf(t, g)
	g.Spawn(Place{3, 4})
	require.NoError(t, recorder.Record(""))

	const checksum = 4 // whose bytes may happen to be zero
	for cut := good; cut <= file.Len()-checksum; cut++ {
		for _, zeros := range []int{1, 64, 40_000} {
			tape, replayed := append(bytes.Clone(file.Bytes()[:cut]), make([]byte, zeros)...), emptySample()
			require.ErrorIs(t, snapshot.Replay(bytes.NewReader(tape), replayed), snapshot.ErrTorn, "cut at %d", cut)
			require.Equal(t, want, bytesOf(t, replayed))
		}
	}
	hole := bytes.Join([][]byte{file.Bytes()[:good], make([]byte, 64), file.Bytes()[good:]}, nil)
	assert.ErrorIs(t, snapshot.Replay(bytes.NewReader(hole), emptySample()), snapshot.ErrCorrupt)
}
