package schedule

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/snapshot"
)

var errDoomed = errors.New("a system failed")

// transact runs a tick that is undone if any system fails.
func (a *App) transact() error {
	ran := false
	var err error
	// A marshaler can panic before the tick, and a watcher while it is undone.
	a.guard(&transaction, func() error {
		err = snapshot.Transact(a.group, func() error {
			ran, a.undoable = true, true
			defer func() { a.undoable = false }()
			a.runTick()
			if a.doomed() {
				return errDoomed
			}
			return nil
		})
		return nil
	})
	if !ran && err != nil {
		return fmt.Errorf("schedule: tick %d did not run: %w", a.record.Tick, err)
	}
	if len(a.failures) > 0 {
		a.note(rollbackPhase)
	}
	for _, failure := range a.failures {
		failure.RolledBack = true
	}
	return a.report()
}

// transaction takes the blame for a panic in copying the group or in putting it back.
var transaction = system{System: System{name: "transaction"}}
