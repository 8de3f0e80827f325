package schedule

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/snapshot"
)

var errDoomed = errors.New("a system failed")

// transact runs a tick that is undone if any system fails.
func (a *App) transact() error {
	a.undoable = true
	err := snapshot.Transact(a.group, func() error {
		if a.runTick(); a.doomed() {
			return errDoomed
		}
		return nil
	})
	a.undoable = false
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
