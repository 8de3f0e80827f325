package snapshot

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/savefile"
)

// Every error of this package wraps one of these, or an error of the reader,
// the writer or the file system.
var (
	// ErrCorrupt means that the data is damaged, cut short or no snapshot at all.
	ErrCorrupt = savefile.ErrCorrupt
	// ErrNewer means that a newer program wrote the file: it has a later format,
	// or a later member.Version of some type.
	ErrNewer = savefile.ErrNewer
	// ErrLimit means that the data exceeds one of the [Limits].
	ErrLimit = savefile.ErrLimit
	// ErrSchema means that the file is sound but has data with no home in this
	// program, or that a migration failed. The message names the way out.
	ErrSchema = errors.New("the saved data does not match the program's types")
	// ErrUndeclared means that a shared entity has a component that was never declared.
	ErrUndeclared = savefile.ErrUndeclared
	// ErrLocalHandle means that a value to be saved refers to a local entity.
	ErrLocalHandle = codec.ErrLocal
	// ErrValue means that a value cannot be saved: its own marshaler failed, it
	// contains itself, or a variant in it holds a type that is no declared case.
	ErrValue = codec.ErrValue
)

// kindError gives an error one more kind without changing its text.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

func failf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

// public names the package in an error that is about to leave it.
func public(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("snapshot: %w", err)
}

// explainSaving adds the kind and the way out to an error from encoding a value.
func explainSaving(err error) error {
	switch {
	case errors.Is(err, codec.ErrLocal):
		return fmt.Errorf("%w; keep the handle in a member.Transient type", err)
	case errors.Is(err, codec.ErrDepth):
		return kindError{failf(ErrLimit, "%w; break the cycle, or raise Limits.Depth", err), ErrValue}
	}
	return err
}

// explainLoading does so for an error from decoding one.
func explainLoading(err error) error {
	switch {
	case errors.Is(err, codec.ErrMigration):
		return kindError{err, ErrSchema}
	case errors.Is(err, codec.ErrVersion):
		return kindError{err, ErrNewer}
	case errors.Is(err, codec.ErrUnknownField):
		return failf(ErrSchema, "%w; define the type with member.FieldFormerly or member.DropField", err)
	case errors.Is(err, codec.ErrUnknownCase):
		return failf(ErrSchema, "%w; give its new member.Case the option member.Formerly, or add member.DropCase to the variant", err)
	case errors.Is(err, codec.ErrMismatch):
		return failf(ErrSchema, "%w; define the type with member.Version and member.Migrate", err)
	case errors.Is(err, codec.ErrDepth):
		return failf(ErrLimit, "%w; raise Limits.Depth", err)
	case errors.Is(err, codec.ErrGrowth):
		return failf(ErrLimit, "%w once converted; raise Limits.Decompressed", err)
	case errors.Is(err, ErrLimit):
		return err
	}
	return kindError{err, ErrCorrupt}
}
