package schedule

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/snapshot"
)

var errDoomed = errors.New("a system failed")

// transact runs a tick that is undone if any system fails.
func (a *App) transact() error {
	err := snapshot.Transact(a.group, func() error {
		a.undoable = true
		defer func() { a.undoable = false }()
		if a.runTick(); a.doomed() {
			return errDoomed
		}
		return nil
	})
	if err != nil && !errors.Is(err, errDoomed) {
		return fmt.Errorf("schedule: tick %d did not run: %w", a.record.Tick, err)
	}
	if err != nil {
		a.note(rollbackPhase)
	}
	for _, failure := range a.failures {
		failure.RolledBack = true
	}
	return a.report()
}
