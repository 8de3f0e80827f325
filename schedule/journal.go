package schedule

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/journal"
)

// Journal returns the plugin "journal", which keeps the game in a storage such as
// disk.Folder gives. [New] recovers the game that is there, and [Startup] does not run
// on top of it. Each frame and each [App.RunTick] ends with a commit, and the journal
// is closed after [Shutdown]. After [App.Reset] it keeps the new game in place of the old.
//
// Its errors, such as journal.ErrBehind, go to [Config.OnError] under the name "journal".
func Journal(storage journal.Storage, config journal.Config) Plugin {
	return Plugin{Name: journalName, journal: &journalSpec{storage, config}}
}

const journalName = "journal"

type journalSpec struct {
	storage journal.Storage
	config  journal.Config
}

// journaling is the journal of one app.
type journaling struct {
	spec    *journalSpec // nil if the app has none
	current atomic.Pointer[journal.Journal]
	closed  bool
	// played means that a frame has ended. A game whose Startup failed is not stored.
	played bool
}

// Journal returns the journal of the plugin [Journal], or nil. Any goroutine or system
// may call it, and ask the journal which tick is durable.
func (a *App) Journal() *journal.Journal { return a.journal.current.Load() }

func (a *App) openJournal() error {
	for _, p := range a.plugins {
		if p.journal != nil {
			a.journal.spec = p.journal
			return a.journal.open(a, p.journal.config)
		}
	}
	return nil
}

func (j *journaling) open(a *App, config journal.Config) error {
	opened, err := journal.Open(j.spec.storage, a.group, config)
	if err == nil {
		j.current.Store(opened)
		j.closed = false
	}
	return err
}

func (a *App) commitJournal() {
	j := &a.journal
	if j.spec == nil {
		return
	}
	j.played = true
	a.guard(&journalSystem, func() error {
		if !j.closed {
			return a.Journal().Commit()
		}
		config := j.spec.config
		config.Replace = true
		return j.open(a, config)
	})
}

func (a *App) closeJournal() {
	j := &a.journal
	if j.spec == nil || j.closed {
		return
	}
	if j.played {
		a.guard(&journalSystem, a.commitLast)
	}
	j.closed, j.played = true, false
	a.guard(&journalSystem, a.Journal().Close)
}

// commitLast waits for room if there is none, as no later commit will have the changes.
// It returns no error of its own, since Close does.
func (a *App) commitLast() error {
	if errors.Is(a.Journal().Commit(), journal.ErrBehind) {
		ctx, cancel := context.WithTimeout(context.Background(), max(a.journal.spec.config.MaxLag, time.Second))
		defer cancel()
		_ = a.Journal().Flush(ctx)
	}
	return nil
}

// journalSystem takes the blame for the journal's errors, and for a marshaler that panics.
var journalSystem = system{System: System{name: journalName}, plugin: journalName}
