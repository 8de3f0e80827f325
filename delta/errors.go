package delta

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
)

// The errors of [Replica.Apply], after which the replica is as it was.
var (
	// ErrStale means that the replica is at or past the delta's end, or has left
	// its epoch. Drop the delta.
	ErrStale = errors.New("the delta is stale")
	// ErrGap means that the delta starts where the replica has not been. Ask for
	// one from [Replica.Cursor].
	ErrGap = errors.New("the delta does not start at the replica's cursor")
	// ErrCorrupt means that the data is damaged or no delta at all.
	ErrCorrupt = codec.ErrMalformed
	// ErrNewer means that the delta has a later format than this program reads.
	ErrNewer = deltafile.ErrNewer
	// ErrLimit means that the delta exceeds one of the [Limits].
	ErrLimit = deltafile.ErrTooMany
	// ErrSchema means that the two programs do not declare a type alike.
	ErrSchema = errors.New("the two programs' types differ")
)

// The errors of capturing and encoding.
var (
	// ErrCursor means that a cursor is foreign, in the future or expired. Start
	// again from the zero cursor.
	ErrCursor = errors.New("the cursor cannot be served")
	// ErrUndeclared means that a shared entity has a component that was never declared.
	ErrUndeclared = errors.New("an undeclared component cannot be sent")
	// ErrLocalHandle means that a value to be sent refers to a local entity.
	ErrLocalHandle = codec.ErrLocal
	// ErrValue means that a value cannot be sent: its own marshaler failed, or it
	// contains itself.
	ErrValue = codec.ErrValue
	// ErrClosed means that the source or the replica was closed.
	ErrClosed = errors.New("closed")
)

// ErrDifferent is wrapped by the error of [Compare].
var ErrDifferent = errors.New("the replica differs from its source")

// kindError gives an error one more kind without changing its text.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

func failf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf("delta: "+format, args...), kind}
}

// These are part of normal running, so they cost no allocation.
var (
	errStale = fmt.Errorf("delta: %w", ErrStale)
	errLeft  = fmt.Errorf("delta: %w: the replica has left its source for another; to follow it again, close the replica and make a new one", ErrStale)
	errGap   = fmt.Errorf("delta: %w", ErrGap)
)

var errInterrupted = failf(ErrValue, "a marshaler panicked in the last capture; call Source.Capture again")

// unsendable explains an error from encoding a value.
func unsendable(err error) error {
	if errors.Is(err, ErrLocalHandle) {
		return fmt.Errorf("delta: %w; keep the handle in a member.Transient type", err)
	}
	return failf(ErrValue, "%w", err)
}

// unreadable explains an error from decoding a value.
func unreadable(role, name string, err error) error {
	located := savefile.Locate(role, name, nil, err)
	switch {
	case errors.Is(err, codec.ErrMigration):
		return failf(ErrSchema, "%w", located)
	case errors.Is(err, codec.ErrGrowth):
		return failf(ErrLimit, "%w; the delta takes more than Limits.Memory", located)
	}
	return failf(ErrCorrupt, "%w", located)
}

func mistake(format string, args ...any) { panic("delta: " + fmt.Sprintf(format, args...)) }
