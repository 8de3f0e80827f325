package main

import (
	"flag"
	"fmt"

	"github.com/orrery/orrery/internal/deltafile"
)

func init() {
	commands["verify"] = command{"FILE", "check the checksums, the structure and every value",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).verify }}
}

func (t *tool) verify(operands []string) error {
	return t.withRecording(operands[0], func(r *deltafile.Recording) error {
		state, err := r.Play()
		if err != nil {
			return err
		}
		if state == nil {
			return t.print(fmt.Sprintf("ok: %d entities at tick %d\n", r.Len(), r.Tick))
		}
		entities, err := state.Entities()
		if err != nil {
			return err
		}
		return t.print(fmt.Sprintf("ok: %d entities at tick %d, after %d records\n", len(entities), state.Tick, r.Records))
	})
}
