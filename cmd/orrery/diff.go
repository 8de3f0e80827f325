package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/snapshot/diff"
)

func init() {
	commands["diff"] = command{"A B", "list what differs, by entity, component and field",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).diff }}
}

func (t *tool) diff(operands []string) error {
	if operands[0] == "-" && operands[1] == "-" {
		return exitError{exitTrouble, errors.New("only one of the two files can be standard input")}
	}
	var saves [2]*diff.Save
	for i, path := range operands {
		err := t.withInput(path, func(r io.Reader) (err error) {
			saves[i], err = diff.Read(r, snapshot.Limits(t.limits))
			return err
		})
		if err != nil {
			return exitError{exitTrouble, err}
		}
	}
	out, code := bufio.NewWriter(t.stdout), exitOK
	for difference := range diff.Between(saves[0], saves[1]) {
		_, _ = fmt.Fprintln(out, difference) // Flush reports the error
		code = exitFailed
	}
	if err := out.Flush(); err != nil {
		return exitError{exitTrouble, err}
	}
	return exitError{code: code}
}
