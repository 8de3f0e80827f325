package sim

import (
	"bytes"
	"io"

	"github.com/orrery/orrery/snapshot"
)

// The server saves, loads while it runs, and restarts from its last save.

func init() { register(saves) }

func saves(s *sim) {
	var last *moment
	load := func(how jump) {
		if last == nil {
			return
		}
		if how == restarted {
			s.server = s.newNode(serverName, authority)
		}
		s.load(how, *last)
	}
	s.actions = append(s.actions,
		action{"save", 2, func() {
			_ = s.survive(s.sometimes(inMarshaler), func() error { return snapshot.Save(io.Discard, s.server.Group) })
			now := s.now()
			last = &now
		}},
		action{"load", 2, func() { load(loaded) }},
		action{"restart", 1, func() { load(restarted) }})
}

func (s *sim) load(how jump, saved moment) {
	var opts []snapshot.LoadOption
	exact := s.oneIn(2) || len(saved.model.living) > crowd
	if exact {
		s.notef("  exactly")
		opts = append(opts, snapshot.Exact())
	}
	s.loading = !exact
	_ = s.survive(s.sometimes(inWatcher), func() error { // it is whole either way
		return snapshot.Load(bytes.NewReader(saved.file), s.server.Group, opts...)
	})
	s.loading = false
	s.jump(how, saved.model)
	if exact {
		clear(s.spawned)
		s.compare(s.server, s.model)
		s.expectBytes(saved.file, "an exact load")
		return
	}
	for _, e := range saved.model.entities() {
		for _, k := range s.kinds {
			if saved.model.has(e, k) {
				s.gain(e, k)
			}
		}
	}
}

func (s *sim) save() []byte {
	var file bytes.Buffer
	s.must(snapshot.Save(&file, s.server.Group), "Save")
	return file.Bytes()
}

// expectBytes covers what the model leaves out: the order of rows, the next handles and the notes.
func (s *sim) expectBytes(want []byte, after string) {
	if !bytes.Equal(s.save(), want) {
		s.failf("after %s the server saves other bytes than it did", after)
	}
}
