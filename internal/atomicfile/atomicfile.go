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
	// patience is how long a rename is tried while another program holds the file.
	patience = 2 * time.Second
)

// Write calls write with a temporary file beside path, syncs it and renames it
// to path. It follows symbolic links, also to a file that does not exist yet, and
// keeps the old file's permissions, and its owner and group where it may.
func Write(path string, write func(io.Writer) error) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: %w", path, fs.ErrInvalid)
	}
	name := fmt.Sprintf(".%.50s.%.12s%s", filepath.Base(path), rand.Text(), suffix)
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("creating a file beside %s: %w", path, err)
	}
	defer func() { // also if write panics; after the rename there is nothing to do
		_ = file.Close()
		_ = os.Remove(file.Name())
	}()
	if old != nil {
		keepOwner(file, old)
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := write(file); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := retry(func() error { return os.Rename(file.Name(), path) }, inUse); err != nil {
		return err
	}
	settle(filepath.Dir(path))
	return nil
}

// followLinks is filepath.EvalSymlinks for a path whose last target may not exist.
func followLinks(path string) (string, error) {
	const mostLinks = 255
	for range mostLinks {
		dir, name := filepath.Split(path) // uncleaned, as ".." after a link is not lexical
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // it is no link
		}
		path = target
		if !filepath.IsAbs(target) {
			path = filepath.Join(dir, ".") + string(filepath.Separator) + target
		}
	}
	return "", fmt.Errorf("%s leads through more than %d links: %w", path, mostLinks, fs.ErrInvalid)
}

// retry repeats an action while it fails in a way that passes.
func retry(action func() error, passes func(error) bool) error {
	deadline := time.Now().Add(patience)
	for {
		err := action()
		if err == nil || !passes(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// settle makes the rename durable where directories can be synced, and removes
// what crashes left in the directory, whichever file they were saving. The new file
// is in place, so nothing here is an error.
func settle(path string) {
	dir, err := os.Open(path)
	if err != nil {
		return
	}
	_ = dir.Sync()
	names, _ := dir.Readdirnames(0)
	_ = dir.Close()
	for _, name := range names {
		if !strings.HasPrefix(name, ".") || !strings.HasSuffix(name, suffix) {
			continue
		}
		name = filepath.Join(path, name)
		if info, err := os.Lstat(name); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(name)
		}
	}
}
