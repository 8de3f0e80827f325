package delta

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

func (s *shadow) number(t *track) *track {
	t.number = s.tracks
	s.tracks++
	return t
}

// followLiving starts the track of who is alive.
func (s *shadow) followLiving(g *store.Group) {
	s.living = s.number(&track{fields: []field{{Leaf: codec.Leaf{Size: 4}}}})
	s.undeclared, s.tagsByName = true, map[string]*track{}
	for index, generation := range g.Entities.Generations.Shared {
		if generation != 0 {
			s.living.suspects.Add(uint32(index))
		}
	}
}

// followComponents starts a track for each newly declared component.
func (s *shadow) followComponents(g *store.Group, recording bool) error {
	if err := s.checkDeclared(g); err != nil {
		return err
	}
	s.byComponent = handle.Extend(s.byComponent, len(g.Components))
	for _, c := range g.Components {
		if s.byComponent[c.ID] == nil && sends(c.Definition, recording) {
			g.Track(c, false)
			t := s.number(newComponentTrack(c, recording))
			s.byComponent[c.ID], s.components = t, append(s.components, t)
			if c.Type == childOfType {
				s.childOf = t
			}
		}
	}
	return nil
}

// checkDeclared returns an error if a shared entity has a component that was never declared.
func (s *shadow) checkDeclared(g *store.Group) error {
	if !s.undeclared {
		return nil
	}
	for _, c := range g.Components {
		if c.Declared {
			continue
		}
		if e := sharedHolder(c); !e.IsZero() {
			return failf(ErrUndeclared, "entity %v has the undeclared component %v; pass member.Define[%[2]v](name) to Group.Register, with member.Transient() if it need not be sent", e, c.Type)
		}
	}
	s.undeclared = false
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

// followTags ties each sent tag to the track of its name. When a declaration
// renames a tag or keeps it back, its old track is left to run empty.
func (s *shadow) followTags(g *store.Group, recording bool) {
	if s.declarations == g.Declarations && s.byTag != nil {
		return
	}
	s.declarations = g.Declarations
	s.byTag = handle.Extend(s.byTag, len(g.Tags))
	for _, tag := range g.Tags {
		t := s.byTag[tag.ID]
		if t != nil && (!sends(tag.Definition, recording) || string(t.Name) != tag.Name) {
			t.suspectMembers()
			s.queueTag(t)
			t.tag, s.byTag[tag.ID] = nil, nil
		}
	}
	for _, tag := range g.Tags {
		if s.byTag[tag.ID] == nil && sends(tag.Definition, recording) {
			s.followTag(tag)
		}
	}
}

func (s *shadow) followTag(tag *store.Tag) {
	t := s.tagsByName[tag.Name]
	if t == nil {
		t = s.number(&track{Type: deltafile.Type{Name: []byte(tag.Name)}})
		s.tagsByName[tag.Name] = t
	}
	t.tag, s.byTag[tag.ID] = tag, t
	s.queueTag(t)
	for index := range tag.Members.Shared.All() {
		t.suspects.Add(index)
	}
}
