package snapshot

import (
	"fmt"
	"io"
	"os"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/atomicfile"
	"github.com/orrery/orrery/internal/store"
)

// SaveFile is [Save] to a path. Whatever fails, and even if the process or the
// machine stops, the path holds either the previous save or all of the new one.
func SaveFile(path string, g *group.Group, opts ...SaveOption) error {
	s, err := captureState(store.Open(g))
	if err == nil {
		err = s.writeFile(path, newSaveConfig(opts))
	}
	return public(err)
}

func (s *state) writeFile(path string, config *saveConfig) error {
	return atomicfile.Write(path, func(w io.Writer) error { return s.write(w, config) })
}

// LoadFile is [Load] from a path. If there is no such file, the error wraps
// [io/fs.ErrNotExist].
func LoadFile(path string, g *group.Group, opts ...LoadOption) error {
	return withFile(path, func(r io.Reader) error { return Load(r, g, opts...) })
}

func withFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return public(err)
	}
	defer func() { _ = file.Close() }()
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
