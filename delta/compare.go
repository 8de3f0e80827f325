package delta

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/valuejson"
)

// Compare returns nil if a replica equals its source in all that deltas carry:
// shared entities, their components and tags, and resources, by name and with
// quantized fields rounded. Otherwise it returns an [ErrDifferent] that names
// the first difference. The tick does not count. It only reads the groups.
func Compare(source, replica *group.Group) error {
	c := comparison{source: store.Open(source), replica: store.Open(replica)}
	c.level = func(entity.ID) level { return shown }
	return c.run()
}

// Compare is the function [Compare] for a replica of v: it must hold what v shows
// of the group now, and nothing else.
func (v *View) Compare(replica *group.Group) error {
	v.lock.Lock()
	defer v.lock.Unlock()
	c := comparison{v.source.group, store.Open(replica), v.wanted, v.access}
	if v.wantedAccess != nil {
		c.access = v.wantedAccess
	}
	return c.run()
}

type comparison struct {
	source, replica *store.Group
	level           func(entity.ID) level
	access          map[reflect.Type]Access
}

// pair is what the two groups have under one name. Either may be nil.
type pair[T any] struct {
	name            string
	source, replica *T
}

func pairUp[T any](source, replica []*T, definition func(*T) *store.Definition) (pairs []pair[T]) {
	position := map[string]int{}
	for side, list := range [][]*T{source, replica} {
		for _, item := range list {
			d := definition(item)
			if !sends(d, false) {
				continue
			}
			if _, ok := position[d.Name]; !ok {
				position[d.Name], pairs = len(pairs), append(pairs, pair[T]{name: d.Name})
			}
			if p := &pairs[position[d.Name]]; side == 0 {
				p.source = item
			} else {
				p.replica = item
			}
		}
	}
	return pairs
}

func (c *comparison) run() error {
	components := pairUp(c.source.Components, c.replica.Components, func(c *store.Component) *store.Definition { return c.Definition })
	tags := pairUp(c.source.Tags, c.replica.Tags, func(t *store.Tag) *store.Definition { return t.Definition })
	for index := range uint32(max(len(c.source.Entities.Generations.Shared), len(c.replica.Entities.Generations.Shared))) {
		e, other, l := c.source.Entities.Occupant(index), c.replica.Entities.Occupant(index), hidden
		if !e.IsZero() {
			l = c.level(e)
		}
		switch {
		case l != hidden && e != other:
			return failf(ErrDifferent, "entity %v is in the source but not in the replica", e)
		case l == hidden && !other.IsZero():
			return failf(ErrDifferent, "entity %v is in the replica but not in the source", other)
		case l != hidden:
			if diff := c.entity(e, l, components, tags); diff != "" {
				return failf(ErrDifferent, "entity %v, %s", e, diff)
			}
		}
	}
	return c.resources()
}

func (c *comparison) entity(e entity.ID, l level, components []pair[store.Component], tags []pair[store.Tag]) string {
	for _, p := range components {
		var ours, theirs value
		if s := p.source; s != nil && (c.access[s.Type] == Visible || c.access[s.Type] == OwnerOnly && l == owned) {
			ours = value{s.Definition, s.Pointer(e)}
		}
		if p.replica != nil {
			theirs = value{p.replica.Definition, p.replica.Pointer(e)}
		}
		if diff := ours.diff(theirs); diff != "" {
			return fmt.Sprintf("component %q: %s", p.name, diff)
		}
	}
	for _, p := range tags {
		ours := p.source != nil && p.source.Members.Has(e.Index())
		if theirs := p.replica != nil && p.replica.Members.Has(e.Index()); ours != theirs {
			return fmt.Sprintf("tag %q: %s", p.name, onlyIn(ours))
		}
	}
	return ""
}

func onlyIn(source bool) string {
	if source {
		return "in the source but not in the replica"
	}
	return "in the replica but not in the source"
}

func (c *comparison) resources() error {
	for _, p := range pairUp(c.source.Resources, c.replica.Resources, func(d *store.Definition) *store.Definition { return d }) {
		for _, g := range []*store.Group{c.source, c.replica} {
			for scope := range g.Scopes() {
				if diff := resourceIn(c.source, scope.Name, p.source).diff(resourceIn(c.replica, scope.Name, p.replica)); diff != "" {
					if scope.Name == "" {
						return failf(ErrDifferent, "resource %q: %s", p.name, diff)
					}
					return failf(ErrDifferent, "resource %q of world %q: %s", p.name, scope.Name, diff)
				}
			}
		}
	}
	return nil
}

func resourceIn(g *store.Group, name string, d *store.Definition) value {
	for scope := range g.Scopes() {
		if d != nil && scope.Name == name {
			if r := scope.ResourceByType.Get(d.Type); r != nil && r.Present {
				return value{d, r.Value}
			}
		}
	}
	return value{}
}

// value points to one value of a definition's type, or is nil if there is none.
type value struct {
	*store.Definition
	at unsafe.Pointer
}

func (v value) diff(other value) string {
	switch {
	case v.at == nil && other.at == nil:
		return ""
	case v.at == nil || other.at == nil:
		return onlyIn(v.at != nil)
	case v.Codec == other.Codec && v.Codec.Equal(v.at, other.at):
		return ""
	case v.Codec.Fingerprint() != other.Codec.Fingerprint():
		return "the types differ: " + v.Codec.Shape().Diff(other.Codec.Shape())
	}
	ours, ourErr := v.rounded()
	theirs, theirErr := other.rounded()
	switch {
	case ourErr != nil:
		return "in the source, " + ourErr.Error()
	case theirErr != nil:
		return "in the replica, " + theirErr.Error()
	case bytes.Equal(ours, theirs):
		return ""
	}
	// Both were just encoded from this shape, so they convert.
	ourText, _ := valuejson.Append(nil, v.Codec.Shape(), ours)
	theirText, _ := valuejson.Append(nil, v.Codec.Shape(), theirs)
	return fmt.Sprintf("%s in the source, but %s in the replica", excerpt(ourText, theirText), excerpt(theirText, ourText))
}

// excerpt returns the part of text around where it first differs from other.
func excerpt(text, other []byte) string {
	const reach = 80
	at := 0
	for at < len(text) && at < len(other) && text[at] == other[at] {
		at++
	}
	part := string(bytes.ToValidUTF8(text[max(0, at-reach):min(len(text), at+reach)], nil))
	if at > reach {
		part = "..." + part
	}
	if at+reach < len(text) {
		part += "..."
	}
	return part
}

// rounded returns the value as CBOR, as a replica would get it.
func (v value) rounded() ([]byte, error) {
	if v.Grids == nil {
		return v.Codec.Append(nil, v.at)
	}
	copied := reflect.New(v.Type).UnsafePointer()
	for i, leaf := range v.Codec.Leaves() {
		body := make([]byte, leaf.Size)
		if leaf.Gather(body, v.at, v.Codec.Size()); !v.Grids[i].Exact() {
			v.Grids[i].Round(body, leaf.Kind.Size())
		}
		leaf.Scatter(body, copied, v.Codec.Size())
	}
	return v.Codec.Append(nil, copied)
}
