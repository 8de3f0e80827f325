package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
)

// A leash is on a local entity, so it outlasts a restore that takes back the handle which it holds.
// It must then lead nowhere, and never to the next entity that is issued that handle.
type leash struct {
	To    entity.ID
	Birth int
}

func init() { register(leashes) }

func leashes(s *sim) {
	cutAll := func() { join.Despawn(join.New0(s.server.Group, join.With[leash]())) }
	s.actions = append(s.actions, action{"put everyone on a leash", 2, func() {
		cutAll()
		for _, e := range s.model.entities() {
			s.server.SpawnLocal(leash{e, s.model.get(e, births).A})
		}
	}})
	s.jumped = append(s.jumped, func(how jump) {
		if how == loaded { // which leaves local entities as they are
			cutAll()
		}
	})
	s.checks = append(s.checks, func() {
		for _, row := range join.New1[join.Read[leash]](s.server.Group).All() {
			if l := row.Get().Get(); s.model.living[l.To] && s.model.get(l.To, births).A != l.Birth {
				s.failf("a leash leads to the stranger %v", l.To)
			}
		}
	})
}
