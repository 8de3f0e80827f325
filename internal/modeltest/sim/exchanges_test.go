package sim

import (
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

// These edits fill a batch, change several components at once, and queue a function.
type wounded struct{ Health health }

func init() {
	register(func(s *sim) { s.edits = append(s.edits, s.spawningEach, s.exchanging, s.inserting, s.taking) })
}

func (s *sim) spawningEach() edit {
	values := []value{s.anyValue(healths), s.anyValue(healths), s.anyValue(healths)}
	var born []entity.ID
	return edit{
		name: fmt.Sprint("spawn each of ", values),
		direct: func() {
			born = group.NewBundle[wounded](s.server.Group).SpawnEach(len(values), func(i int, _ entity.ID, w *wounded) {
				w.Health = health{values[i].A, values[i].B}
			})
		},
		model: func() {
			for i, e := range born {
				s.spawn(e, map[*kind]value{healths: values[i]})
			}
		},
	}
}

func (s *sim) exchanging() edit {
	e, v := s.anyEntity(), s.anyValue(secrets)
	return edit{
		name:   fmt.Sprintf("exchange the target of %v for the secret %v", e, v),
		direct: func() { group.Exchange[target](s.server.Group, e, secret{v.A}) },
		queue:  func(c *group.Commands) { group.QueueExchange[target](c, e, secret{v.A}) },
		model: func() {
			s.remove(e, targets)
			s.set(e, map[*kind]value{secrets: v})
		},
	}
}

func (s *sim) inserting() edit {
	e, values := s.anyEntity(), map[*kind]value{bags: s.anyValue(bags), secrets: s.anyValue(secrets)}
	insert := func() { s.server.Insert(e, bags.boxed(values[bags]), secrets.boxed(values[secrets])) }
	return edit{
		name:   fmt.Sprint("insert a bag and a secret on ", e),
		direct: insert,
		queue:  func(c *group.Commands) { c.Do(insert) },
		model:  func() { s.set(e, values) },
	}
}

func (s *sim) taking() edit {
	e := s.anyEntity()
	var taken wounded
	var had bool
	return edit{
		name:   fmt.Sprint("take the health of ", e),
		direct: func() { taken, had = group.NewBundle[wounded](s.server.Group).Take(e) },
		model: func() {
			want := s.model.get(e, healths)
			if had != s.model.has(e, healths) || taken.Health != (health{want.A, want.B}) {
				s.failf("took %v (%v) from %v, want %v", taken, had, e, want)
			}
			s.remove(e, healths)
		},
	}
}
