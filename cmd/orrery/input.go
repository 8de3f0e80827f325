package main

import (
	"fmt"
	"io"
	"os"
)

// withInput calls read with the named file, or for "-" with standard input, and
// adds the name to its error.
func (t *tool) withInput(path string, read func(io.Reader) error) error {
	r, name := t.stdin, "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		r, name = file, path
	}
	if err := read(r); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
