package timeline

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
)

// Kind says what a timeline was read from.
type Kind string

// The kinds, as the inspector's API names them.
const (
	OfSnapshot  Kind = "snapshot"
	OfRecording Kind = "recording"
	OfJournal   Kind = "journal"
	OfLevel     Kind = "level"
)

// Content is what a file or a folder holds.
type Content struct {
	*Timeline // which has at least one state
	Kind      Kind
	// Modified is when the file was last written. It is zero unless the file is followed.
	Modified time.Time
	// Problem says why the timeline ends early, or is that of an earlier version of the file.
	Problem error
}

// Serve is set by package inspect. It returns the page and the API for the content that
// look returns. The handler calls look for each request, one at a time, and only
// during that call may a timeline change.
var Serve func(look func() Content, limits savefile.Limits, title, token string) (http.Handler, error)

// Read reads a snapshot or a recording. It also returns how many bytes of r that took,
// which leaves out a last record that is bad or not whole.
func Read(r io.Reader, limits savefile.Limits) (c Content, size int64, err error) {
	start, err := ReadSnapshot(r, limits)
	if err == nil && start.Cursor == nil {
		err = savefile.ExpectEnd(r)
	}
	if err != nil {
		return c, 0, err
	}
	c = Content{Timeline: New(limits), Kind: OfSnapshot}
	c.Begin(start)
	if start.Cursor != nil {
		size, c.Problem = c.PlayAll(bufio.NewReader(r))
	}
	if c.Last() > 0 {
		c.Kind = OfRecording
	}
	return c, int64(len(start.Data)) + size, nil
}

// PlayAll plays the records in r, and returns the size of those that it could.
func (t *Timeline) PlayAll(r io.Reader) (size int64, err error) {
	counted := &countingReader{Reader: r}
	records := deltafile.RecordReader{In: counted, Limit: t.limits.WithDefaults().Bytes}
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return size, nil
		}
		if err == nil {
			err = t.Play(record)
		}
		if err != nil {
			return size, fmt.Errorf("record %d: %w", t.Last()+1, err)
		}
		size = counted.size
	}
}

type countingReader struct {
	io.Reader
	size int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.size += int64(n)
	return n, err
}
