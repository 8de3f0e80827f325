package main

import (
	"bufio"
	"errors"
	"flag"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/filejson"
)

func init() {
	commands["dump"] = command{"FILE", "write the file as JSON to standard output",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).dump }}
}

// dump writes a snapshot as a JSON document, and each record after it as one more
// on a line of its own.
func (t *tool) dump(operands []string) error {
	return t.withRecording(operands[0], func(r *deltafile.Recording) error {
		if err := filejson.Dump(t.stdout, r.File, t.limits); err != nil || r.Cursor == nil {
			return err
		}
		out, dumper := bufio.NewWriter(t.stdout), filejson.Records{Limits: t.limits, Living: map[uint32]uint32{}}
		for e := range r.Living() {
			dumper.Living[e.Index()] = e.Generation()
		}
		err := r.Each(func(record deltafile.Record) error {
			line, err := dumper.JSON(record)
			if err == nil {
				_, err = out.Write(line)
			}
			return err
		})
		return errors.Join(err, out.Flush())
	})
}
