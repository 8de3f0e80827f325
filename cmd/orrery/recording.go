package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
)

// dumpFile writes a snapshot as a JSON document and, if it starts a recording,
// each record as one more on a line of its own.
func (t *tool) dumpFile(r io.Reader) error {
	f, err := savefile.Read(r, t.limits)
	if err == nil && f.Cursor == nil {
		err = savefile.ExpectEnd(r)
	}
	if err != nil {
		return err
	}
	if err := f.WriteJSON(t.stdout, t.limits); err != nil || f.Cursor == nil {
		return err
	}
	out := bufio.NewWriter(t.stdout)
	return errors.Join(t.dumpRecords(out, r, f), out.Flush())
}

func (t *tool) dumpRecords(out io.Writer, r io.Reader, start *savefile.File) error {
	records := deltafile.RecordReader{In: bufio.NewReader(r), Limit: t.limits.WithDefaults().Bytes}
	dumper := deltafile.Dumper{Living: map[uint32]uint32{}}
	for e := range start.Living() {
		dumper.Living[e.Index()] = e.Generation()
	}
	for n := 1; ; n++ {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var line []byte
		if err == nil {
			line, err = dumper.JSON(record)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", n, err)
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
}
