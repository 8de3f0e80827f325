package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
)

// recording is a snapshot and the records after it, of which there may be none.
type recording struct {
	*savefile.File
	limits  savefile.Limits
	rest    deltafile.RecordReader
	records int // read so far
}

// withRecording calls use with the snapshot or the recording in the named file.
func (t *tool) withRecording(path string, use func(*recording) error) error {
	return t.withInput(path, func(r io.Reader) error {
		f, err := savefile.Read(r, t.limits)
		if err == nil && f.Cursor == nil {
			err = savefile.ExpectEnd(r)
		}
		if err != nil {
			return err
		}
		limits := t.limits.WithDefaults()
		return use(&recording{File: f, limits: limits, rest: deltafile.RecordReader{In: bufio.NewReader(r), Limit: limits.Bytes}})
	})
}

// each calls visit with the records that are left.
func (r *recording) each(visit func(deltafile.Record) error) error {
	for r.Cursor != nil {
		record, err := r.rest.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if r.records++; err == nil {
			err = visit(record)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", r.records, err)
		}
	}
	return nil
}

// play checks every value of the file, and returns the state after its last
// record, or nil if it has none.
func (r *recording) play() (state *deltafile.State, err error) {
	if err := r.Verify(r.limits); err != nil {
		return nil, err
	}
	err = r.each(func(record deltafile.Record) (err error) {
		if state == nil {
			if state, err = deltafile.NewState(r.File, r.limits); err != nil {
				return err
			}
		}
		return state.Play(record)
	})
	return state, err
}
