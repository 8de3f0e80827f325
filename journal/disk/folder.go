// Package disk keeps a journal in a folder. It is apart from package journal so that
// only a program which uses it depends on the library for the lock.
package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/orrery/orrery/journal"
)

// The files of a generation are its number with these endings.
const (
	logEnding      = ".log"
	snapshotEnding = ".snapshot"
	partEnding     = ".part" // a snapshot that is being written
)

// Folder returns the storage in a folder, which opening creates if need be. The system
// keeps others out by a lock that ends with the process, however that ends. Files
// that are not the journal's are left alone.
func Folder(path string) journal.Storage { return &folder{path: path} }

type folder struct {
	path string
	lock *flock.Flock
	log  *os.File
	size int64  // of the whole entries in log
	head []byte // scratch
}

func fileName(generation uint64, ending string) string {
	return fmt.Sprintf("%08d%s", generation, ending)
}

func (f *folder) file(generation uint64, ending string) string {
	return filepath.Join(f.path, fileName(generation, ending))
}

func (f *folder) Open(context.Context) ([]uint64, error) {
	if err := makeFolder(f.path); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(f.path, "lock"), flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s: %w", f.path, journal.ErrLocked)
	}
	generations, err := f.list()
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	f.lock = lock
	return generations, nil
}

// makeFolder is os.MkdirAll whose folders outlast a power cut.
func makeFolder(path string) error {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	return syncFolder(parent)
}

// syncFolder makes the names in a folder last. Windows has no call for that.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// list returns the generations that have a log or a snapshot.
func (f *folder) list() ([]uint64, error) {
	files, err := os.ReadDir(f.path)
	var generations []uint64
	for _, file := range files {
		number, _, _ := strings.Cut(file.Name(), ".")
		generation, _ := strconv.ParseUint(number, 10, 63)
		if generation > 0 && (file.Name() == fileName(generation, logEnding) || file.Name() == fileName(generation, snapshotEnding)) {
			generations = append(generations, generation)
		}
	}
	slices.Sort(generations)
	return slices.Compact(generations), err
}

func (f *folder) Begin(_ context.Context, generation uint64) error {
	f.closeLog()
	log, err := os.OpenFile(f.file(generation, logEnding), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	f.log, f.size = log, 0
	return syncFolder(f.path)
}

// Append writes all of the entry again after a failure. A sync that has failed may
// have dropped the bytes, and a second one would then succeed with nothing to do.
func (f *folder) Append(_ context.Context, _ uint64, _ int, entry []byte) error {
	f.head = appendHead(f.head[:0], f.size, len(entry))
	end := f.size
	for _, part := range [...][]byte{f.head, entry, tail(entry)} {
		if _, err := f.log.WriteAt(part, end); err != nil {
			return err
		}
		end += int64(len(part))
	}
	if err := f.log.Sync(); err != nil {
		return err
	}
	f.size = end
	return nil
}

func (f *folder) WriteSnapshot(_ context.Context, generation uint64, data []byte) error {
	part, err := os.Create(f.file(generation, partEnding))
	if err != nil {
		return err
	}
	_, err = part.Write(data)
	if err := errors.Join(err, part.Sync(), part.Close()); err != nil {
		_ = os.Remove(part.Name()) // the log needs the room
		return err
	}
	if err := os.Rename(part.Name(), f.file(generation, snapshotEnding)); err != nil {
		return err
	}
	return syncFolder(f.path)
}

func (f *folder) ReadSnapshot(_ context.Context, generation uint64) (io.ReadCloser, error) {
	return os.Open(f.file(generation, snapshotEnding))
}

func (f *folder) Entries(_ context.Context, generation uint64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if err := readLog(f.file(generation, logEnding), func(entry []byte) bool { return yield(entry, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// RemoveBefore takes each log last, so that no snapshot is ever without its own.
func (f *folder) RemoveBefore(_ context.Context, generation uint64) error {
	generations, err := f.list()
	if err != nil {
		return err
	}
	for _, old := range generations {
		if old >= generation {
			break
		}
		for _, ending := range [...]string{partEnding, snapshotEnding, logEnding} {
			if err := os.Remove(f.file(old, ending)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (f *folder) Close() error {
	f.closeLog()
	return f.lock.Close()
}

func (f *folder) closeLog() {
	if f.log != nil {
		_ = f.log.Close() // all that was called durable has been synced
		f.log = nil
	}
}
