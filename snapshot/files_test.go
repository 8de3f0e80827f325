package snapshot_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

var errDiskFull = errors.New("disk full")

type fullAfter int

func (room *fullAfter) Write(p []byte) (int, error) {
	n := min(len(p), int(*room))
	if *room -= fullAfter(n); n < len(p) {
		return n, errDiskFull
	}
	return n, nil
}

func TestSaveReportsAWriterThatFailsAtAnyOffset(t *testing.T) {
	g := playedSample()
	for offset := range bytesOf(t, g) {
		require.ErrorIs(t, snapshot.Save(new(fullAfter(offset)), g), errDiskFull)
	}
}

func TestAFailedSaveFileKeepsThePreviousSave(t *testing.T) {
	dir := t.TempDir()
	path, g := filepath.Join(dir, "slot.orrery"), playedSample()
	require.ErrorIs(t, snapshot.LoadFile(path, g), fs.ErrNotExist)
	require.NoError(t, snapshot.SaveFile(path, g))
	g.Spawn(Pack{Owner: new(g.SpawnLocal())})
	require.ErrorIs(t, snapshot.SaveFile(path, g), snapshot.ErrLocalHandle)

	loaded := emptySample()
	require.NoError(t, snapshot.LoadFile(path, loaded))
	requireSample(t, loaded)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

const endlessSavePath = "ORRERY_TEST_SAVE_FOREVER"

func TestKillingASavingProcessLeavesAWholeFile(t *testing.T) {
	const entities = 50_000
	if path := os.Getenv(endlessSavePath); path != "" {
		saveUntilKilled(t, path, entities)
	}
	path := filepath.Join(t.TempDir(), "slot.orrery")
	for round := range 8 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		child.Env = append(os.Environ(), endlessSavePath+"="+path)
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		line, _ := bufio.NewReader(out).ReadString('\n')
		time.Sleep(time.Duration(round) * 700 * time.Microsecond)
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
		require.Equal(t, "saved\n", line)

		g := emptySample()
		require.NoError(t, snapshot.LoadFile(path, g))
		assert.Equal(t, entities, g.Len())
	}
}

func saveUntilKilled(t *testing.T, path string, entities int) {
	g := emptySample()
	for range entities {
		g.Spawn(Place{})
	}
	for {
		require.NoError(t, snapshot.SaveFile(path, g))
		fmt.Println("saved")
	}
}

func TestHeaderIsReadWithoutTheRest(t *testing.T) {
	info := SlotInfo{"before the boss", 3 * time.Hour}
	data := bytesOf(t, playedSample(), snapshot.Header(info), snapshot.Compress())
	r := bytes.NewReader(data)
	got, err := snapshot.ReadHeader[SlotInfo](r)
	require.NoError(t, err)
	assert.Equal(t, info, got)
	assert.Greater(t, r.Len(), len(bodyOf(data)))

	type later struct{ Title string }
	_, err = snapshot.ReadHeader[later](bytes.NewReader(data))
	require.ErrorIs(t, err, snapshot.ErrSchema)
	renamed, err := snapshot.ReadHeader[later](bytes.NewReader(data), member.FieldFormerly("Title", "Name"), member.DropField("Played"))
	require.NoError(t, err)
	assert.Equal(t, info.Name, renamed.Title)

	_, err = snapshot.ReadHeader[SlotInfo](bytes.NewReader(bytesOf(t, emptySample())))
	require.ErrorIs(t, err, snapshot.ErrNoHeader)
	assert.ErrorIs(t, snapshot.Save(new(bytes.Buffer), emptySample(), snapshot.Header(make([]byte, 1<<20))), snapshot.ErrLimit)
}

func TestCompressShrinksTheFile(t *testing.T) {
	g := emptySample()
	for range 1000 {
		g.Spawn(Place{1, 2})
	}
	assert.Less(t, len(bytesOf(t, g, snapshot.Compress())), len(bytesOf(t, g))/10)
}

func TestAutosaveWritesTheStateAtItsStart(t *testing.T) {
	path, g := filepath.Join(t.TempDir(), "auto.orrery"), playedSample()
	var saver snapshot.Autosaver
	require.NoError(t, saver.Wait())
	result := saver.Start(path, g, snapshot.Header(SlotInfo{Name: "auto"}))
	pack := group.Mut[Pack](g, rowOrder[Pack](g)[0])
	clear(pack.Debts)
	resources.Must[Luck](g).Dice.Uint64()
	playOn(g, 1, 20)
	require.NoError(t, <-result)
	assert.False(t, saver.Busy())

	require.NoError(t, snapshot.LoadFile(path, g))
	requireSample(t, g)
	info, err := snapshot.ReadHeaderFile[SlotInfo](path)
	require.NoError(t, err)
	assert.Equal(t, "auto", info.Name)

	saver.Start(filepath.Join(path, "not a directory"), g)
	assert.Error(t, saver.Wait())
}

// slowToSave blocks its marshaler until slowGate lets it go on.
type slowToSave struct{ N byte }

var slowGate = make(chan struct{})

func (slowToSave) MarshalBinary() ([]byte, error) { <-slowGate; return nil, nil }
func (*slowToSave) UnmarshalBinary([]byte) error  { return nil }

func TestAutosavesDoNotOverlap(t *testing.T) {
	path, g := filepath.Join(t.TempDir(), "auto.orrery"), groupOf(member.Define[slowToSave]("slow"))
	g.Spawn(slowToSave{})
	var saver snapshot.Autosaver
	saver.Start(path, g)
	assert.True(t, saver.Busy())
	require.ErrorIs(t, <-saver.Start(path, g), snapshot.ErrBusy)
	slowGate <- struct{}{}
	assert.NoError(t, saver.Wait())
}

func TestSaveFileRemovesWhatACrashLeftOfAnotherSave(t *testing.T) {
	dir := t.TempDir()
	left := filepath.Join(dir, ".auto-1001.ABCDEFGHIJKL.orrery-tmp")
	require.NoError(t, os.WriteFile(left, nil, 0o600))
	require.NoError(t, snapshot.SaveFile(filepath.Join(dir, "auto-1002"), emptySample()))
	require.FileExists(t, left, "another process may be writing it")

	require.NoError(t, os.Chtimes(left, time.Time{}, time.Now().Add(-2*time.Hour)))
	require.NoError(t, snapshot.SaveFile(filepath.Join(dir, "auto-1003"), emptySample()))
	assert.NoFileExists(t, left)
}

// Only Windows refuses to replace a file that is open.
func TestSaveFileOutwaitsAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slot.orrery")
	require.NoError(t, snapshot.SaveFile(path, emptySample()))
	reader, err := os.Open(path)
	require.NoError(t, err)
	closed := make(chan error)
	time.AfterFunc(20*time.Millisecond, func() { closed <- reader.Close() })
	require.NoError(t, snapshot.SaveFile(path, playedSample()))
	require.NoError(t, <-closed)

	g := emptySample()
	require.NoError(t, snapshot.LoadFile(path, g))
	requireSample(t, g)
}
