package modeltest

import (
	"bytes"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/snapshot"
)

func shared(e entity.ID) bool { return !e.IsLocal() }

// makePortable does what a program must before it saves or sends: it declares
// every type, and takes local handles out of shared values.
func (m *machine) makePortable() {
	for _, k := range kinds {
		m.declareKind(k)
	}
	for _, e := range sorted(m.cells[parents.kind]) {
		if shared(e) && handle.FromBits(m.cells[parents.kind][e].value).IsLocal() {
			expect(m, "Remove", m.remove(e, parents.kind), func(s *subject) bool { return s.keys[parents.kind].remove(e) })
		}
	}
	m.checkObservers()
}

// newPeer returns an empty group with every type declared, in another order than the subjects'.
func newPeer(name string) *subject {
	s := newSubject(name)
	s.Register(lists.define(), odds.define())
	s.addWorld("late")
	return s
}

func (m *machine) save(s *subject) []byte {
	var file bytes.Buffer
	require.NoError(m.t, snapshot.Save(&file, s.Group))
	return file.Bytes()
}

// saveAndLoad loads a save into a new group, and at times back into the subjects.
func (m *machine) saveAndLoad() {
	if !m.declared[lates.kind] && !m.oneIn(4) {
		return // leaves time for lazy registration
	}
	m.makePortable()
	file := m.save(m.plain)
	require.True(m.t, bytes.Equal(file, m.save(m.observed)), "equal states gave different bytes")

	loaded := newPeer("loaded")
	require.NoError(m.t, snapshot.Load(bytes.NewReader(file), loaded.Group))
	m.checkHolds(loaded, shared)
	orders := map[*kind][]entity.ID{}
	for _, k := range kinds {
		orders[k] = m.plain.orderOf(k)
		same(m, "the loaded order of "+k.name, slices.DeleteFunc(slices.Clone(orders[k]), entity.ID.IsLocal), loaded.orderOf(k))
	}

	if m.oneIn(2) {
		m.loadBack(file)
		for _, k := range kinds {
			expectAll(m, "after a load, the order of "+k.name, orders[k], func(s *subject) []entity.ID { return s.orderOf(k) })
		}
	}
	next := m.issue(false, func(s *subject) []entity.ID { return s.SpawnN(3) })
	same(m, "the next handles of the loaded group", next, loaded.SpawnN(3))
	for _, e := range next {
		m.spawn(e, 0, nil)
	}
}

func (m *machine) loadBack(file []byte) {
	m.loadedSinceDelta = true
	for _, s := range m.subjects {
		require.NoError(m.t, snapshot.Load(bytes.NewReader(file), s.Group))
	}
	// To observers, every shared entity dies and is born again, in an order that is not promised.
	for _, e := range slices.DeleteFunc(sorted(m.living), entity.ID.IsLocal) {
		m.rebear(e)
	}
	for world := range m.logs {
		log := m.observed.logOf(world)
		got, _ := log.Since(m.observed.logs[world])
		same(m, "entries that a load gave the log of "+world, []int{len(m.logs[world])}, []int{len(got)})
		m.logs[world], m.observed.logs[world] = nil, log.Sequence()
	}
	for _, ch := range m.channels {
		ch.lastFrame, ch.thisFrame = ch.end, ch.end
	}
}

func (m *model) rebear(e entity.ID) {
	had := map[*kind]*cell{}
	for _, k := range kinds {
		had[k] = m.cells[k][e]
	}
	tagged := slices.DeleteFunc(slices.Clone(tagNames), func(name string) bool { return !m.tags[name][e] })
	m.despawn(e)
	m.spawn(e, 0, nil)
	for _, k := range kinds {
		if had[k] != nil {
			m.set(e, k, had[k].value)
		}
	}
	for _, name := range tagged {
		m.flip(e, name, true)
	}
}
