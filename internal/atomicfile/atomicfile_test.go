package atomicfile_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/atomicfile"
)

func write(path, text string, failure error) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
		return failure
	})
}

func requireContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}

func TestAFailureAtAnyOffsetKeepsTheOldFile(t *testing.T) {
	const next = "the next save"
	dir := t.TempDir()
	path := filepath.Join(dir, "save")
	require.NoError(t, write(path, "old", nil))
	for offset := range len(next) + 1 {
		require.ErrorIs(t, write(path, next[:offset], io.ErrShortWrite), io.ErrShortWrite)
		requireContent(t, path, "old")
	}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	assert.ErrorIs(t, write(dir, next, nil), fs.ErrInvalid)
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits, and links need a privilege")
	}
	target, link := filepath.Join(t.TempDir(), "save"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.WriteFile(target, nil, 0o600))
	require.NoError(t, os.Symlink(target, link))
	require.NoError(t, write(link, "new", nil))
	requireContent(t, target, "new")
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
}

func TestOnlyAbandonedTemporaryFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	files := map[string]time.Duration{".save.OLD.orrery-tmp": 2 * time.Hour, ".save.NEW.orrery-tmp": 0, ".save.backup": 2 * time.Hour}
	for name, age := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-age)))
	}
	require.NoError(t, write(filepath.Join(dir, "save"), "new", nil))
	assert.NoFileExists(t, filepath.Join(dir, ".save.OLD.orrery-tmp"))
	assert.FileExists(t, filepath.Join(dir, ".save.NEW.orrery-tmp"))
	assert.FileExists(t, filepath.Join(dir, ".save.backup"))
}
