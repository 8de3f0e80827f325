package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/snapshot"
)

// withInput calls read with the named file, or for "-" with standard input, and
// adds the name to its error.
func (t *tool) withInput(path string, read func(io.Reader) error) error {
	r := t.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if r, err = readerOf(file); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := read(r); err != nil {
		return fmt.Errorf("%s: %w", inputName(path), err)
	}
	return nil
}

// readerOf gives a journal's folder as a recording, from its newest snapshot on.
func readerOf(file *os.File) (io.Reader, error) {
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return file, err
	}
	files, err := file.ReadDir(0)
	if err != nil {
		return nil, err
	}
	generations, folder := generationsIn(files), disk.Folder(file.Name())
	for i, generation := range slices.Backward(generations) {
		start, err := folder.ReadSnapshot(context.Background(), generation)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		defer func() { _ = start.Close() }()
		var recording bytes.Buffer
		if _, err := recording.ReadFrom(start); err != nil {
			return nil, err
		}
		return &recording, appendLogs(&recording, folder, generations[i:])
	}
	return nil, errors.New("the folder holds no journal")
}

// appendLogs passes over a torn end, which is being written or was never durable.
func appendLogs(recording *bytes.Buffer, folder journal.Storage, generations []uint64) error {
	for _, generation := range generations {
		for entry, err := range folder.Entries(context.Background(), generation) {
			if err != nil && !errors.Is(err, snapshot.ErrTorn) {
				return inGeneration(generation, err)
			}
			recording.Write(entry)
		}
	}
	return nil
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// withRecording calls use with the snapshot or the recording in the named file.
func (t *tool) withRecording(path string, use func(*deltafile.Recording) error) error {
	return t.withInput(path, func(r io.Reader) error {
		recording, err := deltafile.OpenRecording(r, t.limits)
		if err != nil {
			return err
		}
		return use(recording)
	})
}
