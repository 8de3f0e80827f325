//go:build unix

package snapshot_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/snapshot"
)

func TestSaveFileWritesTheMissingTargetOfALink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("cloud/slots", 0o750))
	for link, target := range map[string]string{
		"slots": "cloud/slots", "latest": "slots/one", "cloud/slots/one": "../one.orrery", "loop": "loop",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	require.NoError(t, snapshot.SaveFile("latest", playedSample()))

	g := emptySample()
	require.NoError(t, snapshot.LoadFile("cloud/one.orrery", g))
	requireSample(t, g)
	target, err := os.Readlink("latest")
	require.NoError(t, err)
	assert.Equal(t, "slots/one", target)
	assert.ErrorIs(t, snapshot.SaveFile("loop", g), fs.ErrInvalid)
}

func TestSaveFileByRootKeepsTheOwnerAndGroup(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root may give a file away")
	}
	path := filepath.Join(t.TempDir(), "slot.orrery")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Chown(path, 1234, 5678))
	require.NoError(t, snapshot.SaveFile(path, playedSample()))
	info, err := os.Stat(path)
	require.NoError(t, err)
	stat := info.Sys().(*syscall.Stat_t)
	assert.Equal(t, []uint32{1234, 5678, 0o600}, []uint32{stat.Uid, stat.Gid, uint32(info.Mode())})
}
