package modeltest

import (
	"errors"
	"slices"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/join"
)

// issue checks that both groups give the same handles, new ones of the right range.
func (m *machine) issue(local bool, spawn func(*subject) []entity.ID) []entity.ID {
	born := spawn(m.plain)
	same(m, "handles of the observed group", born, spawn(m.observed))
	for _, e := range born {
		if m.issued[e] || e.IsLocal() != local {
			m.t.Fatalf("%v was issued before, or is of the wrong range", e)
		}
		m.issued[e], m.handles = true, append(m.handles, e)
	}
	return born
}

func valuesOf(with []*kind, v uint64) (values []any) {
	for _, k := range with {
		values = append(values, k.value(v))
	}
	return values
}

func times(n int, spawn func() entity.ID) (born []entity.ID) {
	for range n {
		born = append(born, spawn())
	}
	return born
}

func (m *machine) spawnSome() {
	n, v, local := oneOf(m, 1, m.IntN(m.batch+1), m.batch), m.value(), m.oneIn(5)
	if len(m.handles) > 3*m.batch {
		n = m.IntN(70)
	}
	with, b := m.someKinds(), oneOf(m, bundleKinds...)
	var spawn func(*subject) []entity.ID
	switch values, way := valuesOf(with, v), m.IntN(4); {
	case way == 0:
		with, spawn = b.kinds, func(s *subject) []entity.ID { return s.bundles[b].spawnN(local, n, v) }
	case way == 1:
		with, spawn = b.kinds, func(s *subject) []entity.ID {
			return times(n, func() entity.ID { return s.bundles[b].spawn(local, v) })
		}
	case local:
		spawn = func(s *subject) []entity.ID { return times(n, func() entity.ID { return s.SpawnLocal(values...) }) }
	case way == 2:
		spawn = func(s *subject) []entity.ID { return times(n, func() entity.ID { return s.Spawn(values...) }) }
	default:
		spawn = func(s *subject) []entity.ID { return s.SpawnN(n, values...) }
	}
	born := m.issue(local, spawn)
	require.Len(m.t, born, n)
	for _, e := range born {
		m.spawn(e, v, with)
	}
}

func (m *machine) despawnSome() {
	doomed := m.someHandles()
	if m.oneIn(2) {
		died := slices.DeleteFunc(slices.Clone(doomed), func(e entity.ID) bool { return !m.despawn(e) })
		expectAll(m, "DespawnAll", died, func(s *subject) []entity.ID { return s.DespawnAll(doomed) })
		return
	}
	for _, e := range doomed {
		expect(m, "Despawn", m.despawn(e), func(s *subject) bool { return s.Despawn(e) })
	}
}

// accessTo picks the functions or the key.
func (m *machine) accessTo(k *kind) map[*subject]access {
	if m.oneIn(2) {
		return map[*subject]access{m.plain: m.plain.keys[k], m.observed: m.observed.keys[k]}
	}
	return map[*subject]access{m.plain: k.direct(m.plain.Group), m.observed: k.direct(m.observed.Group)}
}

func (m *machine) setSome() {
	k := m.anyKind()
	by := m.accessTo(k)
	for _, e := range m.someHandles() {
		v := m.value()
		expect(m, "Set", m.set(e, k, v), func(s *subject) bool { return by[s].set(e, v) })
	}
}

func (m *machine) mutSome() {
	k := oneOf(m, kinds...)
	by := m.accessTo(k)
	for _, e := range m.someHandles() {
		v := m.value()
		expect(m, "Mut", m.write(e, k, v, m.now()), func(s *subject) bool { return by[s].mut(e, v) })
	}
}

func (m *machine) removeSome() {
	k := oneOf(m, kinds...)
	by := m.accessTo(k)
	for _, e := range m.someHandles() {
		expect(m, "Remove", m.remove(e, k), func(s *subject) bool { return by[s].remove(e) })
	}
}

func (m *machine) editBundles() {
	b, inserting := oneOf(m, bundleKinds...), !m.oneIn(3)
	for _, e := range m.someHandles() {
		v, did := m.value(), false
		for _, k := range b.kinds {
			did = inserting && m.set(e, k, v) || !inserting && m.remove(e, k) || did
		}
		if inserting {
			expect(m, "Bundle.Insert", did, func(s *subject) bool { return s.bundles[b].insert(e, v) })
		} else {
			expect(m, "Bundle.Remove", did, func(s *subject) bool { return s.bundles[b].remove(e) })
		}
	}
}

func (m *machine) editByName() {
	k, e, v := oneOf(m, words.kind, texts.kind, shorts.kind, lates.kind), m.anyHandle(), m.value()
	if m.oneIn(3) {
		expect(m, "RemoveNamed", m.remove(e, k), func(s *subject) bool { return s.RemoveNamed(e, k.name) })
		return
	}
	data, err := cbor.Marshal(k.value(v))
	require.NoError(m.t, err)
	var want error
	if !m.declared[k] {
		want = group.ErrUnknownComponent
	} else if !m.set(e, k, v) {
		want = group.ErrAbsent
	}
	expect(m, "SetCBOR", true, func(s *subject) bool { return errors.Is(s.SetCBOR(e, k.name, data), want) })
	for _, s := range m.subjects {
		got, err := s.GetCBOR(e, k.name)
		if require.ErrorIs(m.t, err, want); want == nil {
			require.Equal(m.t, data, got)
		}
	}
}

func (m *machine) flipSome() {
	tag, on := oneOf(m, tagNames...), !m.oneIn(3)
	for _, e := range m.someHandles() {
		expect(m, "tag flip", m.flip(e, tag, on), func(s *subject) bool { return s.flip(e, tag, on) })
	}
}

func (m *machine) editHierarchy() {
	root := m.anyHandle()
	family := []entity.ID{root}
	for _, e := range m.someHandles() {
		parent := handle.Bits(oneOf(m, family...))
		expect(m, "Set ChildOf", m.set(e, parents.kind, parent), func(s *subject) bool { return s.keys[parents.kind].set(e, parent) })
		family = append(family, e)
	}
	root = oneOf(m, root, oneOf(m, family...))
	tree := m.tree(root)
	expectAll(m, "Children", m.children(root), func(s *subject) []entity.ID { return s.Children(root) })
	expectAll(m, "Descendants", tree[min(1, len(tree)):], func(s *subject) []entity.ID { return s.Descendants(root) })
	if m.oneIn(3) {
		expectAll(m, "DespawnRecursive", tree, func(s *subject) []entity.ID { return s.DespawnRecursive(root) })
		for _, e := range tree {
			m.despawn(e)
		}
	}
}

func (m *machine) declare() { m.declareKind(oneOf(m, odds.kind, lists.kind, lates.kind)) }

func (m *machine) declareKind(k *kind) {
	if m.declared[k] {
		return
	}
	m.declared[k], m.placed[k] = true, true
	for _, s := range m.subjects {
		if k == lates.kind {
			s.addWorld(k.world)
		} else {
			s.Register(k.define())
		}
	}
}

func (m *machine) compact() {
	m.observed.Compact()
	require.Zero(m.t, m.observed.Compact(), "tables dropped by a second Compact")
}

// queueSome queues commands, and applies or discards them.
func (m *machine) queueSome() {
	var effects []func() (applied bool)
	targets := m.someHandles()
	targets = targets[:min(len(targets), 200)]
	for i := range targets {
		if m.oneIn(6) {
			var effect func() bool
			targets[i], effect = m.queueReserve()
			effects = append(effects, effect)
		}
		for range 1 + m.IntN(2) {
			effects = append(effects, m.queueEdit(targets[m.IntN(i+1)]))
		}
	}
	expect(m, "Commands.Len", len(effects), func(s *subject) int { return s.commands.Len() })
	if m.oneIn(8) {
		expect(m, "Commands.Discard", 0, func(s *subject) int { s.commands.Discard(); return s.commands.Len() })
		return
	}
	skipped := 0
	for _, effect := range effects {
		if !effect() {
			skipped++
		}
	}
	expect(m, "Commands.Apply", skipped, func(s *subject) int { return s.commands.Apply() })
	m.queueSpawn()
}

func (m *machine) queueReserve() (entity.ID, func() bool) {
	with, v, local := m.someKinds(), m.value(), m.oneIn(4)
	e := m.issue(local, func(s *subject) []entity.ID {
		if local {
			return []entity.ID{s.commands.ReserveLocal(valuesOf(with, v)...)}
		}
		return []entity.ID{s.commands.Reserve(valuesOf(with, v)...)}
	})[0]
	expect(m, "Alive when reserved", false, func(s *subject) bool { return s.Alive(e) })
	return e, func() bool { m.spawn(e, v, with); return true }
}

func (m *machine) queueEdit(e entity.ID) (effect func() bool) {
	k, b, tag, v := m.anyKind(), oneOf(m, bundleKinds...), oneOf(m, tagNames...), m.value()
	edits := []struct {
		queue func(*subject)
		apply func()
	}{
		{func(s *subject) { s.commands.Despawn(e) }, func() { m.despawn(e) }},
		{func(s *subject) { k.queueSet(s.commands, e, v) }, func() { m.set(e, k, v) }},
		{func(s *subject) { k.queueRemove(s.commands, e) }, func() { m.remove(e, k) }},
		{func(s *subject) { s.commands.Tag(e, s.tag(tag)) }, func() { m.flip(e, tag, true) }},
		{func(s *subject) { s.commands.Untag(e, s.tag(tag)) }, func() { m.flip(e, tag, false) }},
		{func(s *subject) { s.bundles[b].queueInsert(s.commands, e, v) }, func() {
			for _, k := range b.kinds {
				m.set(e, k, v)
			}
		}},
	}
	edit := oneOf(m, edits...)
	for _, s := range m.subjects {
		edit.queue(s)
	}
	return func() bool {
		alive := m.living[e]
		edit.apply()
		return alive
	}
}

// queueSpawn applies one spawn whose handle is not known beforehand.
func (m *machine) queueSpawn() {
	with, b, v, way := m.someKinds(), oneOf(m, bundleKinds...), m.value(), m.IntN(3)
	if way == 2 {
		with = b.kinds
	}
	born := m.issue(way == 1, func(s *subject) []entity.ID {
		switch way {
		case 0:
			s.commands.Spawn(valuesOf(with, v)...)
		case 1:
			s.commands.SpawnLocal(valuesOf(with, v)...)
		default:
			s.bundles[b].queueSpawn(s.commands, v)
		}
		s.commands.Apply()
		return slices.DeleteFunc(slices.Collect(join.New0(s.Group).All()), func(e entity.ID) bool { return m.living[e] })
	})
	require.Len(m.t, born, 1)
	m.spawn(born[0], v, with)
}
