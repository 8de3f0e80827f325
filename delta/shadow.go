package delta

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// shadow is all that is sent of a group, as of the last capture. A capture is a
// scan, which may fail and be tried again, and then a commit. The zero value has
// seen nothing, so its first scan reads everything.
type shadow struct {
	living     *track   // its one field is the generation
	components []*track // ordered by name
	tags       []*track // ordered by name
	resources  []*resourceCopy
	summary    marks         // of any change, by index and not by slot
	touched    handle.Bitmap // pages with pending marks in summary
	latest     uint64        // the last capture that changed any index

	byComponent []*track // by Component.ID
	byTag       []*track // by Tag.ID
	byResource  map[*store.Resource]*resourceCopy
	batch       batch
}

type resourceCopy struct {
	deltafile.Resource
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
	var t *track
	switch c.Kind {
	case store.Spawned, store.Despawned:
		t = s.living
	case store.Removed:
		t = trackAt(s.byComponent, c.Component.ID)
	case store.Tagged, store.Untagged:
		t = trackAt(s.byTag, c.Tag.ID)
	}
	if t != nil && !c.Entity.IsLocal() {
		t.doubtful.Add(c.Entity.Index())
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

func (s *shadow) has(e entity.ID) bool { return s.generation(e.Index()) == e.Generation() }

func (s *shadow) scan(g *store.Group, recording bool) error {
	if err := s.followComponents(g, recording); err != nil {
		return err
	}
	s.followTags(g, recording)
	s.scanLiving(g)
	for _, t := range s.tags {
		for index := range t.doubtful.All() {
			t.setPresent(index, t.tag != nil && t.tag.Members.Shared.Has(index))
		}
		t.doubtful.Clear()
	}
	position := g.Clock.Advance()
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

// followComponents starts a track for each newly declared component.
func (s *shadow) followComponents(g *store.Group, recording bool) error {
	s.byComponent = handle.Extend(s.byComponent, len(g.Components))
	for _, c := range g.Components {
		if !c.Declared {
			if e := sharedHolder(c); !e.IsZero() {
				return failf(ErrUndeclared, "entity %v has the undeclared component %v; pass member.Define[%[2]v](name) to Group.Register, with member.Transient() if it need not be sent", e, c.Type)
			}
		} else if s.byComponent[c.ID] == nil && sends(c.Definition, recording) {
			g.Track(c, false)
			t := newComponentTrack(c, recording)
			at, _ := findTrack(s.components, t.Name)
			s.byComponent[c.ID], s.components = t, slices.Insert(s.components, at, t)
		}
	}
	return nil
}

func sharedHolder(c *store.Component) entity.ID {
	for _, column := range c.Columns {
		if column != nil && !column.Table.Local && column.Table.Len() > 0 {
			return column.Table.Entities[0]
		}
	}
	return entity.ID{}
}

func findTrack(tracks []*track, name []byte) (int, bool) {
	return slices.BinarySearchFunc(tracks, name, func(t *track, name []byte) int { return bytes.Compare(t.Name, name) })
}

// followTags ties each sent tag to the track of its name. When a declaration
// renames a tag or keeps it back, its old track is left to run empty.
func (s *shadow) followTags(g *store.Group, recording bool) {
	s.byTag = handle.Extend(s.byTag, len(g.Tags))
	for _, tag := range g.Tags {
		t, sent := s.byTag[tag.ID], sends(tag.Definition, recording)
		if t != nil && (!sent || string(t.Name) != tag.Name) {
			for page := range uint32(len(t.blockOf)) {
				for _, index := range deltafile.Rows(nil).With(page, t.members(page)).All() {
					t.doubtful.Add(index)
				}
			}
			t.tag, s.byTag[tag.ID] = nil, nil
		}
	}
	for _, tag := range g.Tags {
		if s.byTag[tag.ID] != nil || !sends(tag.Definition, recording) {
			continue
		}
		name := []byte(tag.Name)
		at, found := findTrack(s.tags, name)
		if !found {
			s.tags = slices.Insert(s.tags, at, &track{Type: deltafile.Type{Name: name}})
		}
		s.tags[at].tag, s.byTag[tag.ID] = tag, s.tags[at]
		for index := range tag.Members.Shared.All() {
			s.tags[at].doubtful.Add(index)
		}
	}
}

func (s *shadow) scanLiving(g *store.Group) {
	if s.living == nil {
		s.living = &track{fields: []field{{Leaf: codec.Leaf{Size: 4}}}}
		for index, generation := range g.Entities.Generations.Shared {
			if generation != 0 {
				s.living.doubtful.Add(uint32(index))
			}
		}
	}
	t := s.living
	for index := range t.doubtful.All() {
		if generation := g.Entities.Occupant(index).Generation(); generation != s.generation(index) {
			slot := t.touch(index/64)*64 + int(index%64)
			binary.LittleEndian.PutUint32(t.fields[0].values[slot*4:], generation)
			t.setPresent(index, generation != 0)
			t.presence.note(slot)
		}
	}
	t.doubtful.Clear()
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
			if value, err = d.Codec.AppendShared(value, r.Value); err != nil {
				return unsendable(savefile.Locate("resource", d.Name, nil, err))
			}
			s.batch.buf = value
		}
		if kept := s.resource(scope, r, d); !bytes.Equal(kept.Value, value) {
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
		s.byResource[r], s.resources = kept, append(s.resources, kept)
		slices.SortFunc(s.resources, func(a, b *resourceCopy) int { return deltafile.CompareResources(a.Resource, b.Resource) })
	}
	return kept
}

// commit makes what the scans found the changes of a capture, and reports whether
// there were any.
func (s *shadow) commit(seq uint64) bool {
	for len(s.summary.blocks) < len(s.living.blockOf) {
		s.summary.grow()
	}
	s.living.commit(seq, s)
	for _, tracks := range [...][]*track{s.components, s.tags} {
		for _, t := range tracks {
			t.commit(seq, s)
		}
	}
	for page := range s.touched.All() {
		s.summary.commit(int(page), seq)
	}
	s.touched.Clear()
	changed := s.latest == seq
	for _, r := range s.resources {
		if r.pending {
			r.changed, r.pending, changed = seq, false, true
		}
	}
	return changed
}
