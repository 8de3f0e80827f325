package sim

import (
	"bytes"
	"errors"
	"slices"

	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/snapshot/diff"
)

// A checkpoint that is held keeps the hash and the bytes of its tick, whatever the game does next, and
// it differs from the present state exactly if the bytes do.

func init() { register(desyncs) }

func desyncs(s *sim) {
	var (
		ring       *snapshot.Checkpoints
		tick, hash uint64
		file       []byte
	)
	must := func(err error) {
		if err != nil {
			s.failf("looking for a desync: %v", err)
		}
	}
	read := func(file []byte) *diff.Save {
		save, err := diff.Read(bytes.NewReader(file), snapshot.Limits{})
		must(err)
		return save
	}
	open := func() { ring = snapshot.NewCheckpoints(s.server.Group, 1) }
	s.started = append(s.started, open)
	s.jumped = append(s.jumped, func(how jump) {
		if how == restarted {
			open()
		}
	})
	s.actions = append(s.actions, action{"look for a desync", 2, func() {
		now := s.save()
		if len(ring.Ticks()) > 0 {
			var held bytes.Buffer
			heldHash, err := ring.Hash(tick)
			must(errors.Join(err, ring.Save(&held, tick)))
			differences := slices.Collect(diff.Between(read(file), read(now)))
			if heldHash != hash || !bytes.Equal(held.Bytes(), file) || bytes.Equal(file, now) != (len(differences) == 0) {
				s.failf("the checkpoint of tick %d has changed, or its differences are wrong: %v", tick, differences)
			}
		}
		var err error
		hash, err = snapshot.Hash(s.server.Group)
		must(errors.Join(err, ring.Take()))
		tick, file = s.server.Tick(), now
	}})
}
