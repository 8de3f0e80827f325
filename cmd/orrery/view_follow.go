package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/orrery/orrery/internal/outline"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/timeline"
)

// follower has what a file or a folder holds, and reads it again when it has changed.
type follower struct {
	path, root string // absolute; root may be empty
	limits     savefile.Limits
	content    timeline.Content
	stamps     stamps // of all that the last reading touched

	recording recordingPlace
	journal   journalPlace
	handles   outline.Handles
}

func follow(path, root string, limits savefile.Limits) (f *follower, err error) {
	f = &follower{limits: limits, handles: outline.Handles{}}
	f.path, err = filepath.Abs(path)
	if err == nil && root != "" {
		f.root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, err
	}
	return f, f.read()
}

// look keeps the last content that could be read, and says what is wrong with the next.
func (f *follower) look() timeline.Content {
	if !f.stamps.stale() {
		return f.content
	}
	if err := f.read(); err != nil {
		f.content.Problem = fmt.Errorf("this is the last version that could be read: %w", err)
	}
	return f.content
}

func (f *follower) read() error {
	f.stamps = stamps{taken: time.Now(), files: map[string]fs.FileInfo{}}
	info, err := f.stamps.add(f.path)
	if err != nil {
		return err
	}
	var content timeline.Content
	if info.IsDir() {
		content, err = f.readFolder()
	} else {
		content, err = f.readFile()
	}
	if err != nil {
		return err
	}
	content.Modified = f.stamps.newest()
	f.content = content
	return nil
}

func (f *follower) readFolder() (timeline.Content, error) {
	files, err := os.ReadDir(f.path)
	if err != nil {
		return timeline.Content{}, err
	}
	if generations := generationsIn(files); len(generations) > 0 {
		return f.readJournal(generations)
	}
	content, err := f.readLevel()
	if err == nil && len(f.handles) == 0 {
		err = errors.New("the folder holds no journal, and no file that ends in .entity.json")
	}
	return content, err
}

func (f *follower) readFile() (timeline.Content, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return timeline.Content{}, err
	}
	defer func() { _ = file.Close() }()
	if content, grown := f.readOn(file); grown {
		return content, nil
	}
	r := bufio.NewReader(file)
	front, _ := r.Peek(r.Size()) // a failure shows again when it is read
	switch {
	case startsAsJSON(front):
		return f.readText(r)
	case filepath.Ext(f.path) == ".log" && bytes.HasPrefix(front, []byte(journalEntryStart)):
		return timeline.Content{}, errors.New("this is one log of a journal; view the folder that it is in")
	}
	content, size, err := timeline.Read(r, f.limits)
	if err == nil {
		f.recording = recordingPlace{content.Timeline, size, bytesBefore(file, size)}
	}
	return content, err
}

// recordingPlace is how far a recording has been read into a timeline.
type recordingPlace struct {
	timeline *timeline.Timeline
	size     int64
	end      []byte // the last bytes of that, which hold a record's checksum
}

func bytesBefore(file *os.File, offset int64) []byte {
	end := make([]byte, min(offset, 4096))
	n, _ := file.ReadAt(end, offset-int64(len(end))) // fewer bytes match no recording
	return end[:n]
}

// readOn plays only the new records, if the file is the recording that was read before.
func (f *follower) readOn(file *os.File) (content timeline.Content, same bool) {
	place := &f.recording
	if f.content.Kind != timeline.OfRecording || !place.timeline.CanPlay() || !bytes.Equal(place.end, bytesBefore(file, place.size)) {
		return content, false
	}
	const toTheEnd = 1 << 62
	size, problem := place.timeline.PlayAll(bufio.NewReader(io.NewSectionReader(file, place.size, toTheEnd)))
	place.size += size
	place.end = bytesBefore(file, place.size)
	return timeline.Content{Timeline: place.timeline, Kind: timeline.OfRecording, Problem: problem}, true
}

// stamps tells whether files have changed, without reading them.
type stamps struct {
	taken time.Time
	files map[string]fs.FileInfo // nil for one that is missing
}

// coarsestClock is the longest step in which a file system counts the time of a write.
const coarsestClock = 2 * time.Second

// add must come before the file is read.
func (s stamps) add(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if _, known := s.files[path]; !known {
		s.files[path] = info
	}
	return info, err
}

// stale also holds for a file so fresh that another write might have left the same stamp.
func (s stamps) stale() bool {
	for path, then := range s.files {
		now, _ := os.Stat(path)
		if now == nil && then == nil {
			continue
		}
		if now == nil || then == nil || s.taken.Sub(then.ModTime()).Abs() < coarsestClock {
			return true
		}
		if !os.SameFile(now, then) || now.Size() != then.Size() || now.Mode() != then.Mode() || !now.ModTime().Equal(then.ModTime()) {
			return true
		}
	}
	return false
}

func (s stamps) newest() (newest time.Time) {
	for _, info := range s.files {
		if info != nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	return newest
}
