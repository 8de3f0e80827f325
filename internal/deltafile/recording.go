package deltafile

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/savefile"
)

// Recording is a snapshot and the records after it, of which there may be none.
type Recording struct {
	*savefile.File
	limits  savefile.Limits
	rest    RecordReader
	Records int // read so far
}

// OpenRecording reads the snapshot at the front of r. Only one with a cursor may be
// followed by anything.
func OpenRecording(r io.Reader, limits savefile.Limits) (*Recording, error) {
	f, err := savefile.Read(r, limits)
	if err == nil && f.Cursor == nil {
		err = savefile.ExpectEnd(r)
	}
	if err != nil {
		return nil, err
	}
	limits = limits.WithDefaults()
	return &Recording{File: f, limits: limits, rest: RecordReader{In: bufio.NewReader(r), Limit: limits.Bytes}}, nil
}

// Each calls visit with the records that are left.
func (r *Recording) Each(visit func(Record) error) error {
	for r.Cursor != nil {
		record, err := r.rest.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		r.Records++
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", r.Records, err)
		}
	}
	return nil
}

// Play checks every value of the file, and returns the state after its last
// record, or nil if it has none.
func (r *Recording) Play() (state *State, err error) {
	if err := r.Verify(r.limits); err != nil {
		return nil, err
	}
	err = r.Each(func(record Record) (err error) {
		if state == nil {
			if state, err = NewState(r.File, r.limits); err != nil {
				return err
			}
		}
		return state.Play(record)
	})
	return state, err
}
