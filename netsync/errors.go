package netsync

import (
	"errors"
	"fmt"
)

// Why a connection ends. Both ends get the same reason if it can still be sent;
// a connection that breaks has the error of its transport.
var (
	ErrClosed   = errors.New("netsync: closed")
	ErrProtocol = errors.New("netsync: malformed message")
	ErrLimit    = errors.New("netsync: over a limit")
	ErrTimeout  = errors.New("netsync: too slow or silent")
	ErrFull     = errors.New("netsync: the server is full")
)

// Reasons after which a client does not connect again.
var (
	ErrVersion = errors.New("netsync: different protocol versions")
	ErrSchema  = errors.New("netsync: different schemas")
	ErrDenied  = errors.New("netsync: access denied")
	ErrKicked  = errors.New("netsync: kicked")
)

// ErrEvent is wrapped by the error of an Update that could not send an event,
// such as one that holds a local handle. The rest of that Update was done.
var ErrEvent = errors.New("netsync: event not sent")

// reasons is indexed by the code in a bye message.
var reasons = [...]error{ErrClosed, ErrVersion, ErrSchema, ErrDenied, ErrKicked, ErrProtocol, ErrLimit, ErrTimeout, ErrFull}

// reasonCode returns the code of the reason that err wraps, if it wraps one.
func reasonCode(err error) (int, bool) {
	for code, reason := range reasons {
		if errors.Is(err, reason) {
			return code, true
		}
	}
	return 0, false
}

// isFinal reports whether connecting again would be pointless or unwelcome.
func isFinal(err error) bool {
	return errors.Is(err, ErrVersion) || errors.Is(err, ErrSchema) || errors.Is(err, ErrDenied) || errors.Is(err, ErrKicked)
}

// catch, if deferred, turns a panic in the game's code into an error.
func catch(err *error, culprit string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v", culprit, cause)
	}
}

// byeError is a reason given by the other end.
type byeError struct {
	reason error
	detail string
}

func (e *byeError) Error() string { return e.reason.Error() + e.detail }
func (e *byeError) Unwrap() error { return e.reason }
