package codec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/wire"
)

// Every error of this package wraps one of these.
var (
	ErrUnsupported    = errors.New("the type cannot be saved exactly")
	ErrLocal          = errors.New("a local handle cannot be saved or sent")
	ErrValue          = errors.New("the value cannot be saved")
	ErrMismatch       = errors.New("the value does not fit its type")
	ErrUnknownField   = errors.New("no such field")
	ErrVersion        = errors.New("saved by a later version of the type")
	ErrMigration      = errors.New("migration failed")
	ErrGrowth         = errors.New("the values would take too much memory")
	ErrUnknownCase    = fmt.Errorf("%w: no such case", ErrMismatch)
	ErrUndeclaredCase = fmt.Errorf("%w: its case is not declared", ErrValue)
	ErrMalformed      = wire.ErrMalformed
	ErrDepth          = wire.ErrDepth
)

// problem is an error of some kind whose text stands for itself.
type problem struct {
	kind error
	text string
}

func (p *problem) Error() string { return p.text }
func (p *problem) Unwrap() error { return p.kind }

// Problemf returns an error of the given kind whose text does not repeat the kind's.
func Problemf(kind error, format string, args ...any) error {
	return &problem{kind, fmt.Sprintf(format, args...)}
}

func unsupported(format string, args ...any) error { return Problemf(ErrUnsupported, format, args...) }

// Mismatchf returns an [ErrMismatch] with the given text.
func Mismatchf(format string, args ...any) error { return Problemf(ErrMismatch, format, args...) }

var errCycle = Problemf(ErrDepth, "nested too deeply, or it contains itself")

// FieldError says where in a value an error lies.
type FieldError struct {
	steps []string // innermost first
	Err   error
}

// Path returns a path such as Items[3].Count, cut short if it is very long.
func (e *FieldError) Path() string {
	const shown = 12
	var path string
	for i, step := range slices.Backward(e.steps) {
		if len(e.steps)-i > shown {
			return path + "..."
		}
		path = joinPath(path, step)
	}
	return path
}

func (e *FieldError) Error() string { return "field " + e.Path() + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

func joinPath(path, step string) string {
	if path == "" || step == "" || strings.HasPrefix(step, "[") {
		return path + step
	}
	return path + "." + step
}

// InField records that err arose inside the named field.
func InField(name string, err error) error {
	if name == "" {
		return err
	}
	inner, ok := err.(*FieldError) //nolint:errorlint // only the outermost error may be extended
	if !ok {
		inner = &FieldError{Err: err}
	}
	inner.steps = append(inner.steps, name)
	return inner
}

func atIndex(i int, err error) error { return InField(indexStep(i), err) }
func indexStep(i int) string         { return "[" + strconv.Itoa(i) + "]" }

// RowError says which value of a column an error lies in.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }
