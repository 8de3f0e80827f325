package snapshot_test

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// Region is far larger in memory than an empty map is in a file.
type Region struct{ Tiles [4096]uint16 }

func fileOfEntities(n int) *savefile.File {
	f := &savefile.File{Slots: make([]entity.ID, n)}
	for i := range f.Slots {
		f.Slots[i] = handle.New(uint32(i), 1)
	}
	return f
}

// withColumns gives every entity of f so many components with the shape of T, each
// with the same column, whatever that holds.
func withColumns[T any](t *testing.T, f *savefile.File, components int, column []byte) *savefile.File {
	c, err := codec.For(reflect.TypeFor[T]())
	require.NoError(t, err)
	f.Tables = []savefile.Table{{Entities: f.Slots}}
	for i := range components {
		typ := &savefile.Type{Name: fmt.Sprintf("%04d", i), Shape: c.Shape()}
		f.Components = append(f.Components, typ)
		f.Tables[0].Columns = append(f.Tables[0].Columns, savefile.Column{Type: typ, Data: column})
	}
	return f
}

func written(t *testing.T, f *savefile.File) []byte {
	var file bytes.Buffer
	require.NoError(t, f.Write(&file, savefile.Limits{TagBytes: 1 << 40}))
	return file.Bytes()
}

// loadInLittleMemory returns the error of the load.
func loadInLittleMemory(t *testing.T, data []byte, g *group.Group, opts ...snapshot.LoadOption) (err error) {
	t.Helper()
	assert.Less(t, allocatedBy(func() { err = loadBytes(data, g, opts...) }), uint64(16<<20))
	return err
}

func TestValuesThatLackTheirFieldsAreRefused(t *testing.T) {
	const n = 20_000
	for _, element := range []string{"\xa0", "\xa1\x65Tiles\x80"} {
		column := append(wire.AppendArray(wire.AppendArray(nil, 1), n), bytes.Repeat([]byte(element), n)...)
		type Regions []Region
		data := written(t, withColumns[Regions](t, fileOfEntities(1), 1, column))
		require.ErrorIs(t, loadInLittleMemory(t, data, groupOf(member.Define[Regions]("0000"))), snapshot.ErrCorrupt)

		type Pointers []*Region
		data = written(t, withColumns[Pointers](t, fileOfEntities(1), 1, column))
		require.ErrorIs(t, loadInLittleMemory(t, data, groupOf(member.Define[Pointers]("0000"))), snapshot.ErrCorrupt)
	}
}

func TestConvertedValuesShareOneLimit(t *testing.T) {
	type Terrain[R any] struct {
		Row   []R
		Home  *R
		Named map[int]R
	}
	type Empty = struct{}
	for name, terrain := range map[string]Terrain[Empty]{
		"slice": {Row: make([]Empty, 1)}, "pointer": {Home: &Empty{}}, "map": {Named: map[int]Empty{1: {}}},
	} {
		old := groupOf(member.Define[Terrain[Empty]]("terrain"))
		for range 200 {
			old.Spawn(terrain)
		}
		data, g := bytesOf(t, old), groupOf(member.Define[Terrain[Region]]("terrain"))
		err := loadBytes(data, g, snapshot.Limits{Decompressed: 1 << 20})
		require.ErrorIs(t, err, snapshot.ErrLimit, name)
		require.ErrorContains(t, err, "Limits.Decompressed")
		require.NoError(t, loadBytes(data, g, snapshot.Limits{Decompressed: 2 << 20}), name)
	}
}

func TestManyTagsOverManyIndicesAreRefused(t *testing.T) {
	f := fileOfEntities(200_000)
	for i := range 20_000 {
		f.Tags = append(f.Tags, savefile.Tag{Name: fmt.Sprintf("%05d", i), Entities: f.Slots[len(f.Slots)-1:]})
	}
	require.ErrorIs(t, loadInLittleMemory(t, written(t, f), group.New()), snapshot.ErrLimit)

	g := group.New()
	for i := range 16 {
		tags.Named(g, fmt.Sprint(i)).Add(g.Spawn())
	}
	data := bytesOf(t, g, snapshot.Limits{TagBytes: 32})
	require.NoError(t, loadBytes(data, g, snapshot.Limits{TagBytes: 32}))
	require.ErrorContains(t, loadBytes(data, g, snapshot.Limits{TagBytes: 31}), "Limits.TagBytes")
	require.ErrorContains(t, snapshot.Save(io.Discard, g, snapshot.Limits{TagBytes: 31}), "Limits.TagBytes")
}

func TestShortDescriptionsOfLargeShapesCostLittle(t *testing.T) {
	f := withColumns[[2000]struct{ A uint8 }](t, fileOfEntities(1), 1000, nil)
	f.Tables = nil
	require.ErrorIs(t, loadInLittleMemory(t, written(t, f), group.New()), snapshot.ErrSchema)
}

func TestCheckingAFileCostsNothingForWhatTakesNoBytes(t *testing.T) {
	empties := withColumns[[4000]struct{}](t, fileOfEntities(10_000), 1000, wire.AppendArray(nil, 0))
	assert.Less(t, allocatedBy(func() { require.NoError(t, empties.Verify(savefile.Limits{})) }), uint64(1<<20))

	vacant := savefile.File{Slots: make([]entity.ID, 100_000)}
	assert.Less(t, allocatedBy(func() {
		entities, err := vacant.Entities(savefile.Limits{})
		require.NoError(t, err)
		require.Empty(t, entities)
	}), uint64(1<<20))
}
