package links

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// ForbidsCycles reports whether [Check] refuses a cycle of that component. It only reads.
func ForbidsCycles(g *store.Group, c *store.Component) bool {
	return slices.ContainsFunc(registryOf(g).relations, func(r *Relation) bool { return r.acyclic && r.component == c })
}

// FindCycle returns a link that closes a cycle among links that no group has yet, or zero IDs.
func FindCycle(sources []entity.ID, targets map[entity.ID][]entity.ID) (source, target entity.ID) {
	walk := cycleWalk{
		next:   func(onward []entity.ID, e entity.ID) []entity.ID { return append(onward, targets[e]...) },
		closes: func(from, to entity.ID) { source, target = from, to },
	}
	for _, e := range sources {
		walk.from(e)
	}
	return source, target
}
