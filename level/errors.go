package level

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/snapshot"
)

// Errors of this package wrap one of these, one of package snapshot such as ErrLimit
// or ErrNewer, or one of the file system.
var (
	// ErrInvalid means that a file has a mistake.
	ErrInvalid = errors.New("the level has a mistake")
	// ErrName means that an entity to be written has a [Name] that is not allowed or
	// not its own, or refers to one that the file could not name.
	ErrName = errors.New("an entity cannot be named")
)

// Error is what is wrong at one place in a file.
type Error struct {
	File string
	Line int
	Path string // such as entities.gate.components.door.To
	Err  error
}

// Error returns a line that starts as a compiler's does, with the file and the line.
func (e *Error) Error() string {
	place := fmt.Sprintf("%s:%d: ", savefile.Printable(e.File), e.Line)
	if e.Path != "" {
		place += savefile.Printable(e.Path) + ": "
	}
	return place + e.Err.Error()
}

// Unwrap returns Err, and [ErrInvalid] unless the file is only too large or too new.
func (e *Error) Unwrap() []error {
	if errors.Is(e.Err, snapshot.ErrLimit) || errors.Is(e.Err, snapshot.ErrNewer) {
		return []error{e.Err}
	}
	return []error{e.Err, ErrInvalid}
}

// inFile gives a file to an error that has a line and no file yet.
func inFile(file string, err error) error {
	_, placed := errors.AsType[*Error](err)
	at, ok := errors.AsType[*jsontree.Error](err)
	if placed || !ok {
		return err
	}
	cause := at.Err
	if errors.Is(cause, codec.ErrGrowth) {
		cause = errMemory
	}
	return &Error{file, at.Line, at.Path, cause}
}

var errMemory = overLimit("it would take more memory than Limits.Memory")

func overLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s", snapshot.ErrLimit, fmt.Sprintf(format, args...))
}

func failf(at *jsontree.Value, format string, args ...any) error {
	return at.Fail(fmt.Errorf(format, args...))
}

func public(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("level: %w", err)
}

// unknown returns the error for a name that is none of the known ones.
func unknown(at *jsontree.Value, what, name string, known iter.Seq[string]) error {
	return failf(at, "there is no %s %.80q%s", what, name, nearest(name, known))
}

// nearest returns a hint such as `; the nearest is "door"`, or nothing if no name is known.
func nearest(name string, known iter.Seq[string]) string {
	fold := func(text string) string { return strings.ToLower(text[:min(len(text), 80)]) }
	best, least, name := "", -1, fold(name)
	for candidate := range known {
		distance := levenshtein.ComputeDistance(name, fold(candidate))
		if least < 0 || distance < least || distance == least && candidate < best {
			best, least = candidate, distance
		}
	}
	if least < 0 {
		return ""
	}
	return fmt.Sprintf("; the nearest is %.80q", best)
}
