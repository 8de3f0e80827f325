package snapshot_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

// framed gives any body a valid front and right checksums.
func framed(version, size, decompressed uint64, body []byte) []byte {
	head := wire.AppendUint(wire.AppendText(wire.AppendMap(nil, 3), "size"), size)
	head = wire.AppendUint(wire.AppendText(head, "decompressed"), decompressed)
	head = wire.AppendNull(wire.AppendText(head, "header"))
	front := wire.Seal(wire.AppendBytes(wire.AppendUint([]byte("\xd9\xd9\xf7\x86\x66orrery"), version), head), 0)
	return wire.Seal(append(front, body...), len(front))
}

func framedBody(body []byte) []byte { return framed(1, uint64(len(body)), 0, body) }

func bodyOf(file []byte) []byte {
	r := wire.NewReader(file)
	r.Expect(wire.Tag)
	r.Array()
	for range 4 {
		r.Item()
	}
	return r.Item()
}

func TestEveryCutAndEveryFlippedBitIsRefused(t *testing.T) {
	g := emptySample()
	g.Spawn(Place{1, 2})
	before := bytesOf(t, g)
	for _, opts := range [][]snapshot.SaveOption{nil, {snapshot.Compress(), snapshot.Header(SlotInfo{Name: "slot"})}} {
		data := bytesOf(t, playedSample(), opts...)
		for n := range data {
			require.ErrorIs(t, loadBytes(data[:n], g), snapshot.ErrCorrupt, "cut at %d", n)
		}
		for bit := range 8 * len(data) {
			data[bit/8] ^= 1 << (bit % 8)
			require.ErrorIs(t, loadBytes(data, g), snapshot.ErrCorrupt, "bit %d", bit)
			data[bit/8] ^= 1 << (bit % 8)
		}
		require.ErrorIs(t, loadBytes(append(data, 0), g), snapshot.ErrCorrupt)
	}
	assert.Equal(t, before, bytesOf(t, g))
}

// loadAnyBody checks that a body either loads to a state that can be saved and
// loaded again, or gets an error of a known kind and changes nothing.
func loadAnyBody(t *testing.T, body []byte) {
	g := emptySample()
	g.Spawn(Place{1, 2})
	before := bytesOf(t, g)
	err := loadBytes(framedBody(body), g)
	if err == nil {
		require.Equal(t, bytesOf(t, g), bytesOf(t, reloaded(t, g, emptySample())))
		spawned := g.Spawn(Place{})
		require.Contains(t, rowOrder[Place](g), spawned)
		return
	}
	kinds := []error{snapshot.ErrCorrupt, snapshot.ErrSchema, snapshot.ErrLimit, snapshot.ErrNewer}
	require.True(t, slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }), "%v", err)
	require.Equal(t, before, bytesOf(t, g))
}

func TestDamageUnderARightChecksumIsSafe(t *testing.T) {
	body := bodyOf(bytesOf(t, playedSample()))
	for i := range body {
		for _, flip := range []byte{1, 0x82} {
			body[i] ^= flip
			loadAnyBody(t, body)
			body[i] ^= flip
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(bodyOf(bytesOf(f, playedSample())))
	f.Add(bodyOf(bytesOf(f, emptySample())))
	f.Fuzz(loadAnyBody)
}

func TestContradictoryFilesAreRefused(t *testing.T) {
	for message, spoil := range map[string]func(f *savefile.File){
		"two rows":          func(f *savefile.File) { f.Tables = append(f.Tables, f.Tables[0]) },
		"free twice":        func(f *savefile.File) { f.Free = append(f.Free, f.Free[0]) },
		"no entity is in":   func(f *savefile.File) { f.Tables[0].Entities[0] = f.Free[0] },
		"slot 99":           func(f *savefile.File) { f.Tags[0].Entities[0] = handle.New(99, 1) },
		"comes twice":       func(f *savefile.File) { f.Resources = append(f.Resources, f.Resources[1]) },
		"does not describe": func(f *savefile.File) { f.Components = f.Components[1:] },
		"a table is empty":  func(f *savefile.File) { f.Tables[0].Entities = []entity.ID{} },
	} {
		f, err := savefile.Read(bytes.NewReader(bytesOf(t, playedSample())), savefile.Limits{})
		require.NoError(t, err)
		spoil(f)
		var file bytes.Buffer
		require.NoError(t, f.Write(&file, savefile.Limits{}))
		err = snapshot.Load(&file, emptySample())
		require.ErrorIs(t, err, snapshot.ErrCorrupt)
		assert.ErrorContains(t, err, message)
	}
}

func allocatedBy(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHugeClaimsAreRefusedInLittleMemory(t *testing.T) {
	start := wire.AppendText(wire.AppendUint(wire.AppendText(wire.AppendMap(nil, 7), "tick"), 0), "generations")
	start = slices.Clip(wire.AppendHead(start, wire.Tag, uint64(wire.Uint8)))
	one := slices.Clip(wire.AppendBytes(start, []byte{1}))
	deflated := bodyOf(bytesOf(t, emptySample(), snapshot.Compress()))
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"size":              {framed(1, 1<<30, 0, nil), snapshot.ErrCorrupt},
		"size over limit":   {framed(1, math.MaxUint64, 0, nil), snapshot.ErrLimit},
		"inflated size":     {framed(1, uint64(len(deflated)), 1<<30, deflated), snapshot.ErrCorrupt},
		"inflated too much": {framed(1, uint64(len(deflated)), 1<<40, deflated), snapshot.ErrLimit},
		"entities":          {framedBody(wire.AppendHead(start, wire.Bytes, 50_000_000)), snapshot.ErrCorrupt},
		"free list":         {framedBody(wire.AppendArray(wire.AppendText(one, "free"), 1<<30)), snapshot.ErrCorrupt},
		"index":             {framedBody(wire.AppendUint(wire.AppendArray(wire.AppendText(one, "indices"), 1), 1<<30)), snapshot.ErrLimit},
	} {
		g := emptySample()
		assert.Less(t, allocatedBy(func() { assert.ErrorIs(t, loadBytes(c.file, g), c.want, name) }), uint64(1<<20), name)
	}
}

func TestANewerFormatSaysSo(t *testing.T) {
	err := loadBytes(framed(3, 0, 0, nil), emptySample())
	require.ErrorIs(t, err, snapshot.ErrNewer)
	require.ErrorContains(t, err, "format 3")
	assert.ErrorContains(t, loadBytes([]byte(`{"entities": []}`), emptySample()), "not an Orrery snapshot")
}

func TestLimitsAreTheSameForSaveAndLoad(t *testing.T) {
	g := playedSample()
	data := bytesOf(t, g, snapshot.Compress())
	size, inflated := int64(len(data)), int64(len(bodyOf(bytesOf(t, g))))
	for field, limits := range map[string][2]snapshot.Limits{
		"Bytes":        {{Bytes: size}, {Bytes: size - 1}},
		"Decompressed": {{Decompressed: inflated}, {Decompressed: inflated - 1}},
		"Entities":     {{Entities: 6}, {Entities: 5}},
		"Index":        {{Index: 6}, {Index: 5}},
		"Depth":        {{Depth: 2}, {Depth: 1}},
	} {
		require.NoError(t, snapshot.Save(io.Discard, g, snapshot.Compress(), limits[0]))
		require.NoError(t, loadBytes(data, emptySample(), limits[0]))
		for _, err := range []error{snapshot.Save(io.Discard, g, snapshot.Compress(), limits[1]), loadBytes(data, emptySample(), limits[1])} {
			require.ErrorIs(t, err, snapshot.ErrLimit)
			assert.ErrorContains(t, err, "Limits."+field)
		}
	}
}

func TestTenMillionEntitiesLoadByDefault(t *testing.T) {
	if testing.Short() {
		t.Skip("needs about 250 MB")
	}
	f := fileOfEntities(10_000_000)
	var file bytes.Buffer
	require.NoError(t, f.Write(&file, savefile.Limits{}))
	g := emptySample()
	require.NoError(t, snapshot.Load(&file, g))
	assert.Equal(t, 10_000_000, g.Len())
}

type smallReads struct{ io.Reader }

func (r smallReads) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 4096)]) }

func TestSmallReadsCostLinearMemory(t *testing.T) {
	g := groupOf(member.Define[Title]("title"))
	g.Spawn(Title(make([]byte, 4<<20)))
	data := bytesOf(t, g)
	assert.Less(t, allocatedBy(func() { require.NoError(t, snapshot.Load(smallReads{bytes.NewReader(data)}, g)) }), uint64(8*len(data)))
	assert.NoError(t, snapshot.Load(iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(bytesOf(t, playedSample())))), emptySample()))
}

func TestAReadersErrorIsNotCorruption(t *testing.T) {
	data := bytesOf(t, playedSample())
	for n := range len(data) + 1 {
		err := snapshot.Load(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(io.ErrClosedPipe)), emptySample())
		require.ErrorIs(t, err, io.ErrClosedPipe)
		require.NotErrorIs(t, err, snapshot.ErrCorrupt)
	}
}
