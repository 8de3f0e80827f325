//go:build !js

package embedded

import (
	"fmt"
	"log/slog"
	"sync/atomic"
)

// logger passes the server's warnings and errors to slog. Among them are those about damaged files.
type logger struct{ fatal atomic.Pointer[error] }

// failure returns what the server has given up over, or nil.
func (l *logger) failure() error {
	if err := l.fatal.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *logger) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Errorf(format, args...)))
	l.Errorf(format, args...)
}

func (*logger) Errorf(format string, args ...any) {
	slog.Error("the embedded NATS server", "says", fmt.Sprintf(format, args...))
}

func (*logger) Warnf(format string, args ...any) {
	slog.Warn("the embedded NATS server", "says", fmt.Sprintf(format, args...))
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
