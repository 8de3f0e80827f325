package schedule

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/orrery/orrery/internal/store"
)

// Every fault that [New] and [App.Replace] report wraps one of these.
var (
	// ErrMissing means that a plugin, system, resource, state or handler is asked for and not there.
	ErrMissing = errors.New("missing")
	// ErrDuplicate means that a name or a type has two owners.
	ErrDuplicate = errors.New("duplicate")
	// ErrOrder means that no order satisfies the plugins, systems or handlers.
	ErrOrder = errors.New("impossible order")
	// ErrInvalid means any other fault, such as a negative step or a set-up that panics.
	ErrInvalid = errors.New("invalid")
)

// ErrUndeclared is wrapped by the [Error] of a system that touched what it had
// not obtained, or changed structure without its commands.
var ErrUndeclared = errors.New("undeclared access")

// ErrFinished is returned by [App.Update] and [App.RunTick] once the run has finished.
var ErrFinished = errors.New("schedule: the run has finished")

// Error is the failure of one run of one system.
type Error struct {
	System string
	Phase  string // empty for a Done that a change between phases caused
	Tick   uint64
	Err    error  // what the system returned, or its panic as an error
	Stack  []byte // of the panic, or nil if there was none
	// RolledBack is whether the whole tick was undone. See [Config.Transactional].
	RolledBack bool
}

func (e *Error) Error() string {
	return fmt.Sprintf("schedule: system %q in phase %q at tick %d: %v", e.System, e.Phase, e.Tick, e.Err)
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// faults gathers what is wrong with a composition, so that all of it is reported at once.
type faults []error

func (f *faults) add(kind error, format string, args ...any) {
	*f = append(*f, fmt.Errorf("schedule: %w: %s", kind, fmt.Sprintf(format, args...)))
}

// catch turns a panic of do into a fault.
func (f *faults) catch(culprit string, do func()) {
	defer func() {
		if cause := recover(); cause != nil {
			f.add(ErrInvalid, "%s: %v", culprit, cause)
		}
	}()
	do()
}

func (f faults) err() error { return errors.Join(f...) }

func mistake(format string, args ...any) { panic("schedule: " + fmt.Sprintf(format, args...)) }

func (a *App) errorOf(s *system, err error) *Error {
	return &Error{System: s.name, Phase: a.phaseName, Tick: a.record.Tick, Err: err}
}

// panicOf is errorOf for a deferred function that has recovered cause.
func (a *App) panicOf(s *system, cause any) *Error {
	failure := a.errorOf(s, panicError(cause))
	failure.Stack = debug.Stack()
	return failure
}

func panicError(cause any) error {
	if err, ok := cause.(error); ok {
		return fmt.Errorf("panic: %w", err)
	}
	return fmt.Errorf("panic: %v", cause)
}

// guard calls do, with the group to itself, and counts a failure against s.
func (a *App) guard(s *system, do func() error) {
	var actor store.Actor
	if s.home != nil { // the others only take blame, and are in no plan
		actor.System = s.name
	}
	a.guardAs(actor, s, do)
}

// guardAs is guard that says how a witness is to see the call.
func (a *App) guardAs(actor store.Actor, s *system, do func() error) {
	if witness := a.record.Witness; witness != nil {
		witness.Enter(actor)
		defer witness.Leave()
	}
	defer func() {
		if cause := recover(); cause != nil {
			a.failures = append(a.failures, a.panicOf(s, cause))
		}
	}()
	if err := do(); err != nil {
		a.failures = append(a.failures, a.errorOf(s, err))
	}
}

// report hands the failures so far to the handler, and returns what it passes on.
func (a *App) report() error {
	if len(a.failures) == 0 {
		return nil
	}
	return a.handleFailures()
}

func (a *App) handleFailures() error {
	var unhandled []error
	// One at a time, so that a handler which panics loses none of the others. Those
	// that the handler itself causes wait for the next report.
	for range len(a.failures) {
		failure := a.failures[0]
		a.failures = a.failures[1:]
		unhandled = append(unhandled, a.config.OnError(failure))
	}
	return errors.Join(unhandled...)
}
