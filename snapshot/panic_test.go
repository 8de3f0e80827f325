package snapshot_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

// fuse is a value whose own methods blow as it says.
type fuse byte

const (
	soundFuse fuse = iota
	blowsOnSave
	blowsOnLoad
	exitsOnSave
)

func (f fuse) MarshalBinary() ([]byte, error) {
	switch f {
	case blowsOnSave:
		panic("blown")
	case exitsOnSave:
		runtime.Goexit()
	}
	return []byte{byte(f)}, nil
}

func (f *fuse) UnmarshalBinary(data []byte) error {
	*f = fuse(data[0])
	if *f == blowsOnLoad {
		panic("blown")
	}
	return nil
}

func fuseGame() *group.Group { return groupOf(member.Define[fuse]("fuse")) }

func TestAMarshalersPanicReachesTheCallerAndLeavesNothingBehind(t *testing.T) {
	dir, g := t.TempDir(), fuseGame()
	path := filepath.Join(dir, "slot.orrery")
	e := g.Spawn(soundFuse)
	require.NoError(t, snapshot.SaveFile(path, g))
	var out, tape bytes.Buffer
	recorder, err := snapshot.NewRecorder(&tape, g)
	require.NoError(t, err)

	g.Spawn(soundFuse)
	group.Set(g, e, blowsOnSave)
	for name, call := range map[string]func(){
		"Save":        func() { _ = snapshot.Save(&out, g) },
		"SaveFile":    func() { _ = snapshot.SaveFile(path, g) },
		"Hash":        func() { _, _ = snapshot.Hash(g) },
		"Header":      func() { snapshot.Header(blowsOnSave) },
		"NewRecorder": func() { _, _ = snapshot.NewRecorder(&out, g) },
		"Record":      func() { _ = recorder.Record("") },
	} {
		assert.PanicsWithValue(t, "blown", call, name)
	}
	assert.Zero(t, out.Len())
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	require.NoError(t, snapshot.LoadFile(path, fuseGame()))

	group.Set(g, e, fuse(9))
	require.NoError(t, recorder.Record(""))
	replayed := fuseGame()
	require.NoError(t, snapshot.Replay(&tape, replayed))
	assert.Equal(t, bytesOf(t, g), bytesOf(t, replayed))
}

func TestAPanicOnTheAutosaversGoroutineIsAnError(t *testing.T) {
	path, g := filepath.Join(t.TempDir(), "auto.orrery"), fuseGame()
	e := g.Spawn(blowsOnSave)
	var saver snapshot.Autosaver
	err := <-saver.Start(path, g)
	require.ErrorIs(t, err, snapshot.ErrValue)
	require.ErrorContains(t, err, "blown")
	require.ErrorContains(t, err, "fuse.MarshalBinary")

	group.Set(g, e, exitsOnSave)
	saver.Start(path, g)
	require.ErrorIs(t, saver.Wait(), snapshot.ErrValue)

	group.Set(g, e, soundFuse)
	require.NoError(t, <-saver.Start(path, g))
	assert.NoError(t, snapshot.LoadFile(path, g))
}

func TestAnUnmarshalersPanicIsBadData(t *testing.T) {
	g, into := fuseGame(), fuseGame()
	g.Spawn(blowsOnLoad)
	into.Spawn(soundFuse)
	data, before := bytesOf(t, g, snapshot.Header(blowsOnLoad)), bytesOf(t, into)
	require.ErrorIs(t, loadBytes(data, into), snapshot.ErrSchema)
	assert.Equal(t, before, bytesOf(t, into))
	_, err := snapshot.ReadHeader[fuse](bytes.NewReader(data))
	assert.ErrorContains(t, err, "blown")
}

func TestAMigrationsPanicReachesTheCallerAndChangesNothing(t *testing.T) {
	type (
		oldLevel uint8
		level    int16
	)
	old := groupOf(member.Define[oldLevel]("level"))
	var tape bytes.Buffer
	recorder, err := snapshot.NewRecorder(&tape, old)
	require.NoError(t, err)
	old.Spawn(oldLevel(1))
	old.Spawn(oldLevel(2))
	require.NoError(t, recorder.Record(""))

	broken := true
	g := groupOf(member.Define[level]("level", member.Version(1), member.Migrate(0, func(n oldLevel) (level, error) {
		if broken && n == 2 {
			panic("blown")
		}
		return level(n), nil
	})))
	g.Spawn(level(7))
	before := bytesOf(t, g)
	require.PanicsWithValue(t, "blown", func() { _ = loadBytes(bytesOf(t, old), g) })
	require.Equal(t, before, bytesOf(t, g))

	player, err := snapshot.NewPlayer(&tape, g)
	require.NoError(t, err)
	defer player.Close()
	require.PanicsWithValue(t, "blown", func() { _, _ = player.Next() })
	require.Zero(t, g.Len())
	broken = false
	_, err = player.Next()
	require.NoError(t, err)
	assert.Equal(t, 2, g.Len())
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestARecordingEndsWhereItsWriterBreaksOff(t *testing.T) {
	for name, breakOff := range map[string]func(){"a panic": func() { panic("blown") }, "a short write": func() {}} {
		var tape bytes.Buffer
		g, broken := fuseGame(), false
		recorder, err := snapshot.NewRecorder(writerFunc(func(p []byte) (int, error) {
			if broken {
				defer breakOff()
				p = p[:len(p)/2]
			}
			return tape.Write(p)
		}), g)
		require.NoError(t, err)
		broken = true
		func() {
			defer func() { _ = recover() }()
			assert.ErrorIs(t, recorder.Record(""), io.ErrShortWrite, name)
		}()
		broken = false
		require.Error(t, recorder.Record(""), name)
		assert.ErrorIs(t, snapshot.Replay(&tape, fuseGame()), snapshot.ErrTorn, name)
	}
}
