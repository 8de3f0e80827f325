package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/orrery/orrery/internal/atomicfile"
	"github.com/orrery/orrery/internal/filejson"
	"github.com/orrery/orrery/internal/savefile"
)

func init() {
	commands["pack"] = command{"FILE", "make a snapshot from JSON, as dump writes it",
		func(flags *flag.FlagSet) func(*tool, []string) error {
			output := flags.String("o", "-", "write to this `file`, which is replaced only on success")
			return func(t *tool, operands []string) error { return t.pack(operands[0], *output) }
		}}
}

func (t *tool) pack(input, output string) error {
	if output == "-" && isTerminal(t.stdout) {
		return exitError{exitTrouble, errors.New("a snapshot is binary; use -o FILE, or redirect the output")}
	}
	var f *savefile.File
	err := t.withInput(input, func(r io.Reader) error {
		limit := t.limits.WithDefaults().Bytes
		text, err := io.ReadAll(io.LimitReader(r, limit))
		if err != nil {
			return err
		}
		if errors.Is(savefile.ExpectEnd(r), savefile.ErrTrailing) {
			return fmt.Errorf("%w: it has more than %d bytes; raise -max-bytes", savefile.ErrLimit, limit)
		}
		var warnings []error
		f, warnings, err = filejson.Pack(text, t.limits)
		for _, warning := range warnings {
			t.warnf("orrery: warning: %s: %s\n", inputName(input), savefile.Printable(warning.Error()))
		}
		return err
	})
	if err != nil {
		return err
	}
	if output == "-" {
		return f.Write(t.stdout, t.limits)
	}
	return atomicfile.Write(output, func(w io.Writer) error { return f.Write(w, t.limits) })
}

// isTerminal takes any character device but the null device for a terminal.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}
