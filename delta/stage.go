package delta

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/deltaschema"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// staged is a delta that has been checked and decoded. Until all of it is, the
// group is not touched.
type staged struct {
	newEpoch  bool // every shared entity dies first
	columns   []*home
	flips     []stagedTag
	resources []stagedResource
	unpacked  codec.Allowance // what is left of Limits.Bytes
	memory    codec.Allowance // and of Limits.Memory
	born      deltafile.Rows  // the whole entities that the group lacks
	kept      deltafile.Rows  // and those that it has
	applied   bool

	resourceHomes []*resourceHome

	batch    store.Batch
	lists    []entity.ID          // the memory of the batch's lists
	arriving handle.Array[uint32] // the generations of born, by index
	handles  handle.Range         // the allocator after the batch; a replica has no free list
}

type stagedTag struct {
	*deltafile.Section
	tag *store.Tag // nil if there is none yet
}

func (r *Replica) stage() error {
	m, at := &r.message, r.position()
	r.newEpoch = m.Run != at.run || m.Epoch != at.epoch
	for _, h := range r.columns {
		h.section = nil
	}
	r.columns, r.flips, r.resources = r.columns[:0], r.flips[:0], r.resources[:0]
	r.unpacked, r.memory = codec.Allowance(r.limits.Bytes), codec.Allowance(r.limits.Memory)
	if r.memory.Spend(len(m.Generations), codec.EntitySize) != nil {
		return failf(ErrLimit, "%d entities take more than Limits.Memory, %d", len(m.Generations), r.limits.Memory)
	}
	if last, limit := m.Whole.End()-1, r.indexLimit(len(m.Generations)); last > limit {
		return failf(ErrLimit, "an entity has index %d, and Limits.Index is %d", last, limit)
	}
	r.born, r.kept = r.born[:0], r.kept[:0]
	for i, index := range m.Whole.All() {
		if !r.newEpoch && r.group.Entities.Occupant(index).Generation() == m.Generations[i] {
			r.kept = r.kept.With(index/64, 1<<(index%64))
		} else {
			r.born = r.born.With(index/64, 1<<(index%64))
		}
	}
	for i := range m.Components {
		if err := r.stageComponent(&m.Components[i]); err != nil {
			return err
		}
	}
	for i := range m.Resources {
		if err := r.stageResource(&m.Resources[i]); err != nil {
			return err
		}
	}
	return r.stageTags()
}

// checkLiving returns an error unless an entity will be at each of the rows.
func (r *Replica) checkLiving(rows deltafile.Rows) error {
	m, generations := &r.message, r.group.Entities.Generations.Shared
	for _, w := range rows {
		rest := w.Bits &^ m.Whole.At(w.Page)
		if rest != 0 && (m.From == 0 || rest&m.Gone.At(w.Page) != 0) {
			return failf(ErrCorrupt, "a change is for an entity that the delta despawns")
		}
		if first := int(w.Page) * 64; rest == math.MaxUint64 && first+64 <= len(generations) && noneIsZero((*[64]uint32)(generations[first:])) {
			continue
		}
		for ; rest != 0; rest &= rest - 1 {
			if index := int(w.Page)*64 + bits.TrailingZeros64(rest); index >= len(generations) || generations[index] == 0 {
				return failf(ErrGap, "the replica has no entity at index %d, so it is not in the state of its cursor; start again from the zero cursor", index)
			}
		}
	}
	return nil
}

func noneIsZero(page *[64]uint32) bool {
	var borrows uint64
	for i := 0; i < len(page); i += 4 {
		borrows |= (uint64(page[i]) - 1) | (uint64(page[i+1]) - 1) | (uint64(page[i+2]) - 1) | (uint64(page[i+3]) - 1)
	}
	return borrows>>63 == 0
}

func (r *Replica) ignores(role store.Role, name []byte) bool {
	return len(r.ignored) > 0 && r.ignored[deltaschema.Key{Role: role, Name: string(name)}]
}

// answers reports whether a delta's name for a type stands for d.
func (r *Replica) answers(d *store.Definition, name []byte) bool {
	return d.Name == string(name) || r.replay && slices.Contains(d.Formerly, string(name))
}

func (r *Replica) stageTags() error {
	var created int
	var lastCreated []byte
	for i := range r.message.Tags {
		s := &r.message.Tags[i]
		if r.ignores(store.AsTag, s.Name) {
			continue
		}
		tag := r.tagNamed(s.Name)
		switch {
		case tag != nil && !sends(tag.Definition, r.replay):
			return failf(ErrSchema, "tag %q is sent there, but is private or transient here", tag.Name)
		case tag == nil && (len(s.Name) == 0 || !utf8.Valid(s.Name)):
			return failf(ErrCorrupt, "%.80q is no name for a tag", s.Name)
		case tag == nil && len(s.Set) > 0:
			created++
			lastCreated = s.Name
		}
		if err := r.checkLiving(s.Set); err != nil {
			return err
		}
		r.flips = append(r.flips, stagedTag{s, tag})
	}
	if len(r.flips) == 0 {
		return nil
	}
	return r.checkTags(created, lastCreated)
}

func (r *Replica) tagNamed(name []byte) *store.Tag {
	tag := r.group.TagNamed(string(name))
	if !r.replay || tag != nil && tag.Declared {
		return tag
	}
	if r.formerTags == nil || r.declaredTags != r.group.Declarations {
		r.formerTags, r.declaredTags = map[string]*store.Tag{}, r.group.Declarations
		for _, t := range slices.Backward(r.group.Tags) {
			for _, former := range t.Formerly {
				r.formerTags[former] = t
			}
		}
	}
	return cmp.Or(r.formerTags[string(name)], tag)
}

// release lets go of what the staged values point to.
func (r *Replica) release() {
	for _, h := range r.columns {
		h.release()
	}
	for _, s := range r.resources {
		s.layout.Zero(s.value, 1)
	}
}
