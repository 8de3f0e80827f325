package delta

import (
	"cmp"
	"math"
)

const (
	// Few bytes can name a high index, and a group has arrays that reach to its
	// highest. So by default a delta has to earn the indices beyond openIndex.
	openIndex    = 1<<22 - 1
	highestIndex = 1 << 26 // as for a snapshot
)

// Limits bounds what a delta can make a replica allocate, and is a
// [ReplicaOption]. A zero field stands for its default.
type Limits struct {
	Bytes int // of a delta, and of its components once unpacked; 1 GiB
	// Index is the highest index of an entity. By default that is 4,194,303 plus two
	// for each entity of the replica and of the delta, up to 67,108,864. Set it on a
	// replica that sees a small part of a larger world.
	Index    int
	Tags     int // how many tags may exist before a delta can create no more; 1,024
	TagBytes int // memory for the tags, each at a bit for every index; 256 MiB
}

func (l Limits) applyReplica(r *Replica) { r.limits = l }

func (l Limits) withDefaults() Limits {
	return Limits{cmp.Or(l.Bytes, 1<<30), l.Index, min(cmp.Or(l.Tags, 1024), math.MaxInt32/2), cmp.Or(l.TagBytes, 256<<20)}
}

// indexLimit returns the highest index for a delta with so many whole entities.
func (r *Replica) indexLimit(whole int) int {
	shared := &r.group.Entities.Shared
	earned := min(openIndex+2*min(shared.Living+whole, highestIndex), highestIndex)
	return cmp.Or(r.limits.Index, max(earned, int(shared.Issued)-1))
}

// checkTagBytes bounds the sets of so many tags.
func (r *Replica) checkTagBytes(tags int) error {
	indices := max(int(r.group.Entities.Shared.Issued), r.message.Whole.End())
	if bytes := int64(tags) * int64(indices) / 8; bytes > int64(r.limits.TagBytes) {
		return failf(ErrLimit, "%d tags over %d indices may take %d bytes, and Limits.TagBytes is %d", tags, indices, bytes, r.limits.TagBytes)
	}
	return nil
}

// mostTypes returns how many components, tags or resources a delta may name.
func (r *Replica) mostTypes() int {
	g := r.group
	return r.limits.Tags + len(g.Tags) + len(r.ignored) + len(g.Components) + len(g.Resources)*(len(g.Worlds)+1)
}
