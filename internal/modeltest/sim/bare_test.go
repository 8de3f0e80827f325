package sim

import (
	"bytes"
	"maps"
	"slices"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/snapshot"
)

// A group with no watcher, log or source takes quicker paths, which a server never does. So at
// times a bare copy stands in for the server, and is edited and rewound for a while.

func init() {
	register(func(s *sim) { s.actions = append(s.actions, action{"play on a bare copy", 1, s.playBare}) })
}

func (s *sim) playBare() {
	server, saved, hooksBefore := s.server, s.now(), s.hooks
	defer func() { s.server, s.model, s.hooks = server, saved.model, hooksBefore }()

	// What the scheduler keeps stays behind.
	dropped := []string{"schedule", "stage/visits", "predict.pace"}
	s.hooks = hooks{edits: s.edits, kinds: slices.DeleteFunc(slices.Clone(s.kinds), func(k *kind) bool {
		if k.isSchedulers() {
			dropped = append(dropped, k.name)
		}
		return k.isSchedulers()
	})}
	s.model = saved.model.clone()
	maps.DeleteFunc(s.model.cells, func(c cell, _ value) bool { return slices.Contains(dropped, c.kind.name) })

	n := &node{Group: group.New(), name: "a bare copy", bare: true}
	s.server, n.everyone = n, join.New0(n.Group)
	s.declare(n)
	n.checks = append(n.checks, s.followQueries(n))
	if s.oneIn(2) {
		n.checks = append(n.checks, s.followChanges(n), s.followIndexes(n))
	}
	n.checkReaders(newModel())
	s.must(snapshot.Load(bytes.NewReader(saved.file), n.Group, snapshot.DropResources(dropped...)), "loading a bare copy")

	c := &checkpoints{sim: s}
	c.open()
	step := func() {
		c.take()
		n.Step()
		s.model.tick++
	}
	for range 12 {
		s.check()
		oneOf(s, s.editSome, s.editSome, step, c.restore, func() { s.transact(2) })()
	}
	s.check()
}
