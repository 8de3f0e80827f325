package store

import (
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// Tag is the record behind a tags.Set.
type Tag struct {
	*Definition // replaced when a lazily used marker is registered
	Members     handle.Set
	Version     uint64 // Group.Version at the last flip
	ID          int    // position in Group.Tags
	Group       *Group
	Public      Opener[Tag] // the *tags.Set
	Watchers    []Observer  // of this tag alone
}

// TagNamed returns the tag with that name, or nil.
func (g *Group) TagNamed(name string) *Tag { return g.tagsByName[name] }

// NewTag creates an empty tag. No tag has its name or type yet.
func (g *Group) NewTag(d *Definition) *Tag {
	t := &Tag{ID: len(g.Tags), Group: g}
	t.Public = NewTagSet(t)
	g.Tags = append(g.Tags, t)
	t.Define(d)
	return t
}

// ArrivingTag returns the tag that a file or a delta names, which it creates if need be.
func (g *Group) ArrivingTag(name string) *Tag {
	if t := g.TagNamed(name); t != nil {
		return t
	}
	return g.NewTag(&Definition{Role: AsTag, Name: name, Note: g.IsNote(name)})
}

// IsNote reports whether the tag of that name is a [Definition.Note]. Files do not
// say so, and an unknown tag is judged by the name that the scheduler gives its own.
func (g *Group) IsNote(name string) bool {
	if t := g.TagNamed(name); t != nil {
		return t.Note
	}
	return strings.HasPrefix(name, "schedule/")
}

// Define gives the tag a definition in place of any that it had.
func (t *Tag) Define(d *Definition) {
	g := t.Group
	if g.tagsByName == nil {
		g.tagsByName = map[string]*Tag{}
	}
	if t.Definition != nil {
		delete(g.tagsByName, t.Name)
	}
	g.Declarations++
	t.Definition, g.tagsByName[d.Name] = d, t
	if d.Type != nil {
		g.TagsByType.Put(d.Type, t)
	}
}

// Flip adds the living entity e, which lacks the tag, or removes one that has it.
// It announces nothing.
func (t *Tag) Flip(e entity.ID, on bool) {
	if on {
		t.Members.Add(e.Index())
		t.Group.Tagged.Add(e, int32(t.ID))
	} else {
		t.Members.Remove(e.Index())
		t.Group.Tagged.Remove(e, int32(t.ID))
	}
	t.Version = t.Group.Bump()
	t.Group.NoteMove(e)
}

// FlipAllOff takes every tag from e. It announces nothing.
func (g *Group) FlipAllOff(e entity.ID) {
	for id, ok := g.Tagged.Highest(e); ok; id, ok = g.Tagged.Highest(e) {
		g.Tags[id].Flip(e, false)
	}
}

// AppendTags appends the tags of the entity at e's index, in order of creation.
// It costs what it returns, however many tags the group has.
func (g *Group) AppendTags(tags []*Tag, e entity.ID) []*Tag {
	start := len(tags)
	for id := range g.Tagged.Of(e) {
		tags = append(tags, g.Tags[id])
	}
	slices.Reverse(tags[start:])
	return tags
}
