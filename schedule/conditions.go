package schedule

// Condition decides whether a system runs. It is set up like one, and what it
// obtains counts as the system's access. It is asked right before each run.
type Condition func(*Setup) func(Time) bool

// Every holds in ticks 0, n, 2n and so on.
func Every(n uint64) Condition {
	if n == 0 {
		mistake("Every(0) would never hold; pass 1 or more")
	}
	return func(*Setup) func(Time) bool {
		return func(t Time) bool { return t.Tick%n == 0 }
	}
}

// When holds while the resource T passes the test.
func When[T any](test func(T) bool) Condition {
	return func(s *Setup) func(Time) bool {
		resource := ReadResource[T](s)
		return func(Time) bool { return test(resource.Get()) }
	}
}

// Not holds when the condition does not.
func Not(condition Condition) Condition {
	return func(s *Setup) func(Time) bool {
		holds := condition(s)
		return func(t Time) bool { return !holds(t) }
	}
}
