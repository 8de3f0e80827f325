package main

import (
	"flag"
	"fmt"

	"github.com/orrery/orrery/internal/savefile"
)

func init() {
	commands["verify"] = command{"FILE", "check the checksums, the structure and every value",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).verify }}
}

func (t *tool) verify(operands []string) error {
	return t.withSnapshot(operands[0], func(f *savefile.File) error {
		if err := f.Verify(t.limits); err != nil {
			return err
		}
		return t.print(fmt.Sprintf("ok: %d entities at tick %d\n", f.Len(), f.Tick))
	})
}
