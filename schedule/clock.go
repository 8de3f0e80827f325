package schedule

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/store"
)

// clock turns real time into ticks.
type clock struct {
	paused, finishing, finished atomic.Bool
	steps                       atomic.Int64  // asked for by StepOnce
	scale                       atomic.Uint64 // the bits of a float64

	owed    time.Duration // game time that no tick has covered
	dropped uint64        // ticks beyond MaxSteps
	beats   uint64        // counts frames and ticks, and never rewinds
	played  uint64        // counts the ticks that were not undone, also on a replica
}

// Update runs one frame, dt of real time after the last: [FrameStart], as many
// ticks as are due, and [FrameEnd]. The first call runs [Startup] before that.
// After a tick with an unhandled error the frame runs no more ticks.
//
// The call that ends the run returns the errors of [App.Close], if it has any, and
// not [ErrFinished]. So a loop that stops at ErrFinished misses no failure.
func (a *App) Update(dt time.Duration) error {
	if dt < 0 {
		mistake("Update(%v) goes back in time; pass the time since the last frame", dt)
	}
	if a.finishing.Load() {
		return a.afterFinish()
	}
	return a.frame(dt)
}

func (a *App) afterFinish() error { return cmp.Or(a.Close(), ErrFinished) }

func (a *App) frame(dt time.Duration) error {
	a.enter("Update")
	defer a.leave()
	if err := a.start(); err != nil {
		return err
	}
	a.fresh.beginFrame()
	errBefore := a.runFrame(beforeTicks, dt)
	errTicks := a.catchUp(dt)
	errAfter := a.runFrame(afterTicks, dt)
	if a.record.Observed { // the frame may have had no tick, and so no Step
		a.guard(&watchers, func() error { a.group.ReportWrites(); return nil })
		a.drain()
		errAfter = errors.Join(errAfter, a.report())
	}
	return errors.Join(errBefore, errTicks, errAfter, a.endFrame())
}

// RunTick runs one tick and no per-frame phase, whatever the clock says and also
// while paused: for tests, and to play ticks again after a rollback.
func (a *App) RunTick() error {
	if a.finishing.Load() {
		return a.afterFinish()
	}
	a.enter("RunTick")
	defer a.leave()
	if err := a.start(); err != nil {
		return err
	}
	return errors.Join(a.tick(), a.endFrame())
}

// Run calls Update every [Config.Frame] until the run finishes, an error goes
// unhandled or ctx ends, and then [App.Close]. It returns the errors, ctx's included.
func (a *App) Run(ctx context.Context) error {
	defer func(outer context.Context) { a.context = outer }(a.context)
	a.context = ctx
	last, ticker := time.Now(), time.NewTicker(a.config.Frame)
	defer ticker.Stop()
	err := ctx.Err()
	for err == nil && !a.finishing.Load() {
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
		// After a long frame both may be ready, and select picks either.
		err = ctx.Err()
		if err == nil && !a.finishing.Load() {
			// Whole frames, or jitter would give one frame no tick and the next two.
			dt := time.Since(last).Truncate(a.config.Frame)
			last = last.Add(dt)
			err = a.frame(dt)
		}
	}
	return errors.Join(err, a.Close())
}

func (a *App) enter(method string) {
	if a.busy {
		mistake("App.%s is called from within a system or the error handler; call it between frames", method)
	}
	if a.record.Timeline.Watching() {
		a.record.RefuseInWatcher("schedule", "call App."+method)
	}
	a.busy = true
}

func (a *App) leave() { a.busy = false }

func (a *App) runFrame(s stage, dt time.Duration) error {
	if len(a.stages[s]) == 0 {
		return a.report()
	}
	a.beats++
	a.now = Time{Delta: dt, Alpha: float64(a.owed) / float64(a.config.Step)}
	a.noticeLoad()
	a.drain()
	a.runStage(s)
	return a.report()
}

func (a *App) catchUp(dt time.Duration) error {
	due := 0
	if !a.Paused() {
		due = a.accumulate(dt)
	}
	for range a.config.MaxSteps {
		switch {
		case a.finishing.Load():
			return nil
		case due > 0 && !a.Paused():
			due--
		case !a.takeStep():
			return nil
		}
		if err := a.tick(); err != nil {
			return err
		}
	}
	return nil
}

// accumulate adds real time to the clock and takes out the ticks to run.
func (a *App) accumulate(dt time.Duration) int {
	a.owed += time.Duration(min(float64(dt)*a.TimeScale(), math.MaxInt64/2))
	due := 0
	for ; a.owed >= a.config.Step && due < a.config.MaxSteps; due++ {
		a.owed -= a.config.Step
	}
	if a.owed >= a.config.Step {
		a.dropped += uint64(a.owed / a.config.Step)
		a.owed %= a.config.Step
	}
	return due
}

func (a *App) takeStep() bool {
	for n := a.steps.Load(); n > 0; n = a.steps.Load() {
		if a.steps.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func (a *App) tick() error {
	a.beats++
	a.now = Time{Delta: a.config.Step}
	a.noticeLoad()
	a.drain()
	a.markTick(!a.lastTick.SameBranch(a.record.Timeline.Now()))
	if !a.config.Transactional {
		a.runTick()
		return a.report()
	}
	return errors.Join(a.report(), a.transact())
}

func (a *App) runTick() {
	a.fresh.beginTick()
	a.changeStates()
	a.runStage(ticking)
	a.fresh.endTick(a)
	tick := a.record.Tick
	if !a.record.Observed {
		a.group.Step()
	} else {
		a.guard(&watchers, func() error { a.group.Step(); return nil })
		a.drain()
	}
	if a.record.Replica {
		a.keepTick(tick)
	}
	a.lastTick = a.record.Timeline.Now()
	if !a.doomed() {
		a.played++
		a.markTick(false)
	}
}

// watchers takes the blame for a watcher that panics outside any system.
var watchers = system{System: System{name: "watchers"}}

// Pause stops the ticks after the present one. Frames go on. Like the other
// controls of the clock, it may be called from any goroutine or system.
func (a *App) Pause() { a.paused.Store(true) }

// Resume ends a pause. The time that passed is not made up for.
func (a *App) Resume() {
	a.steps.Store(0)
	a.paused.Store(false)
}

// Paused reports whether the game is paused.
func (a *App) Paused() bool { return a.paused.Load() }

// StepOnce pauses the game, and lets the next frame run one tick.
func (a *App) StepOnce() {
	a.Pause()
	a.steps.Add(1)
}

// SetTimeScale sets how much game time passes in a unit of real time. That
// changes how often ticks come, never how long they are.
func (a *App) SetTimeScale(scale float64) {
	if !(scale >= 0) || math.IsInf(scale, 0) {
		mistake("%v is no time scale; pass a finite number that is not negative", scale)
	}
	a.scale.Store(math.Float64bits(scale))
}

// TimeScale returns the time scale, which starts at 1.
func (a *App) TimeScale() float64 { return math.Float64frombits(a.scale.Load()) }

// keepTick takes back a replica's Step of the tick, which is the source's to count.
func (a *App) keepTick(tick uint64) { a.record.Install(&store.Batch{Tick: &tick}) }
