package main

import (
	"flag"

	"github.com/orrery/orrery/internal/savefile"
)

func init() {
	commands["dump"] = command{"FILE", "write the file as JSON to standard output",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).dump }}
}

func (t *tool) dump(operands []string) error {
	return t.withSnapshot(operands[0], func(f *savefile.File) error { return f.WriteJSON(t.stdout, t.limits) })
}
