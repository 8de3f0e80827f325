package delta

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// shadow is all that is sent of a group, as of the last capture. A capture is a
// scan, which may fail and be tried again, and then a commit. The zero value has
// seen nothing, so its first scan reads everything.
type shadow struct {
	living     *track // its one field is the generation
	components []*track
	childOf    *track // one of those
	resources  []*resourceCopy
	pages      pages
	tracks     int // how many have been numbered

	byComponent []*track          // by Component.ID
	byTag       []*track          // by Tag.ID
	tagsByName  map[string]*track // also those that no tag has any longer
	byResource  map[*store.Resource]*resourceCopy

	declarations uint64   // Group.Declarations when the tags were last followed
	suspectTags  []*track // those that the next capture must look at
	undeclared   bool     // a shared entity may have an undeclared component
	batch        batch
}

type resourceCopy struct {
	deltafile.Resource
	number  uint64            // counts the resources of a shadow
	label   string            // Name
	version *baseline.Version // once the source keeps baselines
	changed uint64
	pending bool
}

// sends reports whether deltas carry what d defines.
func sends(d *store.Definition, private bool) bool {
	return (d.Declared || d.Role == store.AsTag) && !d.Transient && (private || !d.Private)
}

// observer keeps Observe out of the methods of Source, which embeds a shadow.
type observer shadow

// Observe notes where the next scan must look. Gained components need no note,
// as they are stamped as written.
func (s *observer) Observe(c store.Change) {
	if c.Entity.IsLocal() {
		return
	}
	var t *track
	switch c.Kind {
	case store.Spawned, store.Despawned:
		t = s.living
	case store.Added:
		s.undeclared = s.undeclared || !c.Component.Declared
	case store.Removed:
		t = trackAt(s.byComponent, c.Component.ID)
	case store.Tagged, store.Untagged:
		t = trackAt(s.byTag, c.Tag.ID)
		(*shadow)(s).queueTag(t)
	}
	if t != nil {
		t.suspects.Add(c.Entity.Index())
	}
}

func (s *shadow) queueTag(t *track) {
	if t != nil && !t.queued {
		t.queued = true
		s.suspectTags = append(s.suspectTags, t)
	}
}

func trackAt(tracks []*track, id int) *track {
	if id < len(tracks) {
		return tracks[id]
	}
	return nil
}

// generation returns that of the entity at an index, or 0.
func (s *shadow) generation(index uint32) uint32 {
	if s.living == nil || s.living.block(index/64) < 0 {
		return 0
	}
	return binary.LittleEndian.Uint32(s.living.fields[0].values[(s.living.block(index/64)*64+int(index%64))*4:])
}

// appendGenerations appends those of some living entities.
func (s *shadow) appendGenerations(list []uint32, rows deltafile.Rows) []uint32 {
	list = slices.Grow(list, rows.Len())
	for _, w := range rows {
		page := (*[256]byte)(s.living.fields[0].values[s.living.block(w.Page)*256:])
		for slot := range deltafile.Bits(w.Bits) {
			list = append(list, binary.LittleEndian.Uint32(page[4*slot:]))
		}
	}
	return list
}

func (s *shadow) has(e entity.ID) bool { return s.generation(e.Index()) == e.Generation() }

// scan compares the group with the copy wherever it may have changed.
func (s *shadow) scan(g *store.Group, recording bool) error {
	known := s.tracks
	if s.living == nil {
		s.followLiving(g)
	}
	if err := s.followComponents(g, recording); err != nil {
		return err
	}
	s.followTags(g, recording)
	if g.Timeline.Watching() {
		defer s.suspectAllFrom(known)
	}
	s.scanLiving(g)
	for _, t := range s.suspectTags {
		for index := range t.suspects.All() {
			t.setPresent(index, t.tag != nil && t.tag.Members.Shared.Has(index))
		}
	}
	position := g.Clock.Advance()
	s.batch.memo.EndRound()
	for _, t := range s.components {
		if err := s.batch.scan(g, t, position); err != nil {
			return unsendable(err)
		}
	}
	if err := s.scanResources(&g.Scope, recording); err != nil {
		return err
	}
	for _, w := range g.Worlds {
		if err := s.scanResources(&w.Scope, recording); err != nil {
			return err
		}
	}
	return nil
}

// suspectAllFrom is for the tracks, from a number on, that start while a watcher
// runs. They have missed the news of any loss that is yet to happen.
func (s *shadow) suspectAllFrom(number int) {
	for _, tracks := range [...][]*track{{s.living}, s.components, s.suspectTags} {
		for _, t := range tracks {
			if t.number >= number {
				t.suspectMembers()
			}
		}
	}
}

func (s *shadow) scanLiving(g *store.Group) {
	t := s.living
	for index := range t.suspects.All() {
		if generation := g.Entities.Occupant(index).Generation(); generation != s.generation(index) {
			slot := t.touch(index/64)*64 + int(index%64)
			binary.LittleEndian.PutUint32(t.fields[0].value(slot), generation)
			t.setPresent(index, generation != 0)
			t.presence.note(slot)
		}
	}
}

// scanResources encodes each sent resource, as writes to them are not tracked.
func (s *shadow) scanResources(scope *store.Scope, recording bool) error {
	if len(scope.Resources) == 0 {
		return nil
	}
	for _, d := range scope.Group.Resources {
		r := scope.ResourceByType.Get(d.Type)
		if r == nil || !sends(d, recording) {
			continue
		}
		value := s.batch.buf[:0]
		if r.Present {
			var err error
			if value, err = d.Codec.AppendRemembering(value, r.Value, &s.batch.memo); err != nil {
				return unsendable(savefile.Locate("resource", d.Name, nil, err))
			}
			s.batch.buf = value
		}
		kept := s.resource(scope, r, d)
		if !bytes.Equal(kept.Value, value) {
			kept.Value, kept.pending = append(kept.Value[:0], value...), true
		}
	}
	return nil
}

func (s *shadow) resource(scope *store.Scope, r *store.Resource, d *store.Definition) *resourceCopy {
	kept := s.byResource[r]
	if kept == nil {
		if s.byResource == nil {
			s.byResource = map[*store.Resource]*resourceCopy{}
		}
		kept = &resourceCopy{Resource: deltafile.Resource{Scope: []byte(scope.Name), Type: describe(d, true).Named(d.Name)}}
		kept.number, kept.label = uint64(len(s.resources)), d.Name
		s.byResource[r], s.resources = kept, append(s.resources, kept)
		slices.SortFunc(s.resources, func(a, b *resourceCopy) int { return deltafile.CompareResources(a.Resource, b.Resource) })
	}
	return kept
}

// commit makes what the scans found the changes of a capture, and reports whether
// there were any.
func (s *shadow) commit(seq uint64) bool {
	s.pages.reach(len(s.living.blockOf))
	s.living.commit(seq, s)
	for _, tracks := range [...][]*track{s.components, s.suspectTags} {
		for _, t := range tracks {
			t.commit(seq, s)
		}
	}
	s.pages.commit(seq)
	changed := s.pages.latest == seq
	for _, r := range s.resources {
		if r.pending {
			r.changed, r.pending, changed = seq, false, true
		}
	}
	return changed
}

// clearSuspects forgets where a capture has looked.
func (s *shadow) clearSuspects() {
	for _, tracks := range [...][]*track{{s.living}, s.components, s.suspectTags} {
		for _, t := range tracks {
			if t.suspects.Count > 0 {
				t.suspects.Clear()
			}
			t.queued = false
		}
	}
	s.suspectTags = s.suspectTags[:0]
}
