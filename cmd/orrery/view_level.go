package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/filejson"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/outline"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/timeline"
	"github.com/orrery/orrery/level"
)

// startsAsJSON reports whether the front of a file is that of an object, a comment or a
// merge's conflict, after any byte-order mark and space in UTF-8 or UTF-16.
func startsAsJSON(front []byte) bool {
	for _, b := range front {
		if bytes.IndexByte([]byte("\xef\xbb\xbf\xfe\xff\x00 \t\r\n"), b) < 0 {
			return b == '{' || b == '/' || b == '<'
		}
	}
	return false
}

// readText reads a level, or the JSON that pack takes, whose entities are a list.
func (f *follower) readText(r io.Reader) (timeline.Content, error) {
	text, err := io.ReadAll(io.LimitReader(r, f.limits.WithDefaults().Bytes))
	if err != nil {
		return timeline.Content{}, err
	}
	room := codec.Allowance(f.limits.MemoryFor(false))
	root, err := jsonfile.Parse(text, &room)
	if err != nil || root.Member("entities") == nil || root.Member("entities").Kind != jsontree.Array {
		return f.readLevel() // which also explains a mistake
	}
	file, warnings, err := filejson.Pack(text, f.limits)
	if err != nil {
		return timeline.Content{}, err
	}
	var packed bytes.Buffer
	if err := file.Write(&packed, f.limits); err != nil {
		return timeline.Content{}, err
	}
	content, _, err := timeline.Read(&packed, f.limits)
	content.Problem = cmp.Or(warnings...)
	return content, err
}

func (f *follower) readLevel() (timeline.Content, error) {
	root := cmp.Or(f.root, filepath.Dir(f.path))
	name, err := filepath.Rel(root, f.path)
	if err != nil || !filepath.IsLocal(name) {
		return timeline.Content{}, fmt.Errorf("the level is not inside -root %s", root)
	}
	entities, err := outline.Read(stampedFS{root, f.stamps}, filepath.ToSlash(name), levelLimits(f.limits))
	if _, inText := errors.AsType[*level.Error](err); inText && errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; the paths of prefabs start at %s, and -root names another folder", err, root)
	}
	if err != nil {
		return timeline.Content{}, err
	}
	file, err := f.handles.File(entities, f.limits)
	if err != nil {
		return timeline.Content{}, err
	}
	content := timeline.Content{Timeline: timeline.New(f.limits), Kind: timeline.OfLevel}
	content.Begin(timeline.Snapshot{File: file})
	return content, nil
}

// levelLimits leaves a level its own, lower defaults where no flag was given.
func levelLimits(l savefile.Limits) savefile.Limits {
	defaults := savefile.Limits{}.WithDefaults()
	if l.Bytes == defaults.Bytes {
		l.Bytes = 0
	}
	if l.Entities == defaults.Entities {
		l.Entities = 0
	}
	return l
}

// stampedFS is a folder that stamps whatever is asked of it.
type stampedFS struct {
	root   string
	stamps stamps
}

func (s stampedFS) Open(name string) (fs.File, error) {
	_, _ = s.stamps.add(filepath.Join(s.root, filepath.FromSlash(name))) // Open reports the error
	return os.DirFS(s.root).Open(name)
}
