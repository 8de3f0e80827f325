package inspect

import "net/http"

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
	l.clock.StepOnce()
	l.stepping = true
}

func (l *live) status() status { return status{l.group.Tick, l.clock.Paused()} }

func (l *live) addControlRoutes(s *site) {
	after := func(action func()) endpoint {
		return s.betweenTicks(func(*request) (any, error) {
			action()
			return l.status(), nil
		})
	}
	s.handle("POST pause", after(func() { l.clock.Pause() }))
	s.handle("POST resume", after(func() { l.clock.Resume() }))
	step, look := after(l.step), after(func() {})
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
