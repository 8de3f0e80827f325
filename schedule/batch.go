package schedule

import (
	"slices"
	"time"

	"github.com/orrery/orrery/internal/store"
)

// batch is consecutive systems of a phase between which nothing queued is
// applied: one that has the whole group, or any number that do not.
type batch struct {
	systems []*system
	written []*store.Component
	// wide is whether any two of the systems may run at once, and shared whether
	// that was last measured to be worth it.
	wide, shared bool
}

// Waking another core takes tens of microseconds, so it must save more than this.
const worthSharing = 100 * time.Microsecond

// plan divides the phase into batches, and works out who waits for whom.
func (p *phase) plan() {
	var b *batch
	for i, s := range p.systems {
		if i == 0 || s.exclusive || p.systems[i-1].exclusive {
			b = new(batch)
		}
		b.add(s)
	}
}

// add makes s wait for the systems that it conflicts with or is stated to
// follow, leaving out those that it waits for already through another.
func (b *batch) add(s *system) {
	s.batch, s.waitsFor, s.unblocks, s.holdsUp = b, nil, nil, nil
	for _, earlier := range slices.Backward(b.systems) {
		if earlier.holdsUp != s {
			if !slices.Contains(s.stated, earlier) && !s.access.conflicts(earlier.access) {
				b.wide = true
				continue
			}
			s.waitsFor, earlier.unblocks = append(s.waitsFor, earlier), append(earlier.unblocks, s)
		}
		for _, before := range earlier.waitsFor {
			before.holdsUp = s
		}
	}
	slices.Reverse(s.waitsFor)
	b.systems = append(b.systems, s)
	for on, m := range s.access {
		if on.component != nil && m&writes != 0 && !slices.Contains(b.written, on.component) {
			b.written = append(b.written, on.component)
		}
	}
}

// watched reports whether a system may set off a group.OnSet watcher, whose
// access nobody declared.
func (b *batch) watched() bool {
	return slices.ContainsFunc(b.written, func(c *store.Component) bool { return c.Watched })
}

// weigh decides from the systems' times whether to share the next run.
func (b *batch) weigh(workers int) {
	var total, longest time.Duration
	for _, s := range b.systems {
		s.endsAt = 0
		for _, earlier := range s.waitsFor {
			s.endsAt = max(s.endsAt, earlier.endsAt)
		}
		cost := min(s.timer.last, s.timer.mean) // one slow run is no reason
		if s.timer.skipped {
			cost = 0
		}
		s.endsAt += cost
		total, longest = total+cost, max(longest, s.endsAt)
	}
	b.shared = total-max(longest, total/time.Duration(workers)) > worthSharing
}
