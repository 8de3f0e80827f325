package inspect

import (
	"fmt"
	"net/http"
)

// clock decides whether ticks run. A *schedule.App is one.
type clock interface {
	Pause()
	Resume()
	Paused() bool
	StepOnce()
}

// ownClock is the clock of a loop that obeys Poll, whose result runs the step.
type ownClock struct{ paused bool }

func (c *ownClock) Pause()       { c.paused = true }
func (c *ownClock) Resume()      { c.paused = false }
func (c *ownClock) Paused() bool { return c.paused }
func (c *ownClock) StepOnce()    { c.paused = true }

func (l *live) step() {
	l.tracer.diary.renew()
	l.tracer.tripped = nil
	l.clock.StepOnce()
	l.stepping = true
}

func (l *live) resume() {
	l.tracer.tripped = nil
	l.clock.Resume()
}

// runHeader carries the run that the caller has in mind.
const runHeader = "Orrery-Run"

// run changes whenever handles lose their meaning: with the process, and at a load.
func (l *live) run() string { return fmt.Sprintf("%s.%d", l.started, l.group.Timeline.Epoch()) }

// changing is betweenTicks for a request that changes something, and so must not reach another run.
func (l *live) changing(s *site, e endpoint) endpoint {
	return s.betweenTicks(func(r *request) (any, error) {
		if r.run != "" && r.run != l.run() {
			return nil, refuse(http.StatusPreconditionFailed, "the game has restarted or loaded another state since this was on show, so nothing was changed")
		}
		return e(r)
	})
}

func (l *live) status() status { return status{l.group.Tick, l.clock.Paused()} }

func (l *live) addControlRoutes(s *site) {
	after := func(action func()) endpoint {
		return l.changing(s, func(*request) (any, error) {
			action()
			return l.status(), nil
		})
	}
	s.handle("POST pause", after(func() { l.clock.Pause() }))
	s.handle("POST resume", after(l.resume))
	step := after(l.step)
	look := s.betweenTicks(func(*request) (any, error) { return l.status(), nil })
	s.handle("POST step", func(r *request) (any, error) {
		if _, err := step(r); err != nil {
			return nil, err
		}
		reply, err := look(r) // in a later turn, when the tick has run
		if err != nil {
			return nil, refuse(http.StatusGatewayTimeout, "the step was taken, but %w", err)
		}
		return reply, nil
	})
}
