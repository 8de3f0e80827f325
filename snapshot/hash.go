package snapshot

import (
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/statehash"
	"github.com/orrery/orrery/internal/stateview"
	"github.com/orrery/orrery/internal/store"
)

// Hash returns a digest of what [Save] writes, apart from the order of rows: the
// tick, the allocator, the shared entities with their components and tags, and
// the declared resources. Peers that run one program compare it to learn that
// they have diverged. It does not depend on the machine, the order of
// registration, padding, the order of maps, local entities or transient types,
// except that an int counts by its width, which differs on a 32-bit machine.
// A time.Time counts with its zone, as it is saved, so keep times in UTC.
//
// It only reads g, and refuses what Save does. It is no defence against a peer
// that cheats.
func Hash(g *group.Group) (uint64, error) {
	sum, err := statehash.Of(stateview.Of(store.Open(g)))
	return sum, public(explainSaving(err))
}
