package sim

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

// A command waits in its queue while the game goes on. It must reach the entity that it was meant
// for, or be skipped and counted: never a stranger who has got the handle since.
type waitingCommand struct {
	queue           *group.Commands
	entity          entity.ID
	birth           value
	inValue         bool // it spawns something that names the entity, which may be dead
	rewound, voided bool
}

func init() { register(waitingCommands) }

func waitingCommands(s *sim) {
	var waiting *waitingCommand
	s.jumped = append(s.jumped, func(how jump) {
		switch {
		case waiting == nil:
		case how == restored:
			waiting.rewound = true
		case how == loaded:
			waiting.voided = true
		case how == restarted:
			waiting = nil
		}
	})
	s.actions = append(s.actions, action{"apply a waiting command, and queue the next", 3, func() {
		if waiting != nil {
			waiting.apply(s)
		}
		e := s.anyEntity()
		waiting = &waitingCommand{queue: group.NewCommands(s.server.Group), entity: e, birth: s.model.get(e, births)}
		waiting.inValue = s.oneIn(2) && !e.IsZero()
		if waiting.inValue {
			waiting.queue.SpawnLocal(leash{e, waiting.birth.A})
		} else {
			group.QueueSet(waiting.queue, e, secret{Code: -1})
		}
	}})
}

func (w *waitingCommand) apply(s *sim) {
	meant := s.model.living[w.entity] && s.model.get(w.entity, births) == w.birth && !w.voided
	switch applied := w.queue.Apply() == 0; {
	case applied && w.inValue && !w.voided: // leashes are checked after every step
	case applied && !meant:
		s.failf("a waiting command reached a stranger at %v", w.entity)
	case applied:
		s.set(w.entity, map[*kind]value{secrets: {A: -1}})
	case meant && !w.rewound: // one restore may void a handle, and the next bring its entity back
		s.failf("a waiting command for %v was skipped", w.entity)
	}
}
