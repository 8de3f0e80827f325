package schedule

import (
	"slices"

	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
)

// progress is the part of the scheduler that is saved and rolled back with the game.
type progress struct {
	Seed    uint64
	Started bool
}

const progressName = "schedule"

var progressType = member.DefineResource[progress](progressName, member.Private())

func (a *App) installProgress() {
	a.group.Register(progressType)
	a.epoch = a.record.Timeline.Epoch()
	resources.Insert(a.group, progress{Seed: a.config.Seed, Started: a.epoch > 0})
	a.progress = resources.Must[progress](a.group)
}

// noticeLoad puts back the resources that a loaded save did not have.
func (a *App) noticeLoad() {
	if a.epoch != a.record.Timeline.Epoch() {
		a.afterLoad()
	}
}

func (a *App) afterLoad() {
	a.epoch = a.record.Timeline.Epoch()
	for _, first := range a.firstValues {
		sourceDecides := a.record.Replica && first.sent
		if !sourceDecides {
			first.supply()
		}
	}
	if resources.Mut[progress](a.group) == nil {
		resources.Insert(a.group, progress{Seed: a.config.Seed, Started: true})
	}
}

// start runs Startup unless this game has been through it.
func (a *App) start() error {
	a.noticeLoad()
	a.note("")
	if a.progress.Started {
		return nil
	}
	a.progress.Started, a.now = true, Time{}
	a.runStage(starting)
	return a.report()
}

// Finish asks for the run to end: no further tick starts, and the frame ends
// with [App.Close]. It may be called from any goroutine or system.
func (a *App) Finish() { a.finishing.Store(true) }

// Finished reports whether the run has ended. It may be called from any goroutine.
func (a *App) Finished() bool { return a.finished.Load() }

// Close ends the run now, between frames: each entity of a lifecycle gets its
// Done, and [Shutdown] runs if the game had started. Closing twice does nothing.
func (a *App) Close() error {
	a.enter("Close")
	defer a.leave()
	return a.finish()
}

func (a *App) endFrame() error {
	a.commitJournal()
	if !a.finishing.Load() {
		a.reviewRecording(false)
		return a.report()
	}
	return a.finish()
}

func (a *App) finish() error {
	a.Finish()
	if a.Finished() {
		return a.report()
	}
	defer a.finished.Store(true)
	a.noticeLoad()
	if a.progress.Started {
		a.now = Time{}
		for _, l := range slices.Backward(a.lifecycles) {
			l.endAll()
		}
		a.drain()
		a.note("")
		a.runStage(stopping)
	}
	a.reviewRecording(true)
	a.closeJournal()
	return a.report()
}
