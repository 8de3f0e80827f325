package schedule

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/snapshot"
)

// Reset closes the run, between frames, and goes back to where [New] left off:
// it loads the state of that moment, despawns the local entities made since, and
// starts the clock and the plugins' resources afresh. The next frame runs
// [Startup] again, and the same game follows. What systems keep in their own
// variables stays.
//
// If the group could not be saved when New returned, Reset returns that error
// and changes nothing.
func (a *App) Reset() error {
	a.enter("Reset")
	defer a.leave()
	if a.origin.err != nil {
		return fmt.Errorf("schedule: there is no first state to go back to: %w", a.origin.err)
	}
	a.record.RefuseOverwrite("schedule", "reset the app", true)
	var errRestore error
	errFinish := func() error {
		defer func() { errRestore = a.startOver() }() // also if OnError panics
		return a.finish()
	}()
	return errors.Join(errFinish, errRestore, a.report())
}

func (a *App) startOver() (err error) {
	a.guard(&watchers, func() error { a.origin.despawnNewLocals(a.group); return nil })
	a.guard(&watchers, func() error { err = a.origin.load(a.group); return nil })
	for _, first := range a.firstValues {
		if !first.saved {
			first.resource.Remove()
		}
	}
	a.supplyResources()
	a.owed, a.played = 0, 0
	a.Resume()
	a.SetTimeScale(1)
	a.finishing.Store(false)
	a.finished.Store(false)
	return err
}

// origin is the state that Reset goes back to.
type origin struct {
	save   bytes.Buffer
	err    error
	locals []uint32 // the generation at each local index
}

func (o *origin) keep(g *group.Group) {
	o.err = snapshot.Save(&o.save, g)
	o.locals = slices.Clone(store.Open(g).Entities.Generations.Local)
}

func (o *origin) despawnNewLocals(g *group.Group) {
	var newcomers []entity.ID
	for i, generation := range store.Open(g).Entities.Generations.Local {
		if generation != 0 && (i >= len(o.locals) || o.locals[i] != generation) {
			newcomers = append(newcomers, handle.New(uint32(i)|handle.FirstLocal, generation))
		}
	}
	g.DespawnAll(newcomers)
}

func (o *origin) load(g *group.Group) error {
	return snapshot.Load(bytes.NewReader(o.save.Bytes()), g, snapshot.Exact())
}
