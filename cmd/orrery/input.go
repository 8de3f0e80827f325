package main

import (
	"fmt"
	"io"
	"os"

	"github.com/orrery/orrery/internal/deltafile"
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
		r = file
	}
	if err := read(r); err != nil {
		return fmt.Errorf("%s: %w", inputName(path), err)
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
