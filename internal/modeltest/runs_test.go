package modeltest

import (
	"slices"
	"sync"

	"github.com/orrery/orrery/entity"
)

// seen is what a loop found in one row.
type seen struct {
	entity  entity.ID
	values  [len(row{})]uint64
	present [len(row{})]bool
}

func (q *query) look(e entity.ID, r row) seen {
	found := seen{entity: e}
	for i, el := range q.elements {
		found.values[i], found.present[i] = el.get(r[i])
	}
	return found
}

// visit looks at a row and adds one to its written elements.
func (q *query) visit(e entity.ID, r row) seen {
	found := q.look(e, r)
	for i, el := range q.elements {
		if el.set != nil {
			el.set(r[i], found.values[i]+1)
		}
	}
	return found
}

func (m *machine) rowsOf(q *query, entities []entity.ID) []seen {
	rows := make([]seen, len(entities))
	for i, e := range entities {
		rows[i].entity = e
		for j, el := range q.elements {
			if c := m.cells[el.kind][e]; c != nil {
				rows[i].values[j], rows[i].present[j] = c.value, true
			}
		}
	}
	return rows
}

// yielded records in the model that the rows were handed out, and grew by an amount.
func (m *machine) yielded(q *query, rows []seen, amount uint64, when int) {
	for _, r := range rows {
		for i, el := range q.elements {
			if el.set != nil {
				m.write(r.entity, el.kind, r.values[i]+amount, when)
			}
		}
	}
}

// finished records a run that reached its end.
func (m *machine) finished(q *query, rows []seen, amount uint64) {
	q.position = m.now()
	m.yielded(q, rows, amount, q.position)
}

func (m *machine) runQueries() {
	for _, q := range m.queries {
		if m.oneIn(3) {
			continue
		}
		want := m.rowsOf(q, m.matchesOf(q))
		if m.oneIn(2) {
			expect(m, "Count of "+q.label, len(want), func(s *subject) int { return q.runners[s].Count() })
		}
		switch way := m.IntN(10); {
		case way == 0:
			m.runSingle(q, want)
		case way == 1:
			m.runLookups(q)
		case way == 2 && len(q.elements) > 0:
			m.runParallel(q, want)
		case way == 3 && len(q.elements) > 0 && len(want) <= 80:
			m.runPairs(q, want)
		default:
			m.runLoop(q, want, way >= 7 && len(q.elements) > 0)
		}
	}
}

// runLoop runs by rows or chunks, and may leave early and do other things on the way.
func (m *machine) runLoop(q *query, want []seen, chunked bool) {
	stop, leaves := len(want), len(want) > 0 && m.oneIn(5)
	if leaves {
		stop = 1 + m.IntN(len(want))
	}
	interruptions, expected := map[int]func(*subject){}, oneOf(m, 0, 0, 1, 5)
	for at := range stop {
		if m.IntN(stop) < expected {
			interruptions[at] = m.interruption(q, want, at)
		}
	}

	expectAll(m, "a loop over "+q.label, want[:stop], func(s *subject) (got []seen) {
		body := func(e entity.ID, r row) bool {
			if interrupt := interruptions[len(got)]; interrupt != nil {
				interrupt(s)
			}
			got = append(got, q.visit(e, r))
			return !leaves || len(got) < stop
		}
		if !chunked {
			q.runners[s].all(body)
			return got
		}
		for ids, rowAt := range q.runners[s].chunks {
			for i, e := range ids {
				if !body(e, rowAt(i)) {
					return got
				}
			}
		}
		return got
	})
	if !leaves {
		m.finished(q, want, 1)
		return
	}
	m.yielded(q, want[:stop], 1, m.now())
	m.touch(q, want[stop:])
}

// touch writes the rows that a loop did not reach, since it may count any of them as written.
func (m *machine) touch(q *query, rows []seen) {
	m.yielded(q, rows, 0, m.now())
	for _, r := range rows {
		for i, el := range q.elements {
			if el.set != nil {
				expect(m, "Mut", r.present[i], func(s *subject) bool { return s.keys[el.kind].mut(r.entity, r.values[i]) })
			}
		}
	}
}

// interruption returns something legal to do in q's body, which the model has done already.
func (m *machine) interruption(q *query, want []seen, at int) func(*subject) {
	e, v := want[at].entity, m.value()
	switch way := m.IntN(4); {
	case way == 0 && !q.tracks && !slices.ContainsFunc(q.elements, func(el element) bool { return el.set != nil }):
		return func(s *subject) {
			var got []seen
			for e, r := range q.runners[s].all {
				got = append(got, q.look(e, r))
			}
			same(m, "a nested loop over "+q.label, want, got)
		}
	case way == 1:
		m.set(e, asides.kind, v)
		return func(s *subject) { s.keys[asides.kind].set(e, v) }
	case way == 2:
		m.remove(e, asides.kind)
		return func(s *subject) { s.keys[asides.kind].remove(e); q.runners[s].Count() }
	default:
		on := !m.tags["aside"][e]
		m.flip(e, "aside", on)
		return func(s *subject) { s.flip(e, "aside", on) }
	}
}

func (m *machine) runParallel(q *query, want []seen) {
	byHandle := func(a, b seen) int { return entity.Compare(a.entity, b.entity) }
	slices.SortFunc(want, byHandle)
	expectAll(m, "Parallel of "+q.label, want, func(s *subject) (got []seen) {
		var lock sync.Mutex
		q.runners[s].parallel(func(ids []entity.ID, rowAt func(int) row) {
			rows := make([]seen, len(ids))
			for i, e := range ids {
				rows[i] = q.visit(e, rowAt(i))
			}
			lock.Lock()
			defer lock.Unlock()
			got = append(got, rows...)
		})
		slices.SortFunc(got, byHandle)
		return got
	})
	m.finished(q, want, 1)
}

func (m *machine) runPairs(q *query, rows []seen) {
	var want [][2]seen
	for i, first := range rows {
		for _, second := range rows[i+1:] {
			want = append(want, [2]seen{first, second})
		}
	}
	expectAll(m, "Pairs of "+q.label, want, func(s *subject) (got [][2]seen) {
		for ids, r := range q.runners[s].pairs {
			got = append(got, [2]seen{q.look(ids[0], r[0]), q.look(ids[1], r[1])})
		}
		return got
	})
	if len(want) == 0 {
		rows = nil
	}
	m.finished(q, rows, 0)
}

func (m *machine) runSingle(q *query, rows []seen) {
	if len(rows) > 1 { // it gives up at the second, which is leaving early
		rows = nil
	} else {
		m.finished(q, rows, 1)
	}
	expectAll(m, "Single of "+q.label, rows, func(s *subject) []seen {
		if e, r, ok := q.runners[s].single(); ok {
			return []seen{q.visit(e, r)}
		}
		return nil
	})
}

func (m *machine) runLookups(q *query) {
	for range 8 {
		var want []seen
		e := m.anyHandle()
		if m.matches(q, e) {
			want = m.rowsOf(q, []entity.ID{e})
		}
		m.yielded(q, want, 1, m.now())
		expectAll(m, "Lookup in "+q.label, want, func(s *subject) []seen {
			if r, ok := q.runners[s].lookup(e); ok {
				return []seen{q.visit(e, r)}
			}
			return nil
		})
	}
}
