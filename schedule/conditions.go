package schedule

// Condition decides whether a system runs. It is set up like one, and what it
// obtains counts as the system's access. It is asked right before each run.
type Condition func(*Setup) func(Time) bool

// Every holds in ticks 0, n, 2n and so on. On a replica, where the tick's number
// stands still and jumps as deltas arrive, it holds in one tick each time that the
// number reaches or passes one of those. Every(1) always holds.
func Every(n uint64) Condition {
	if n == 0 {
		mistake("Every(0) would never hold; pass 1 or more")
	}
	return func(s *Setup) func(Time) bool {
		a, inTick := s.app, s.system.home.stage.inTick()
		var seen sourceTicks
		return func(t Time) bool {
			if n > 1 && inTick && a.record.Replica {
				seen.note(a.played, t.Tick)
				if seen.hasPrevious {
					return t.Tick/n != seen.previous/n
				}
			}
			return t.Tick%n == 0
		}
	}
}

// sourceTicks is the source's tick as a replica found it in its last two ticks.
type sourceTicks struct {
	played           uint64 // the replica's own count of the last one
	previous, latest uint64
	hasPrevious      bool
}

// note leaves the previous tick as it is when an undone one is tried again.
func (s *sourceTicks) note(played, tick uint64) {
	if played != s.played {
		s.previous, s.hasPrevious = s.latest, played == s.played+1
	}
	s.played, s.latest = played, tick
}

// When holds while the resource T passes the test.
func When[T any](test func(T) bool) Condition {
	return func(s *Setup) func(Time) bool {
		resource := ReadResource[T](s)
		return func(Time) bool { return test(*resource.Peek()) }
	}
}

// Not holds when the condition does not.
func Not(condition Condition) Condition {
	return func(s *Setup) func(Time) bool {
		holds := condition(s)
		return func(t Time) bool { return !holds(t) }
	}
}
