// Package atomicfile replaces a file so that, whenever the process or the
// machine stops, the path holds either all of the old content or all of the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	suffix = ".orrery-tmp"
	// abandonedAfter is how long a temporary file must lie untouched before it is
	// taken for the remains of a crash and not for the work of another process.
	abandonedAfter = time.Hour
)

// Write calls write with a temporary file beside path, syncs it and renames it
// to path. It follows a symbolic link and keeps the old file's permissions.
func Write(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: %w", path, fs.ErrInvalid)
	}
	dir, prefix := filepath.Dir(path), fmt.Sprintf(".%.50s.", filepath.Base(path))
	file, err := os.OpenFile(filepath.Join(dir, prefix+rand.Text()[:12]+suffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("creating a file beside %s: %w", path, err)
	}
	if err = errors.Join(fill(file, old, write), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	settle(dir, prefix)
	return nil
}

func fill(file *os.File, old fs.FileInfo, write func(io.Writer) error) error {
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := write(file); err != nil {
		return err
	}
	return file.Sync()
}

// settle makes the rename durable where directories can be synced, and removes
// what earlier crashes left. The new file is in place, so nothing here is an error.
func settle(path, prefix string) {
	dir, err := os.Open(path)
	if err != nil {
		return
	}
	_ = dir.Sync()
	names, _ := dir.Readdirnames(0)
	_ = dir.Close()
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) || !strings.HasSuffix(name, suffix) {
			continue
		}
		name = filepath.Join(path, name)
		if info, err := os.Lstat(name); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(name)
		}
	}
}
