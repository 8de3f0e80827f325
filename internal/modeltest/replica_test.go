package modeltest

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
)

// follower is a replica of the observed group.
type follower struct {
	*subject
	source  *delta.Source
	replica *delta.Replica
	joined  *join.Query2[join.Read[word], join.Read[short]]
	changed *join.Query0
	known   map[entity.ID]uint64 // each word as of the last delta
}

func (m *machine) replicate() {
	if !m.declared[lates.kind] && !m.oneIn(4) {
		return // leaves time for lazy registration
	}
	m.makePortable()
	if m.follower == nil {
		s := newPeer("replica")
		m.follower = &follower{
			subject: s, source: delta.NewSource(m.observed.Group), replica: delta.NewReplica(s.Group),
			joined: join.New2[join.Read[word], join.Read[short]](s.Group, join.ByHandle()), changed: join.New0(s.Group, words.changed),
		}
	}
	f := m.follower
	data, _, err := f.source.Since(f.replica.Cursor())
	if m.loadedSinceDelta && f.known != nil {
		require.ErrorIs(m.t, err, delta.ErrCursor)
		data, _, err = f.source.Since(delta.Cursor{})
	}
	require.NoError(m.t, err)
	require.NoError(m.t, f.replica.Apply(data))
	m.loadedSinceDelta = false
	m.checkHolds(f.subject, shared)
	m.checkQueriesOn(f)
}

func (m *machine) checkQueriesOn(f *follower) {
	var want, got []seen
	changed, known := map[entity.ID]bool{}, map[entity.ID]uint64{}
	for e := range f.changed.All() {
		changed[e] = true
	}
	for _, e := range slices.DeleteFunc(sorted(m.cells[words.kind]), entity.ID.IsLocal) {
		known[e] = m.cells[words.kind][e].value
		if before, had := f.known[e]; (!had || before != known[e]) && !changed[e] {
			m.t.Fatalf("Changed on the replica missed %v", e)
		}
		if other := m.cells[shorts.kind][e]; other != nil {
			want = append(want, seen{entity: e, values: [len(row{})]uint64{known[e], other.value}})
		}
	}
	for e, r := range f.joined.All() {
		a, b := r.Get()
		got = append(got, seen{entity: e, values: [len(row{})]uint64{words.to(a.Get()), shorts.to(b.Get())}})
	}
	same(m, "a join on the replica", want, got)
	f.known = known
}
