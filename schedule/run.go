package schedule

import (
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/store"
)

func (a *App) runStage(s stage) {
	for _, p := range a.stages[s] {
		if !a.doomed() {
			a.runPhase(p)
		}
	}
}

// doomed reports whether the present tick is going to be rolled back.
func (a *App) doomed() bool { return a.undoable && len(a.failures) > 0 }

func (a *App) runPhase(p *phase) {
	a.tracing = trace.IsEnabled()
	if a.tracing {
		defer trace.StartRegion(a.context, p.name).End()
	}
	var frame uint64
	if p.stage.perFrame() {
		frame = a.beats
	}
	a.dice.roll(frame)
	a.phaseName, a.now.Tick = p.name, a.record.Tick
	a.record.Phase = a.namePhase

	var began time.Duration
	timed := p.uneven || p.timer.due(len(p.systems))
	if timed {
		began = elapsed()
	}
	for i := 0; i < len(p.systems) && !a.doomed(); {
		if a.components != len(a.record.Components) {
			a.renewAccess()
		}
		b := p.systems[i].batch
		a.runBatch(b, timed)
		i += len(b.systems)
	}
	p.timer.runs++
	if timed {
		p.timer.addSince(began)
		p.uneven = slices.ContainsFunc(p.systems, (*system).slowAndRare)
	}

	a.note(p.name)
	a.phaseName = ""
	a.dice.roll(0)
	if a.config.ProfileLabels {
		pprof.SetGoroutineLabels(a.context)
	}
}

func (a *App) runBatch(b *batch, timed bool) {
	canShare := b.wide && a.config.Workers > 1 && !store.Checked && a.record.Witness == nil
	switch {
	case b.systems[0].exclusive || a.record.Observed && b.watched():
		for _, s := range b.systems {
			a.runAlone(s, timed)
		}
	case canShare && (b.shared || alwaysShare):
		a.runShared(b)
		timed = true
	default:
		for _, s := range b.systems {
			a.runInTurn(s, timed)
		}
	}
	if canShare && timed {
		b.weigh(a.config.Workers)
	}
	a.sync(b)
}

// runAlone runs a system that may change structure, itself or through watchers.
func (a *App) runAlone(s *system, timed bool) {
	a.current = s
	a.runSystem(s, timed)
	a.current = nil
	a.noticeLoad()
	a.now.Tick = a.record.Tick // the system may have loaded a game or applied a delta
	a.settle(s)
	if a.record.Observed {
		a.guard(s, func() error { a.group.ReportWrites(); return nil })
	}
}

func (a *App) runInTurn(s *system, timed bool) {
	if store.Checked {
		a.record.OnUse = s.access.check
		defer func() { a.record.OnUse = nil }()
	}
	version := a.record.Version
	a.runSystem(s, timed)
	if a.record.Version != version && s.failure == nil {
		s.fail(a.errorOf(s, errStructural))
	}
}

func (a *App) runShared(b *batch) {
	version := a.record.Version
	a.crew.run(b)
	if a.record.Version != version {
		names := make([]string, len(b.systems))
		for i, s := range b.systems {
			names[i] = s.name
		}
		failure := a.errorOf(b.systems[0], errStructural)
		failure.System = strings.Join(names, " or ")
		a.failures = append(a.failures, failure)
	}
}

// runSystem writes nothing but s, so several goroutines may be in it. A checked
// build has only one.
func (a *App) runSystem(s *system, timed bool) {
	if store.Checked {
		a.watchPeeks(s)
		defer a.checkPeeks(s)
	}
	if a.tracing || a.config.ProfileLabels || a.record.Witness != nil {
		a.callLabelled(s, timed)
	} else {
		a.call(s, timed)
	}
}

// callLabelled names the system to whoever is looking on.
func (a *App) callLabelled(s *system, timed bool) {
	if witness := a.record.Witness; witness != nil {
		witness.Enter(store.Actor{System: s.name})
		defer witness.Leave()
	}
	if a.config.ProfileLabels {
		pprof.SetGoroutineLabels(s.labels)
	}
	if a.tracing {
		defer trace.StartRegion(a.context, s.name).End()
	}
	a.call(s, timed)
}

func (a *App) call(s *system, timed bool) {
	defer func() {
		if cause := recover(); cause != nil {
			s.fail(a.panicOf(s, cause))
		}
	}()
	for _, holds := range s.gates {
		s.timer.skipped = !holds(a.now)
		if s.timer.skipped {
			return
		}
		timed = timed || s.timer.due(1) // its runs may all fall between those of the phase that are timed
	}
	s.timer.runs++
	s.held = false
	var began time.Duration
	if timed {
		began = elapsed()
	}
	err := s.run(a.now)
	if timed {
		s.timer.addSince(began)
	}
	if err != nil {
		s.fail(a.errorOf(s, err))
	}
}

func (s *system) fail(failure *Error) {
	s.failure = failure
	for _, out := range s.outboxes {
		out.discard()
	}
}

// sync applies what the systems of a batch queued, in their order.
func (a *App) sync(b *batch) {
	queued := false
	for _, s := range b.systems {
		if s.queues || s.failure != nil {
			a.settle(s)
			queued = true
		}
	}
	if queued {
		for _, s := range b.systems {
			a.apply(s)
		}
	}
	a.drain()
}

// settle takes note of how a system's run went.
func (a *App) settle(s *system) {
	if s.failure != nil {
		a.failures, s.failure = append(a.failures, s.failure), nil
		if s.commands != nil {
			s.commands.Discard()
		}
	}
	for _, l := range s.lifecycles {
		l.settle()
	}
}

// apply delivers a system's events and commands, and reports whether it had commands.
func (a *App) apply(s *system) (applied bool) {
	for s.commands != nil && s.commands.Len() > 0 { // again if a watcher panics
		a.applying = true
		a.guardAs(store.Actor{System: s.name, Commands: true}, s, func() error { s.commands.Apply(); return nil })
		a.applying, applied = false, true
	}
	for _, out := range s.outboxes {
		out.flush()
	}
	return applied
}

// drain applies what Done functions have queued, which may lead to more of them.
func (a *App) drain() {
	if len(a.lifecycles) > 0 {
		a.drainLifecycles()
	}
}

func (a *App) drainLifecycles() {
	for more := true; more; {
		more = false
		for _, l := range a.lifecycles {
			more = a.apply(l.system) || more
		}
	}
}
