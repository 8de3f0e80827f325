package delta

import (
	"cmp"
	"math"

	"github.com/orrery/orrery/internal/codec"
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
	Index int
	// Tags is how many tags may exist before a delta can create no more; 1,024.
	// Undeclared ones that have run empty do not count, up to 1,024 times as many.
	Tags     int
	TagBytes int // memory for the tags, each at a bit for every index; 256 MiB
	// Memory is what a delta's entities and values may take once decoded, with all
	// that they point to; 16 times Bytes, and at least 1 MiB.
	Memory int
	// Baselines is the memory for the earlier values that format 2 sends differences
	// from; 128 MiB. Keep it above the source's [Baselines]. A replay exceeds it by as
	// much as its last delta replaced.
	Baselines int
}

func (l Limits) applyReplica(r *Replica) { r.limits = l }

func (l Limits) withDefaults() Limits {
	l.Bytes = cmp.Or(l.Bytes, 1<<30)
	l.Tags = min(cmp.Or(l.Tags, 1024), math.MaxInt32/2)
	l.TagBytes = cmp.Or(l.TagBytes, 256<<20)
	l.Memory = cmp.Or(l.Memory, int(min(codec.MemoryFor(int64(l.Bytes)), math.MaxInt)))
	return l
}

// indexLimit returns the highest index for a delta with so many whole entities.
func (r *Replica) indexLimit(whole int) int {
	shared := &r.group.Entities.Shared
	earned := min(openIndex+2*min(shared.Living+whole, highestIndex), highestIndex)
	return cmp.Or(r.limits.Index, max(earned, int(shared.Issued)-1))
}

// checkTags bounds the tags that the group will have after a delta creates so many,
// the last of them with this name.
func (r *Replica) checkTags(created int, name []byte) error {
	const emptiedPerTag = 1024
	all := len(r.group.Tags) + created
	if r.checkTagsInUse(all, created, name) == nil {
		return nil
	}
	emptied := 0
	for _, tag := range r.group.Tags {
		if !tag.Declared && tag.Members.Len() == 0 && emptied/emptiedPerTag < r.limits.Tags {
			tag.Members.Trim() // so that it takes none of Limits.TagBytes
			emptied++
		}
	}
	for _, f := range r.flips {
		if f.tag != nil && !f.tag.Declared && f.tag.Members.Len() == 0 && len(f.Set) > 0 {
			emptied-- // it comes back into use
		}
	}
	return r.checkTagsInUse(all-max(emptied, 0), created, name)
}

func (r *Replica) checkTagsInUse(tags, created int, name []byte) error {
	if created > 0 && tags > r.limits.Tags {
		return failf(ErrLimit, "with tag %.80q there would be %d, and Limits.Tags is %d", name, tags, r.limits.Tags)
	}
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
