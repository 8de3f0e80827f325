package modeltest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
)

// query is one query in the model and in each group.
type query struct {
	shape
	label    string
	required []*kind
	tests    []func(entity.ID) bool
	orders   []func(a, b entity.ID) int
	tracks   bool // it has a Changed or an Added filter
	position int  // the model's clock at the start of the last run that reached its end
	runners  map[*subject]runner
}

const keptQueries = 5

func (m *machine) newQuery() {
	q := &query{shape: oneOf(m, shapes...), runners: map[*subject]runner{}}
	for _, e := range q.elements {
		q.label += fmt.Sprintf("%s(written %v, optional %v) ", e.name, e.set != nil, e.optional)
		if !e.optional {
			q.required = append(q.required, e.kind)
		}
	}
	filters := map[*subject][]join.Filter{}
	for range oneOf(m, 0, 1, 1, 1, 2, 3) {
		filter := m.addFilter(q)
		for _, s := range m.subjects {
			filters[s] = append(filters[s], filter(s))
		}
	}
	for _, s := range m.subjects {
		q.runners[s] = q.open(s.Group, filters[s])
	}
	if m.t.Log(q.label); len(m.queries) < keptQueries {
		m.queries = append(m.queries, q)
	} else {
		m.queries[m.IntN(keptQueries)] = q
	}
}

// addFilter adds a random filter to the model's query, and returns the real one.
func (m *machine) addFilter(q *query) func(*subject) join.Filter {
	k, tag := oneOf(m, queried...), oneOf(m, "red", "blue")
	if len(q.elements) > 0 && m.oneIn(2) {
		k = oneOf(m, q.elements...).kind
	}
	var filter join.Filter
	test, requires := func(entity.ID) bool { return true }, true
	what := oneOf(m, "with", "without", "changed", "changed", "changed", "added", "where", "order", "by handle", "tagged", "tagged", "untagged")
	switch what {
	case "with":
		filter = k.with
	case "without":
		k = oneOf(m, queried...)
		filter, requires, test = k.without, false, func(e entity.ID) bool { return !m.has(e, k) }
	case "changed":
		filter, q.tracks, test = k.changed, true, func(e entity.ID) bool { return m.cells[k][e].written > q.position }
	case "added":
		filter, q.tracks, test = k.added, true, func(e entity.ID) bool { return m.cells[k][e].added > q.position }
	case "where":
		filter, test = k.whereEven, func(e entity.ID) bool { return m.cells[k][e].value%2 == 0 }
	case "order":
		filter, q.orders = k.orderBy, append(q.orders, func(a, b entity.ID) int {
			return cmp.Compare(residue(m.cells[k][a].value), residue(m.cells[k][b].value))
		})
	case "by handle":
		filter, requires, q.orders = join.ByHandle(), false, append(q.orders, entity.Compare)
	default:
		q.label += what + ":" + tag + " "
		q.tests = append(q.tests, func(e entity.ID) bool { return m.tags[tag][e] == (what == "tagged") })
		if what == "tagged" {
			return func(s *subject) join.Filter { return join.Tagged(s.tag(tag)) }
		}
		return func(s *subject) join.Filter { return join.Untagged(s.tag(tag)) }
	}
	q.label += what + ":" + k.name + " "
	if q.tests = append(q.tests, test); requires {
		q.required = append(q.required, k)
	}
	return func(*subject) join.Filter { return filter }
}

func (m *machine) matches(q *query, e entity.ID) bool {
	return m.living[e] &&
		!slices.ContainsFunc(q.required, func(k *kind) bool { return !m.has(e, k) }) &&
		!slices.ContainsFunc(q.tests, func(test func(entity.ID) bool) bool { return !test(e) })
}

// matchesOf returns what q must yield: in its driver's order, or else in handle order.
func (m *machine) matchesOf(q *query) []entity.ID {
	var candidates []entity.ID
	if len(q.required) == 0 {
		candidates = sorted(m.living)
	} else {
		driver := q.required[0]
		if i := slices.IndexFunc(q.elements, func(e element) bool { return e.set != nil && !e.optional }); i >= 0 {
			driver = q.elements[i].kind
		}
		candidates = m.plain.orderOf(driver)
		same(m, "rows with "+driver.name, []int{len(m.cells[driver])}, []int{len(candidates)})
	}
	found := slices.DeleteFunc(candidates, func(e entity.ID) bool { return !m.matches(q, e) })
	for _, order := range slices.Backward(q.orders) {
		slices.SortStableFunc(found, order)
	}
	return found
}

func (m *machine) editMatches() {
	if len(m.queries) == 0 {
		return
	}
	q, k, v := oneOf(m, m.queries...), m.anyKind(), m.value()
	if len(q.required) > 0 && m.oneIn(2) { // within the driver, whole tables move
		for k.world != q.required[0].world && q.required[0] != lates.kind {
			k = m.anyKind()
		}
	}
	edit, editAll := func(e entity.ID) bool { return m.set(e, k, v) }, func(q join.Query) int { return k.setAll(q, v) }
	switch m.IntN(5) {
	case 0:
		edit, editAll = m.despawn, join.Despawn
	case 1, 2:
		edit, editAll = func(e entity.ID) bool { return m.remove(e, k) }, k.removeAll
	}
	matches, edited := m.matchesOf(q), 0
	q.position = m.now()
	for _, e := range matches {
		if edit(e) {
			edited++
		}
	}
	expect(m, "an edit of "+q.label, edited, func(s *subject) int { return editAll(q.runners[s].Query) })
}
