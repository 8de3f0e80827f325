package modeltest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/member"
)

// observe starts a log of the observed group, or starts or stops its watchers.
func (m *machine) observe() {
	s := m.observed
	if m.oneIn(2) {
		m.watch(!m.watched)
		return
	}
	for _, world := range append([]string{""}, worlds...) {
		if _, started := m.logs[world]; !started && s.logOf(world) != nil && m.oneIn(2) {
			s.logOf(world).Start()
			m.logs[world] = nil
		}
	}
}

func (m *machine) watch(on bool) {
	s := m.observed
	for _, stop := range s.watchers {
		stop()
	}
	s.watchers, m.watched = nil, false
	m.reportWrites() // to nobody
	if m.watched = on; !on {
		return
	}
	note := func(c call) { s.calls = append(s.calls, c) }
	s.watchers = append(s.watchers,
		s.OnSpawn(func(e entity.ID) { note(call{what: "spawn", entity: e}) }),
		s.OnDespawn(func(e entity.ID) { note(call{what: "despawn", entity: e}) }))
	for _, k := range kinds {
		s.watchers = append(s.watchers, k.watch(s.Group, note)...)
	}
	for _, name := range tagNames {
		s.watchers = append(s.watchers, s.OnTag(s.tag(name), func(e entity.ID, on bool) {
			what := "untagged"
			if on {
				what = "tagged"
			}
			note(call{what: what, name: name, entity: e})
		}))
	}
}

func (s *subject) logOf(world string) *member.Log {
	if world == "" {
		return s.Log()
	}
	if w := s.World(world); w != nil {
		return w.Log()
	}
	return nil
}

// checkObservers compares what logs and watchers got from the last operation.
func (m *machine) checkObservers() {
	s := m.observed
	expect(m, "Len", len(m.living), func(s *subject) int { return s.Len() })
	for _, world := range slices.Sorted(maps.Keys(m.logs)) {
		log := s.logOf(world)
		got, complete := log.Since(s.logs[world])
		for i := range got {
			s.logs[world]++
			complete = complete && got[i].Sequence == s.logs[world]
			got[i].Sequence = 0
		}
		if !complete || log.Sequence() != s.logs[world] {
			m.t.Fatalf("the log of %q has a gap", world)
		}
		same(m, "the log of "+world, byNameWithinSteps(m.logs[world]), byNameWithinSteps(got))
		log.Trim(log.Sequence() - min(log.Sequence(), m.Uint64N(3)))
		m.logs[world] = nil
	}
	same(m, "calls of watchers", byEntity(m.calls), byEntity(s.calls))
	m.calls, s.calls = m.calls[:0], s.calls[:0]
}

// byNameWithinSteps sorts the components or tags that an entity gains or loses together.
func byNameWithinSteps(entries []member.Entry) []member.Entry {
	for lo, hi := 0, 0; lo < len(entries); lo = hi {
		for hi < len(entries) && entries[hi].Entity == entries[lo].Entity && entries[hi].Change == entries[lo].Change {
			hi++
		}
		slices.SortFunc(entries[lo:hi], func(a, b member.Entry) int { return cmp.Compare(a.Name, b.Name) })
	}
	return entries
}

// byEntity keeps only the order of the calls about one component or tag of one entity.
func byEntity(calls []call) []call {
	slices.SortStableFunc(calls, func(a, b call) int {
		if a.entity != b.entity {
			return entity.Compare(a.entity, b.entity)
		}
		return cmp.Compare(a.name, b.name)
	})
	return calls
}
