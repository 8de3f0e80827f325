package snapshot

import (
	"errors"
	"runtime/debug"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// ErrBusy means that an [Autosaver] is still writing the save before.
var ErrBusy = errors.New("the previous autosave is still being written")

// Autosaver saves to a file while the game goes on, one save at a time, so that
// an older one never replaces a newer. The zero value is ready. It belongs to
// the goroutine that runs the game.
type Autosaver struct {
	done chan struct{}
	err  error // of the last save that began; set before done is closed
}

// Start copies the state of g in memory and returns. Another goroutine then
// does what [SaveFile] would have done. The channel receives the one result,
// which is [ErrBusy] at once if the last save has not ended. A marshaler
// that panics on that goroutine gives [ErrValue].
func (a *Autosaver) Start(path string, g *group.Group, opts ...SaveOption) <-chan error {
	result := make(chan error, 1)
	if a.Busy() {
		result <- public(ErrBusy)
		return result
	}
	s, err := captureState(store.Open(g))
	if err == nil {
		err = s.detach()
	}
	config, done := newSaveConfig(opts), make(chan struct{})
	a.done = done
	go func() {
		returned := false
		defer func() {
			if !returned { // nobody could recover from a panic on this goroutine
				err = failf(ErrValue, "a marshaler panicked: %v\n\n%s", recover(), debug.Stack())
			}
			a.err = public(err)
			close(done)
			result <- public(err)
		}()
		if err == nil {
			err = s.writeFile(path, config)
		}
		returned = true
	}()
	return result
}

// Busy reports whether a save is being written.
func (a *Autosaver) Busy() bool {
	select {
	case <-a.done:
		return false
	default:
		return a.done != nil
	}
}

// Wait returns the result of the last save that began, once it has ended. Call
// it before the program exits.
func (a *Autosaver) Wait() error {
	if a.done != nil {
		<-a.done
	}
	return a.err
}
