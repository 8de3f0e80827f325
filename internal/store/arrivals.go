package store

import "iter"

// arrivals tells the structural changes that only add rows to a member from the
// rest. They move no row of another table, so a loop over other tables can go on.
type arrivals struct {
	last      uint64 // World.Version after the last arrival
	edited    uint64 // World.Version after the last other change before that
	table     *Table // of the last arrival
	elsewhere uint64 // World.Version after the last arrival in another table
}

// Arrived counts a structural change that gave t rows of entities that had none in
// the member, and did nothing else. With an Outside table it changed no row at all.
func (w *World) Arrived(t *Table) {
	a := &w.arrivals
	if w.Version != a.last {
		a.edited = w.Version
	}
	if a.table != t {
		a.table, a.elsewhere = t, a.last
	}
	version := w.Group.Bump()
	w.Version, a.last, t.grown = version, version, version
}

// EditedAfter reports whether the member has had a structural change other than an arrival.
func (w *World) EditedAfter(version uint64) bool {
	if w.Version == w.arrivals.last {
		return w.arrivals.edited > version
	}
	return w.Version > version
}

// GrownAfter yields the tables that have had an arrival.
func (w *World) GrownAfter(version uint64) iter.Seq[*Table] {
	return func(yield func(*Table) bool) {
		a := &w.arrivals
		candidates := w.Tables.Ordered
		if a.elsewhere <= version {
			candidates = []*Table{a.table}
		}
		for _, t := range candidates {
			if t != nil && t.Index != 0 && t.grown > version && !yield(t) {
				return
			}
		}
	}
}
