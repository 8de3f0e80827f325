// Orrery inspects, compares, edits and shows a game's files. It needs none of the
// game's Go types. Run "orrery -h" for the commands; docs/tool.md describes them.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/savefile"
)

// Exit codes, as diff and grep use them.
const (
	exitOK      = 0
	exitFailed  = 1 // a bad file, or files that differ
	exitTrouble = 2 // wrong usage, or diff could not compare
)

// command is a subcommand. Each adds itself to commands from its own file.
type command struct {
	operands string // such as "A B"; one word for each
	summary  string
	// setUp declares the command's flags and returns the function that runs it.
	setUp func(flags *flag.FlagSet) func(t *tool, operands []string) error
}

var commands = map[string]command{}

// tool is what a command works with.
type tool struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	limits         savefile.Limits
}

// exitError ends the tool with a code of the command's choice, and with no
// message if err is nil.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

func main() {
	t := tool{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(t.run(os.Args[1:]))
}

func (t *tool) run(args []string) int {
	if len(args) == 0 {
		t.warnf("%s", usage())
		return exitTrouble
	}
	if slices.Contains([]string{"-h", "-help", "--help", "help"}, args[0]) {
		if len(args) > 1 {
			return t.run([]string{args[1], "-h"})
		}
		return t.exit(t.print(usage()))
	}
	c, ok := commands[args[0]]
	if !ok {
		t.warnf("orrery: there is no command %q\n\n%s", args[0], usage())
		return exitTrouble
	}
	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	run := c.setUp(flags)
	t.declareLimits(flags)
	operands, err := parse(flags, args[1:], c.operands)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return t.exit(t.print(c.usage(flags)))
	case err != nil:
		t.warnf("orrery %s: %v\n\n%s", args[0], err, c.usage(flags))
		return exitTrouble
	}
	return t.exit(run(t, operands))
}

func (t *tool) exit(err error) int {
	code := exitFailed
	if exit, ok := errors.AsType[exitError](err); ok {
		code, err = exit.code, exit.err
	} else if err == nil {
		code = exitOK
	}
	if err != nil {
		t.warnf("orrery: %v\n", err)
	}
	return code
}

func (t *tool) print(text string) error {
	_, err := io.WriteString(t.stdout, text)
	return err
}

func (t *tool) warnf(format string, args ...any) { _, _ = fmt.Fprintf(t.stderr, format, args...) }

func (t *tool) declareLimits(flags *flag.FlagSet) {
	l, defaults := &t.limits, savefile.Limits{}.WithDefaults()
	flags.Int64Var(&l.Bytes, "max-bytes", defaults.Bytes, "Limits.Bytes: the largest file")
	flags.Int64Var(&l.Decompressed, "max-decompressed", defaults.Decompressed, "Limits.Decompressed: the most bytes once unpacked")
	flags.IntVar(&l.Entities, "max-entities", defaults.Entities, "Limits.Entities: the most entities")
	flags.IntVar(&l.Index, "max-index", defaults.Index, "Limits.Index: the highest index of a handle")
	flags.Int64Var(&l.TagBytes, "max-tag-bytes", defaults.TagBytes, "Limits.TagBytes: the most memory for tags")
	flags.Int64Var(&l.Memory, "max-memory", 0, "Limits.Memory: the most memory for a file (default 16 times -max-bytes, or -max-decompressed if it is compressed)")
}

// parse accepts flags before and after the operands.
func parse(flags *flag.FlagSet, args []string, want string) (operands []string, err error) {
	flags.SetOutput(io.Discard)
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		used := len(args) - flags.NArg()
		take := min(1, flags.NArg())
		if used > 0 && args[used-1] == "--" {
			take = flags.NArg()
		}
		operands, args = append(operands, flags.Args()[:take]...), flags.Args()[take:]
	}
	if len(operands) != len(strings.Fields(want)) {
		return nil, fmt.Errorf("it takes %s, but was given %d operands", want, len(operands))
	}
	return operands, nil
}

func usage() string {
	text := "usage: orrery COMMAND [flags] FILE...\n\n"
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		text += fmt.Sprintf("  %-12s %s\n", name+" "+commands[name].operands, commands[name].summary)
	}
	return text + "\nA FILE of - is standard input. \"orrery COMMAND -h\" lists a command's flags.\n"
}

func (c command) usage(flags *flag.FlagSet) string {
	var defaults strings.Builder
	flags.SetOutput(&defaults)
	flags.PrintDefaults()
	return fmt.Sprintf("usage: orrery %s [flags] %s\n\n%s\n\n%s", flags.Name(), c.operands, c.summary, &defaults)
}
