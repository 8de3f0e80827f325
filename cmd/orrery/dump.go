package main

import "flag"

func init() {
	commands["dump"] = command{"FILE", "write the file as JSON to standard output",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).dump }}
}

func (t *tool) dump(operands []string) error {
	return t.withInput(operands[0], t.dumpFile)
}
