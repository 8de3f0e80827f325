package schedule

import (
	"slices"

	"github.com/orrery/orrery/events"
)

// NewFreshReader is [NewReader] for a system that has no use for what was sent
// while a condition held it back, such as clicks in a menu. When it runs again, it
// gets only the events sent since that tick began, or in a per-frame phase that frame.
func NewFreshReader[T any](s *Setup) *Reader[T] {
	r := NewReader[T](s)
	s.made.skips = append(s.made.skips, func() { r.Consume() })
	return r
}

// heldBack is the event of a tick in which a system with a fresh reader did not
// run. Being an event, it is rolled back together with the reader's position.
type heldBack struct{ Rank int }

// freshness is the systems that have fresh readers.
type freshness struct {
	inTicks, inFrames []*system // in the order of the plan
	heldBack          *events.Reader[heldBack]
}

func (f *freshness) add(a *App, s *system) {
	if !s.home.stage.inTick() {
		f.inFrames = append(f.inFrames, s)
		return
	}
	f.inTicks = append(f.inTicks, s)
	if f.heldBack == nil {
		f.heldBack = events.NewReader[heldBack](a.group)
	}
}

func (f *freshness) beginFrame() {
	for _, s := range f.inFrames {
		s.skipIfHeld()
	}
}

func (f *freshness) beginTick() {
	if f.heldBack == nil {
		return
	}
	held := f.heldBack.Consume()
	for _, s := range f.inTicks {
		s.held = slices.Contains(held, heldBack{s.rank})
		s.skipIfHeld()
	}
}

func (f *freshness) endTick(a *App) {
	for _, s := range f.inTicks {
		if s.held {
			events.Send(a.group, heldBack{s.rank})
		}
	}
}

// skipIfHeld begins a tick or a frame, in which s counts as held back until it runs.
func (s *system) skipIfHeld() {
	if s.held {
		for _, skip := range s.skips {
			skip()
		}
	}
	s.held = true
}
